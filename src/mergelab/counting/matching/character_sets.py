"""Sets of characters, with the Unicode properties by which tokenizers applies its patterns: those of Unicode 16.

Python's own tables differ from one version of Python to the next, so the properties are kept in a file.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

CODE_POINTS = 0x110000


class CharacterSet(NamedTuple):
    """Code points from `edges[0]` up to `edges[1]` are in it, those from there up to `edges[2]` are not, and so on."""

    edges: tuple[int, ...]

    @classmethod
    def of_ranges(cls, ranges: Iterable[tuple[int, int]]) -> Self:
        """A range includes its start and not its end."""
        edges: list[int] = []
        for start, end in sorted(ranges):
            if edges and start <= edges[-1]:
                edges[-1] = max(edges[-1], end)
            else:
                edges += [start, end]
        return cls(tuple(edges))

    @classmethod
    def of(cls, characters: Iterable[str]) -> Self:
        return cls.of_ranges((code, code + 1) for code in map(ord, characters))

    def ranges(self) -> list[tuple[int, int]]:
        return list(zip(self.edges[::2], self.edges[1::2], strict=True))

    def complement(self) -> "CharacterSet":
        return CharacterSet(tuple(sorted({0, CODE_POINTS}.symmetric_difference(self.edges))))

    def intersection(self, other: "CharacterSet") -> "CharacterSet":
        return union([self.complement(), other.complement()]).complement()

    def overlaps(self, other: "CharacterSet") -> bool:
        """Quickest where this set has the fewer ranges."""
        for start, end in self.ranges():
            edges_passed = bisect_right(other.edges, start)
            if edges_passed % 2 or bisect_left(other.edges, end) > edges_passed:
                return True
        return False

    def spelled(self) -> str:
        """What stands for the set between a pattern's square brackets."""
        return "".join(
            f"\\x{{{start:X}}}" if end - start == 1 else f"\\x{{{start:X}}}-\\x{{{end - 1:X}}}"
            for start, end in self.ranges()
        )


def union(sets: Iterable[CharacterSet]) -> CharacterSet:
    return _union(frozenset(sets))


@lru_cache(maxsize=128)  # a pattern names the same large classes again and again
def _union(sets: frozenset[CharacterSet]) -> CharacterSet:
    filled = [members for members in sets if members.edges]
    if len(filled) == 1:
        return filled[0]
    return CharacterSet.of_ranges(span for members in filled for span in members.ranges())


@cache
def _unicode_table() -> dict[str, dict[str, str]]:
    """Written by tests/peers/unicode_table.py."""
    return json.loads(Path(__file__).with_name("unicode-16.json").read_bytes())


def script_names() -> list[str]:
    return list(_unicode_table()["scripts"])


@cache
def unicode_property(name: str) -> CharacterSet:
    """The characters of `\\p{name}`: a general category, a script or one of a few others. Raises KeyError."""
    table = _unicode_table()
    wanted = name.replace("_", "").lower()
    if len(wanted) == 1:
        listed = [spans for category, spans in table["categories"].items() if category[0].lower() == wanted]
    else:
        everything = table["categories"] | table["scripts"] | table["others"]
        listed = [spans for known, spans in everything.items() if known.replace("_", "").lower() == wanted]
    if not listed:
        raise KeyError(name)
    spans = (span.split("-") for span in " ".join(listed).split())
    return CharacterSet.of_ranges((int(ends[0], 16), int(ends[-1], 16) + 1) for ends in spans)
