"""Units, the denominator of fertility: runs of letters, marks and numbers, and each other visible character."""

from typing import Any

import numpy as np

from mergelab.counting.classes import OTHER, SPACE, character_at, character_classes
from mergelab.kernels.calling import kernel


@kernel
def _count_units(text: np.ndarray, offsets: np.ndarray, classes: np.ndarray, units: np.ndarray) -> None:
    for span in range(len(units)):
        position, count, in_word = offsets[span], 0, False
        while position < offsets[span + 1]:
            code, size = character_at(text, position)
            kind = classes[np.uint64(code)]
            is_word = (kind != OTHER) & (kind != SPACE)
            count += (kind == OTHER) | (is_word & (not in_word))
            position, in_word = position + size, is_word
        units[span] = count


def units_by_span(text: Any, offsets: Any) -> np.ndarray:
    """The units in each `text[offsets[i]:offsets[i + 1]]` of a buffer of valid UTF-8."""
    units = np.empty(len(offsets) - 1, np.int64)
    _count_units(np.frombuffer(text, np.uint8), np.array(offsets, np.int64), character_classes(), units)
    return units


def count_units(text: Any) -> int:
    return int(units_by_span(text, [0, len(text)])[0])
