"""Word types as code points, which is how the lattice reads them."""

from typing import NamedTuple

import numpy as np

from mergelab.counting.classes import CODE_POINTS, character_at
from mergelab.counting.word_counts import WordCounts, check_weighted_size
from mergelab.errors import InputError
from mergelab.kernels.calling import kernel
from mergelab.kernels.memory import zeroed
from mergelab.limits import MAX_SYMBOLS

STOP = 0  # no piece holds this code. It is NUL's own, and SentencePiece allows that in no piece either.
MAX_WORD_LENGTH = 64  # characters. A longer word is learned from in parts, so the work on any word is bounded.


class Words(NamedTuple):
    """Word `i` is `codes[offsets[i]:offsets[i + 1] - 1]`, and a STOP follows it. Shorter words come first."""

    codes: np.ndarray
    offsets: np.ndarray
    counts: np.ndarray
    character_counts: np.ndarray  # by code point


@kernel
def _cut_into_parts(
    data: np.ndarray, offsets: np.ndarray, starts: np.ndarray, lengths: np.ndarray, words: np.ndarray
) -> int:
    """Note each part's first byte, length and word, and return how many parts there are."""
    parts = 0
    for word in range(len(offsets) - 1):
        position, end = offsets[word], offsets[word + 1]
        while position < end:
            starts[parts], words[parts] = position, word
            length = 0
            while position < end and length < MAX_WORD_LENGTH:
                position += character_at(data, position)[1]
                length += 1
            lengths[parts] = length
            parts += 1
    return parts


@kernel
def _decode(data: np.ndarray, starts: np.ndarray, words: Words) -> None:
    for word in range(len(starts)):
        position = starts[word]
        for cursor in range(words.offsets[word], words.offsets[word + 1] - 1):
            code, size = character_at(data, position)
            words.codes[cursor] = code
            words.character_counts[code] += words.counts[word]
            position += size


def decode_words(counts: WordCounts) -> Words:
    size = int(counts.offsets[-1])
    most_parts = len(counts) + size // MAX_WORD_LENGTH
    if size + most_parts > MAX_SYMBOLS:
        raise InputError(
            f"the distinct pre-tokens hold {size + most_parts:,} bytes, over the limit of {MAX_SYMBOLS:,}. "
            "Use a sample."
        )
    check_weighted_size(counts.weighted_size())
    counts.check_utf8()
    starts, sources = np.empty((2, most_parts), np.int64)
    lengths = np.empty(most_parts, np.uint8)
    parts = _cut_into_parts(counts.data, counts.offsets, starts, lengths, sources)
    order = np.argsort(lengths[:parts], kind="stable")
    order = order[counts.counts[sources[order]] > 0]
    offsets = np.append(0, np.cumsum(lengths[order] + 1, dtype=np.int64))
    codes = zeroed(int(offsets[-1]), np.int32)
    words = Words(codes, offsets, counts.counts[sources[order]], np.zeros(CODE_POINTS, np.int64))
    _decode(counts.data, starts[order], words)
    return words
