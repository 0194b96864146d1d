"""What a section of the report is made of."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from mergelab.records import HeldoutOverlap, RepeatedLines

if TYPE_CHECKING:
    from pandas import DataFrame

PAPER_WIDTH = 105  # in characters
WRAPPED_WIDTH = 30  # longer text wraps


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


class Table(NamedTuple):
    """The first column names the rows. None stands for no value, and a column with no value is left out."""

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

    def printed_columns(self) -> list[list[int]]:
        """The columns in groups that fit across a sheet of paper. Each group repeats those that name the rows."""
        texts = zip(self.columns, zip(*self.cells(), strict=True), strict=True)
        widths = [2 + min(max(map(len, [*column.heading.split(), *cells])), WRAPPED_WIDTH) for column, cells in texts]
        names = [0, *takewhile(lambda position: not self.columns[position].format, range(1, len(widths))[:2])]
        groups = [names.copy()]
        for position in range(len(names), len(widths)):
            if groups[-1] != names and sum(widths[i] for i in [*groups[-1], position]) > PAPER_WIDTH:
                groups.append(names.copy())
            groups[-1].append(position)
        return groups

    def frame(self) -> "DataFrame":
        """Unrounded. An interval becomes two columns, `HEADING lower` and `HEADING upper`."""
        from pandas import DataFrame, concat

        table, frames = self.filled(), []
        for position, column in enumerate(table.columns):
            cells = [row[position] for row in table.rows]
            if column.is_interval:
                bounds = [cell or (None, None) for cell in cells]
                frames.append(DataFrame(bounds, columns=[f"{column.heading} {end}" for end in ("lower", "upper")]))
            else:
                frames.append(DataFrame({column.heading: cells}, dtype="Int64" if "d" in column.format else None))
        return concat(frames, axis=1) if frames else DataFrame()


def _shown(cell: Any, column: Column) -> str:
    if cell is None or (column.is_interval and None in cell):
        return "–"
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
    corpus: str
    languages: Sequence[str]  # their codes
    vocab_size: int
    caveat: str  # the main one, as a sentence


Part = Figure | Table | Splits


class Section(NamedTuple):
    title: str  # a question
    answer: str
    details: Sequence[str]
    parts: Sequence[Part]
    terms: Mapping[str, str] = {}  # each name or word that the section uses, and a sentence on what it is
    recommendation: Recommendation | None = None


def columns(form: str, *headings: str) -> list[Column]:
    return [Column(heading, form) for heading in headings]


def overlap_note(overlap: HeldoutOverlap | None, part: str = "test") -> Iterable[str]:
    """A warning where held-out text repeats the training text enough to flatter the figures."""
    languages = map(RepeatedLines.model_validate, (overlap or {}).get(part, {}).values())
    share = max((language.share_of_bytes for language in languages), default=0)
    if share >= 0.01:
        yield f"Up to {share:.0%} of a language's {part} text also occurs, line for line, in the training text."
