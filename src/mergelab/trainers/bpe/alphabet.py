"""The symbols from which merging starts."""

from collections.abc import Sequence
from string import hexdigits
from typing import NamedTuple

import numpy as np

from mergelab.counting.classes import CODE_POINTS, character_at
from mergelab.counting.pretokens import BLANK, METASPACE
from mergelab.counting.spelling import BYTE_CHARACTERS
from mergelab.counting.word_counts import WordCounts
from mergelab.kernels.calling import kernel
from mergelab.trainers.bpe.state import NONE


class Alphabet(NamedTuple):
    symbols: list[str]  # in id order
    ids: np.ndarray  # by byte, or under metaspace by code point; NONE for what is left out
    forbidden: np.ndarray  # sorted spellings that would be decoded as a byte token

    def spellings(self) -> list[int]:
        return [min(ord(symbol[0]), 0xFF) for symbol in self.symbols]


def alphabet_of(symbols: Sequence[str], design: str) -> Alphabet:
    if design != "metaspace":
        by_symbol = {symbol: number for number, symbol in enumerate(symbols)}
        by_byte = np.array([by_symbol.get(character, NONE) for character in BYTE_CHARACTERS], np.int32)
        return Alphabet(list(symbols), by_byte, np.empty(0, np.int64))
    ids = np.full(CODE_POINTS, NONE, np.int32)
    ids[list(map(ord, symbols))] = np.arange(len(symbols))
    ids[BLANK] = ids[ord(METASPACE)]
    # tokenizers reads lower-case digits and a plus sign as hexadecimal too.
    forbidden = [int.from_bytes(f"<0x{high}{low}>".encode()) for high in hexdigits + "+" for low in hexdigits]
    return Alphabet(list(symbols), ids, np.sort(forbidden))


@kernel
def _count_characters(data: np.ndarray, offsets: np.ndarray, counts: np.ndarray, totals: np.ndarray) -> None:
    for word in range(len(counts)):
        position = offsets[word]
        while position < offsets[word + 1]:
            code, size = character_at(data, position)
            totals[code] += counts[word]
            position += size


def choose_alphabet(training: Sequence[WordCounts], limit: int | None) -> Alphabet:
    """All bytes, or under metaspace the `limit` most frequent characters, with ties going to the lower code point."""
    design = training[0].design
    if design != "metaspace":
        return alphabet_of(sorted(BYTE_CHARACTERS), design)
    totals = np.zeros(CODE_POINTS, np.int64)
    for dictionary in training:
        _count_characters(dictionary.data, dictionary.offsets, dictionary.counts, totals)
    totals[ord(METASPACE)], totals[BLANK] = totals[BLANK], 0
    present = np.flatnonzero(totals > 0)
    kept = present[np.argsort(-totals[present], kind="stable")[:limit]]
    return alphabet_of(sorted(map(chr, kept)), design)
