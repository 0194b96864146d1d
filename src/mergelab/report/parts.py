"""What a section of the report is made of."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Figure(NamedTuple):
    name: str
    caption: str
    draw: Callable[[Any], None]  # on matplotlib axes
    rows: int = 0  # where the y axis lists names, how many


class Table(NamedTuple):
    name: str
    caption: str
    columns: Sequence[tuple[str, str]]  # each one's heading, and the format of its numbers or "" for text
    rows: Sequence[Sequence[Any]]
    folded: bool = False

    def as_csv(self) -> str:
        """Unrounded. Text that a spreadsheet would run gets an apostrophe in front."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]
            for row in [[heading for heading, _ in self.columns], *self.rows]
        )
        return text.getvalue()


class Splits(NamedTuple):
    """Text cut into tokens: the pieces by group, and then by label."""

    caption: str
    groups: Mapping[str, Mapping[str, Sequence[str]]]


Part = Figure | Table | Splits


class Section(NamedTuple):
    title: str
    answer: str
    details: Sequence[str]
    parts: Sequence[Part]


def columns(form: str, *headings: str) -> list[tuple[str, str]]:
    return [(heading, form) for heading in headings]


def overlap_note(overlap: Mapping[str, Any] | None, part: str = "test") -> Iterable[str]:
    """A warning where held-out text repeats the training text enough to flatter the figures."""
    share = max((lang["share_of_bytes"] for lang in (overlap or {}).get(part, {}).values()), default=0)
    if share >= 0.01:
        yield f"Up to {share:.0%} of a language's {part} text also occurs, line for line, in the training text."
