"""The symbols from which merging starts, and the spellings that no merge may make."""

from collections.abc import Iterable, Sequence
from string import hexdigits

import numpy as np

from mergelab.counting.classes import CODE_POINTS, character_at
from mergelab.counting.patterns import Alphabet
from mergelab.counting.pretokens import BLANK, METASPACE
from mergelab.counting.spelling import BYTE_CHARACTERS, spell
from mergelab.counting.word_counts import WordCounts
from mergelab.kernels.calling import kernel


def forbidden_spellings(texts: Iterable[str], alphabet: Alphabet, marks_spaces: bool) -> set[str]:
    """The tokens that would be taken for one of `texts`, which are special tokens, or for a byte token."""
    forbidden = set(texts)
    if alphabet == "bytes":
        return forbidden | {spell(text.encode()) for text in forbidden}
    if marks_spaces:
        forbidden |= {text.replace(" ", METASPACE) for text in forbidden}
    # tokenizers reads lower-case digits and a plus sign as hexadecimal too.
    return forbidden | {f"<0x{high}{low}>" for high in hexdigits + "+" for low in hexdigits}


@kernel
def count_characters(data: np.ndarray, offsets: np.ndarray, counts: np.ndarray, totals: np.ndarray) -> None:
    """Add each word's count to the totals of its code points. The words must be valid UTF-8."""
    for word in range(len(counts)):
        position = offsets[word]
        while position < offsets[word + 1]:
            code, size = character_at(data, position)
            totals[code] += counts[word]
            position += size


def character_counts(training: Sequence[WordCounts]) -> np.ndarray:
    """How often each code point occurs. Under metaspace a space counts as `▁`."""
    totals = np.zeros(CODE_POINTS, np.int64)
    for counts in training:
        counts.check_utf8()
        count_characters(counts.data, counts.offsets, counts.counts, totals)
    if training[0].pre_tokenizer.marks_spaces:
        totals[ord(METASPACE)] = totals[BLANK]
        totals[BLANK] = 0
    return totals


def choose_alphabet(training: Sequence[WordCounts], limit: int | None, alphabet: Alphabet) -> list[str]:
    """All bytes, or the `limit` commonest characters with ties going to the lower code point, in code point order."""
    if alphabet == "bytes":
        return sorted(BYTE_CHARACTERS)
    totals = character_counts(training)
    present = np.flatnonzero(totals > 0)
    return sorted(map(chr, present[np.argsort(-totals[present], kind="stable")[:limit]]))
