"""Cutting text into chunks that can be normalised and pre-tokenised apart, as if each were a document."""

from typing import NamedTuple

import numpy as np

from mergelab.counting.classes import character_at, previous_character
from mergelab.counting.matching.character_sets import CharacterSet, unicode_property
from mergelab.counting.matching.program import CharacterClasses
from mergelab.counting.pretokens import BLANK, NEWLINE
from mergelab.kernels.calling import brief_kernel, inline, kernel
from mergelab.kernels.instructions import lowest_bit, match_mask

NO_CUT = -1
# Cutting at punctuation too makes the chunks of source code repeat. No mark combines with any of these, as with `=`.
CHUNK_STARTS = tuple(b' \n.,:"_()[')


class SafeCuts(NamedTuple):
    classes: np.ndarray  # by code point
    between: np.ndarray  # by the class before a cut and the class after it: whether it is safe
    after_ascii: np.ndarray  # the same for the commonest case, by the two bytes
    normalizes: bool


def telling_sets() -> list[CharacterSet]:
    """What `safe_cuts` needs the classes to tell apart, besides the pattern's own sets."""
    return [unicode_property("ASCII"), unicode_property("White_Space"), CharacterSet.of(" "), CharacterSet.of("\n")]


def safe_cuts(between: np.ndarray, classes: CharacterClasses, normalizes: bool) -> SafeCuts:
    """Where raw text can be cut, given where the pattern lets normalised text be cut.

    Normalisation never crosses a cut before an ASCII character, but it may change the characters on either side. ASCII
    stays as it is before the cut, and after the cut too unless a mark follows. Nothing joins a space or a newline, and
    what was visible before one still ends in something visible.
    """
    if normalizes:
        is_ascii, is_whitespace, is_blank, is_newline = (classes.within[members] for members in telling_sets())
        safe_after_any_visible = (is_blank | is_newline) & between[~is_whitespace][:-1].all(axis=0)
        between = (between & np.outer(is_ascii, is_ascii)) | np.outer(~is_whitespace, safe_after_any_visible)
    ascii_classes = classes.by_code_point[:0x80]
    after_ascii = np.ascontiguousarray(between[np.ix_(ascii_classes, ascii_classes)])
    return SafeCuts(classes.by_code_point, between, after_ascii, normalizes)


@inline
def is_safe_between(safe: SafeCuts, text: np.ndarray, position: int) -> bool:
    before = character_at(text, previous_character(text, position))[0]
    after = character_at(text, position)[0]
    return safe.between[safe.classes[np.uint64(before)], safe.classes[np.uint64(after)]]


@brief_kernel
def find_cut(safe: SafeCuts, text: np.ndarray, start: int, end: int, wants_last: bool) -> int:
    """The first or the last safe cut inside `text[start:end]`, which is part of a document, or NO_CUT."""
    for distance in range(1, end - start):
        position = end - distance if wants_last else start + distance
        byte = text[position]
        if byte & 0xC0 == 0x80 or not is_safe_between(safe, text, position):
            continue
        mark_may_follow = position + 1 == end or text[position + 1] >= 0x80
        if not (safe.normalizes and mark_may_follow) or byte in (BLANK, NEWLINE):
            return position
    return NO_CUT


@inline
def cut_document(safe: SafeCuts, text: np.ndarray, start: int, end: int, cuts: np.ndarray, count: int) -> int:
    """Cut before each of CHUNK_STARTS where that is safe. Adds each chunk's start to `count` cuts, and counts on."""
    cuts[count] = start
    count += start < end
    for block in range(start + 1, end, 64):
        mask = np.uint64(0)
        for start_byte in CHUNK_STARTS:
            mask |= match_mask(text, block, start_byte)
        if end - block < 64:
            mask &= (np.uint64(1) << np.uint64(end - block)) - np.uint64(1)
        while mask:
            position = block + lowest_bit(mask)
            mask &= mask - np.uint64(1)
            cuts[np.uint64(count)] = position
            before = text[np.uint64(position - 1)]
            if before < 0x80:
                count += safe.after_ascii[before, text[np.uint64(position)]]
            else:
                count += is_safe_between(safe, text, position)
    return count


@kernel
def cut_into_chunks(safe: SafeCuts, text: np.ndarray, offsets: np.ndarray, cuts: np.ndarray) -> int:
    """Cut padded documents, and return the number of chunks."""
    count = 0
    for document in range(len(offsets) - 1):
        count = cut_document(safe, text, offsets[document], offsets[document + 1], cuts, count)
    cuts[count] = offsets[-1]
    return count
