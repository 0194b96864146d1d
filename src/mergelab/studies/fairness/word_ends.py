"""Spaces that follow a letter, a mark or a digit. Every design cuts there, so the two sides can be counted apart."""

from mmap import mmap

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.counting.classes import OTHER, SPACE, character_at, character_classes, previous_character
from mergelab.kernels.calling import inline, kernel

BLANK = ord(" ")


@inline
def _ends_word(text: np.ndarray, position: int, classes: np.ndarray) -> bool:
    if text[position] != BLANK:
        return False
    kind = classes[character_at(text, previous_character(text, position))[0]]
    return kind != OTHER and kind != SPACE


@kernel
def _find_first(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, classes: np.ndarray, found: np.ndarray) -> None:
    for span in range(len(found)):
        position = starts[span] + 1
        while position < ends[span] and not _ends_word(text, position, classes):
            position += 1
        found[span] = min(position, ends[span])


@kernel
def _find_last(text: np.ndarray, firsts: np.ndarray, ends: np.ndarray, classes: np.ndarray, found: np.ndarray) -> None:
    for span in range(len(found)):
        position = ends[span] - 1
        while position > firsts[span] and not _ends_word(text, position, classes):
            position -= 1
        found[span] = max(position, firsts[span])


def first_and_last_word_ends(block: TextBlock) -> np.ndarray:
    """Two rows, with a position for each document. In one that has no such space, both are its end."""
    found = np.empty((2, len(block.offsets) - 1), np.int64)
    _find_first(block.data, block.offsets[:-1], block.offsets[1:], character_classes(), found[0])
    _find_last(block.data, found[0], block.offsets[1:], character_classes(), found[1])
    return found


def next_word_end(text: bytes | mmap, position: int) -> int:
    """The first after `position`, or else the end of the text."""
    starts, ends, found = np.array([[position], [len(text)], [0]])
    _find_first(np.frombuffer(text, np.uint8), starts, ends, character_classes(), found)
    return int(found[0])
