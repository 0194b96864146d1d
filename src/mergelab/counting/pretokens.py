"""Where each design cuts text into pre-tokens.

A kernel here takes UTF-8 `text` that holds documents end to end, with document `i` at `offsets[i]:offsets[i + 1]`,
and writes finer offsets of the same kind to `cuts`.
"""

from functools import cache

import numpy as np

from mergelab.counting.classes import JOINERS, LETTER, MARK, OTHER, SPACE, character_at, character_classes
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import lowest_bit, match_mask

METASPACE = "▁"
PADDING = bytes(64)  # kernels read this far past the end of a text
BLANK, NEWLINE, APOSTROPHE = b" \n'"
ONE_LETTER_ENDINGS = tuple(b"stmd")
TWO_LETTER_ENDINGS = tuple(int.from_bytes(ending) for ending in (b"re", b"ve", b"ll"))


@cache
def design_classes(design: str) -> np.ndarray:
    """The classes that a byte-level design tells apart: its pre-tokens are runs of one class."""
    classes = character_classes().copy()
    classes[classes == MARK] = LETTER if design == "marks" else OTHER
    if design == "marks":
        classes[JOINERS] = LETTER
    return classes


def as_metaspace(text: bytes) -> bytes:
    """Text as metaspace sees it, with a plain space standing for `▁` so that dictionaries stay small."""
    text = text.replace(METASPACE.encode(), b" ")
    return text if not text or text[0] == BLANK else b" " + text


def padded(text: bytes | np.ndarray) -> np.ndarray:
    return np.concatenate([np.frombuffer(text, np.uint8), np.frombuffer(PADDING, np.uint8)])


@inline
def _contraction_length(text: np.ndarray, start: int, end: int) -> int:
    if start + 1 < end and text[start + 1] in ONE_LETTER_ENDINGS:
        return 2
    if start + 2 < end and (text[start + 1] << 8 | text[start + 2]) in TWO_LETTER_ENDINGS:
        return 3
    return 0


@inline
def _pretoken_end(text: np.ndarray, start: int, end: int, classes: np.ndarray) -> int:
    """Where GPT-2's pattern, matched at `start`, ends."""
    code, size = character_at(text, start)
    contraction = _contraction_length(text, start, end) if code == APOSTROPHE else 0
    if contraction:
        return start + contraction
    last, position = start, start + size
    if code == BLANK and position < end:  # a space joins the run that follows it
        code = character_at(text, position)[0]
    run = classes[code]
    while position < end:
        code, size = character_at(text, position)
        if classes[code] != run:
            # A run of whitespace leaves its last character to what follows.
            return last if run == SPACE and last > start else position
        last, position = position, position + size
    return end


@kernel
def cut_by_pattern(
    text: np.ndarray, offsets: np.ndarray, classes: np.ndarray, cuts: np.ndarray, documents: np.ndarray
) -> int:
    """Cut into byte-level pre-tokens, and return their number. `documents` gets each one's document."""
    count = 0
    cuts[0] = offsets[0]
    for document in range(len(offsets) - 1):
        position, end = offsets[document], offsets[document + 1]
        while position < end:
            position = _pretoken_end(text, position, end, classes)
            documents[count] = document
            count += 1
            cuts[count] = position
    return count


@kernel
def cut_at_spaces(
    text: np.ndarray, offsets: np.ndarray, classes: np.ndarray, every_space: bool, cuts: np.ndarray
) -> int:
    """Cut padded text into chunks, and return their number.

    With `every_space` the chunks are metaspace pre-tokens. Otherwise a chunk starts at each space or newline that a
    visible character follows, which is always the start of a byte-level pre-token.
    """
    count = 0
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        cuts[count] = start
        count += start < end
        for block in range(start + 1, end, 64):
            mask = match_mask(text, block, BLANK) | match_mask(text, block, BLANK if every_space else NEWLINE)
            if end - block < 64:
                mask &= (np.uint64(1) << np.uint64(end - block)) - np.uint64(1)
            while mask:
                position = block + lowest_bit(mask)
                mask &= mask - np.uint64(1)
                cuts[count] = position
                count += every_space or (position + 1 < end and classes[character_at(text, position + 1)[0]] != SPACE)
    cuts[count] = offsets[-1]
    return count


def pretoken_offsets(text: bytes, design: str) -> np.ndarray:
    """The byte offset of each pre-token of one document, then its end. Under metaspace, pass `as_metaspace(text)`."""
    arguments = padded(text), np.array([0, len(text)]), design_classes(design)
    cuts = np.empty(len(text) + 2, np.int64)
    if design == "metaspace":
        return cuts[: cut_at_spaces(*arguments, True, cuts) + 1]
    return cuts[: cut_by_pattern(*arguments, cuts, np.empty_like(cuts)) + 1]
