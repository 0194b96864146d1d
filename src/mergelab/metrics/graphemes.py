"""Whether a position in UTF-8 lies inside an extended grapheme cluster, by the rules of Unicode's UAX #29."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mergelab.counting.classes import CODE_POINTS, character_at
from mergelab.kernels.cache import cached_array
from mergelab.kernels.calling import inline

PROPERTIES = (
    "GCB=CR", "GCB=LF", "GCB=Control", "GCB=Extend", "GCB=ZWJ", "GCB=SpacingMark", "GCB=Prepend", "GCB=L", "GCB=V",
    "GCB=T", "GCB=LV", "GCB=LVT", "GCB=Regional_Indicator", "Extended_Pictographic", "InCB=Consonant", "InCB=Linker",
    "InCB=Extend",
)  # fmt: skip
(
    CR, LF, CONTROL, EXTEND, ZWJ, SPACING_MARK, PREPEND, L, V, T, LV, LVT, FLAG_HALF, PICTOGRAPH, CONSONANT, LINKER,
    IN_CONJUNCT,
) = (1 << bit for bit in range(len(PROPERTIES)))  # fmt: skip


def _find_properties() -> np.ndarray:
    import regex

    everything = "".join(map(chr, range(CODE_POINTS)))
    properties = np.zeros(CODE_POINTS, np.int32)
    for bit, name in enumerate(PROPERTIES):
        for run in regex.finditer(rf"\p{{{name}}}+", everything):
            properties[run.start() : run.end()] |= 1 << bit
    return properties


@cache
def grapheme_properties() -> np.ndarray:
    """For each code point, a bit for each of PROPERTIES that it has."""
    return cached_array(Path(__file__), "properties", _find_properties)


@inline
def _properties_at(text: np.ndarray, position: int, properties: np.ndarray) -> Any:
    return properties[np.uint64(min(character_at(text, position)[0], CODE_POINTS - 1))]


@inline
def _previous(text: np.ndarray, position: int, properties: np.ndarray) -> tuple[Any, int]:
    """The properties of the character that ends at `position`, and its start. Before the text stands a control."""
    if position == 0:
        return np.int32(CONTROL), 0
    position -= 1
    while position > 0 and text[np.uint64(position)] & 0xC0 == 0x80:
        position -= 1
    return _properties_at(text, position, properties), position


@inline
def _skip_back(text: np.ndarray, position: int, properties: np.ndarray, skipped: int) -> tuple[Any, Any, int]:
    """Pass characters with a `skipped` property. Gives the one reached, all that those passed have, and their count."""
    passed = count = 0
    while True:
        before, position = _previous(text, position, properties)
        if not before & skipped:
            return before, passed, count
        passed |= before
        count += 1


@inline
def inside_cluster(text: np.ndarray, position: int, properties: np.ndarray) -> bool:
    """The text must go on for four bytes past `position`."""
    if text[np.uint64(position)] & 0xC0 == 0x80:
        return True
    if position and text[np.uint64(position)] | text[np.uint64(position - 1)] < 0x80:
        return text[np.uint64(position - 1)] == 0x0D and text[np.uint64(position)] == 0x0A
    after = _properties_at(text, position, properties)
    before, start = _previous(text, position, properties)
    if (before | after) & (CR | LF | CONTROL):
        return before & CR != 0 and after & LF != 0
    if after & (EXTEND | ZWJ | SPACING_MARK) or before & PREPEND:
        return True
    if after & CONSONANT and before & (LINKER | IN_CONJUNCT):
        return _skip_back(text, position, properties, LINKER | IN_CONJUNCT)[1] & LINKER != 0
    if after & PICTOGRAPH and before & ZWJ:
        return _skip_back(text, start, properties, EXTEND)[0] & PICTOGRAPH != 0
    if after & before & FLAG_HALF:
        return _skip_back(text, position, properties, FLAG_HALF)[2] % 2 == 1
    if before & L:
        return after & (L | V | LV | LVT) != 0
    return (before & (LV | V) != 0 and after & (V | T) != 0) or (before & (LVT | T) != 0 and after & T != 0)
