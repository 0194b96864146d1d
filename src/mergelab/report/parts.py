"""What a section of the report is made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from textwrap import wrap
from typing import TYPE_CHECKING, Any, NamedTuple

from mergelab.errors import listing
from mergelab.records import HeldoutOverlap, RepeatedLines
from mergelab.report.names import language_name

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_NAMING_COLUMNS = 3
LONGEST_LINE = 24  # characters of text in a cell. More wraps
NOTABLE_TOPIC_SHARE = 0.25
NO_VALUE = "–"


class Figure(NamedTuple):
    name: str  # of its files
    caption: str
    draw: Callable[[Any], None]  # on matplotlib axes
    rows: int = 0  # where the y axis lists names, how many


class Column(NamedTuple):
    heading: str
    format: str = ""  # of its numbers, such as ".2f"; empty for text
    meaning: str = ""  # a sentence, which the page shows under the first table that has the column
    is_interval: bool = False  # each cell is a pair of bounds
    unit: str = ""  # where the heading does not say it

    @property
    def heading_with_unit(self) -> str:
        """For unrounded numbers, among which a percentage is a share of 1."""
        unit = self.unit or ("share" if self.format.endswith("%") else "")
        return f"{self.heading} ({unit})" if unit and not self.heading.endswith(unit) else self.heading


class Table(NamedTuple):
    """The first columns name the rows. None stands for no value, and a column with no value is left out."""

    name: str  # of its files
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    folded: bool = False  # whether it starts closed on the page

    def filled(self) -> "Table":
        """Without its empty columns."""
        kept = [i for i in range(len(self.columns)) if any(row[i] not in (None, "") for row in self.rows)]
        columns = [Column(*self.columns[i]) for i in kept]
        return self._replace(columns=columns, rows=[[row[i] for i in kept] for row in self.rows])

    def cells(self) -> list[list[str]]:
        """Each row, rounded for people to read."""
        return [[_shown(cell, column) for cell, column in zip(row, self.columns, strict=True)] for row in self.rows]

    def meanings(self) -> list[tuple[str, str]]:
        return [(column.heading, column.meaning) for column in self.columns]

    def naming_columns(self) -> int:
        """How many columns name a row: those of short text at the left, and any more that tell the rows apart."""
        cells, most = self.cells(), min(MOST_NAMING_COLUMNS, len(self.columns) - 1)
        for count in range(1, most):
            are_distinct = len({tuple(row[:count]) for row in cells}) == len(cells)
            if are_distinct and (self.columns[count].format or max(len(row[count]) for row in cells) > LONGEST_LINE):
                return count
        return max(most, 1)

    def column_widths(self, longest_line: int = LONGEST_LINE) -> list[int]:
        """In characters. Headings wrap at any space, and text at `longest_line`."""
        widths = []
        for column, cells in zip(self.columns, zip(*self.cells(), strict=True), strict=True):
            lines = cells if column.format else [line for cell in cells for line in wrap(cell, longest_line)]
            words = [word[:longest_line] for word in column.heading.split()]
            widths.append(max(map(len, [*words, *lines]), default=1))
        return widths

    def column_groups(self, width: int, longest_line: int = LONGEST_LINE) -> list[list[int]]:
        """The columns in groups of at most `width` characters. Each repeats those that name the rows.

        The groups are as few and then as even as can be, and an interval stays beside its estimate.
        """
        widths, names = self.column_widths(longest_line), list(range(self.naming_columns()))
        neighbours: list[list[int]] = []
        for position in range(len(names), len(widths)):
            if not (neighbours and self.columns[position].is_interval):
                neighbours.append([])
            neighbours[-1].append(position)

        def filled_to(limit: int) -> list[list[int]]:
            groups = [names.copy()]
            for positions in neighbours:
                if groups[-1] != names and sum(widths[i] + 2 for i in groups[-1] + positions) > limit:
                    groups.append(names.copy())
                groups[-1] += positions
            return groups

        return min(map(filled_to, range(width + 1)), key=len)

    def frame(self, with_units: bool = False) -> "DataFrame":
        """Unrounded. An interval becomes two columns, `HEADING lower` and `HEADING upper`."""
        from pandas import DataFrame, concat

        table, frames = self.filled(), []
        for position, column in enumerate(table.columns):
            cells = [row[position] for row in table.rows]
            ends = (" lower", " upper") if column.is_interval else ("",)
            named = [column._replace(heading=column.heading + end) for end in ends]
            headings = [each.heading_with_unit if with_units else each.heading for each in named]
            if column.is_interval:
                frames.append(DataFrame([cell or (None, None) for cell in cells], columns=headings))
            else:
                frames.append(DataFrame({headings[0]: cells}, dtype="Int64" if "d" in column.format else None))
        return concat(frames, axis=1) if frames else DataFrame()


def _shown(cell: Any, column: Column) -> str:
    if cell is None or (column.is_interval and None in cell):
        return NO_VALUE
    if column.is_interval:
        return " to ".join(format(bound, column.format) for bound in cell)
    return format(cell, column.format)


class Splits(NamedTuple):
    """Text cut into tokens: the pieces by group, and then by label. `texts` has each group's text whole."""

    caption: str
    groups: Mapping[str, Mapping[str, Sequence[str]]]
    texts: Mapping[str, str] = {}


class Recommendation(NamedTuple):
    """The tokenizer to use, for the top of the page."""

    name: str
    file: str  # from the results folder
    headline: str
    facts: Sequence[tuple[str, str]]  # each a label and a sentence


Part = Figure | Table | Splits


class Section(NamedTuple):
    title: str  # a question
    answer: str
    details: Sequence[str]
    parts: Sequence[Part]
    terms: Mapping[str, str] = {}  # each name or word that the section uses, and a sentence on what it is
    recommendation: Recommendation | None = None
    links: Mapping[str, str] = {}  # each tokenizer's file, from the results folder


def columns(form: str, *headings: str, unit: str = "") -> list[Column]:
    return [Column(heading, form, unit=unit) for heading in headings]


def overlap_note(overlap: HeldoutOverlap | None, part: str = "test") -> Iterable[str]:
    """Warnings where held-out text repeats the training text enough to flatter the figures, or leans on one topic."""
    texts = {lang: RepeatedLines.model_validate(text) for lang, text in (overlap or {}).get(part, {}).items()}
    share = max((text.share_of_bytes for text in texts.values()), default=0)
    if share >= 0.01:
        yield f"Up to {share:.0%} of a language's {part} text also occurs, line for line, in the training text."
    shares = {lang: text.largest_topic_share for lang, text in texts.items()}
    if leaning := [lang for lang in shares if shares[lang] >= NOTABLE_TOPIC_SHARE]:
        least, most = min(map(shares.__getitem__, leaning)), max(shares.values())
        held = f"{least:.0%} to {most:.0%}" if least < most else f"{most:.0%}"
        where = "" if len(leaning) == len(shares) else f" in {listing(map(language_name, leaning))}"
        yield f"One topic holds {held} of the {part} text{where}, so the figures lean on it."
