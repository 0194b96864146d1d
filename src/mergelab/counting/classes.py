"""Characters in kernels: reading them from UTF-8, and their broad classes by Unicode 16."""

from functools import cache
from typing import Any

import numpy as np

from mergelab.counting.matching.character_sets import CODE_POINTS as CODE_POINTS
from mergelab.counting.matching.character_sets import unicode_property
from mergelab.kernels.calling import inline

OTHER, LETTER, NUMBER, SPACE, MARK = range(5)


@cache
def character_classes() -> np.ndarray:
    """The class of each code point. SPACE is the White_Space property, which is what `\\s` matches."""
    classes = np.full(CODE_POINTS, OTHER, np.uint8)
    for kind, name in ((LETTER, "L"), (NUMBER, "N"), (SPACE, "White_Space"), (MARK, "M")):
        for start, end in unicode_property(name).ranges():
            classes[start:end] = kind
    return classes


@inline
def character_at(text: np.ndarray, position: int) -> tuple[Any, int]:
    """The code point that starts at `position` of valid UTF-8, and its length in bytes."""
    lead = np.int64(text[np.uint64(position)])  # an unsigned index spares the test for a negative one
    if lead < 0x80:
        return lead, 1
    second = text[np.uint64(position + 1)] & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    third = text[np.uint64(position + 2)] & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | third, 3
    fourth = text[np.uint64(position + 3)] & 0x3F
    return min((lead & 0x07) << 18 | second << 12 | third << 6 | fourth, CODE_POINTS - 1), 4


@inline
def previous_character(text: np.ndarray, position: int) -> int:
    """Where the character that ends at `position` of valid UTF-8 starts."""
    position -= 1
    while text[np.uint64(position)] & 0xC0 == 0x80:
        position -= 1
    return position
