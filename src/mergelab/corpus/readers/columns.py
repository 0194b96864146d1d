"""What all tables share: finding a column by its name, and gathering its cells into blocks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock, block_of
from mergelab.errors import InputError, listing


class Column(NamedTuple):
    """A column to read. A dot in its name may reach into a nested field."""

    name: str
    default: str | None = None  # what it reads as where the table lacks it. Without one, it must be there
    option: str = "'columns'"  # how the user names another
    other_names: Sequence[str] = ()
    as_text: str | None = None  # how the user says that the file is no table


class Rows(NamedTuple):
    """Consecutive rows of a file, not yet checked to be UTF-8. A null is empty."""

    columns: list[TextBlock]
    place: Callable[[int], str]  # what messages call the row with this index


def heading_key(name: str) -> str:
    return name.strip().casefold()


def find_heading(name: str, headings: Iterable[str], place: str) -> str | None:
    """The heading that is `name`, exactly or else in any case."""
    found = [heading for heading in headings if heading == name]
    found = found or [heading for heading in headings if heading_key(heading) == heading_key(name)]
    if len(found) > 1:
        raise InputError(f"{place}: {len(found)} columns are called '{name}'. Rename all but one.")
    return found[0] if found else None


def _path(name: str, fields: dict[str, Any], place: str) -> list[str]:
    if heading := find_heading(name, fields, place):
        return [heading]
    outer, _, inner = name.partition(".")
    if inner and (heading := find_heading(outer, fields, place)) and isinstance(fields[heading], dict):
        rest = _path(inner, fields[heading], place)
        return rest and [heading, *rest]
    return []


def find_path(column: Column, fields: dict[str, Any], place: str) -> list[str]:
    """The keys that lead to a column among nested `fields`, or none."""
    for name in (column.name, *column.other_names):
        if path := _path(name, fields, place):
            return path
    return []


def field_names(fields: dict[str, Any]) -> Iterator[str]:
    for name, value in fields.items():
        yield from (f"{name}.{inner}" for inner in value) if isinstance(value, dict) and value else [name]


def no_column(column: Column, headings: Iterable[str], place: str, *other_remedies: str) -> InputError:
    shown = listing(repr(heading[:40])[1:-1] for heading in headings)
    remedies = [f"name one with {column.option}", *other_remedies]
    if column.as_text:
        remedies.append(f"read the file as it is with {column.as_text}")
    return InputError(
        f"{place}: there is no column '{column.name}'. The columns are {shown}: {', or '.join(remedies)}."
    )


def not_text(column: Column, value: Any, place: str) -> InputError:
    kind = "fields such as " + listing(field_names({column.name: value}), 3) if isinstance(value, dict) else "a list"
    return InputError(f"{place}: '{column.name}' holds {kind}, not text. Name a column of text with {column.option}.")


def gathered(rows: Iterable[tuple[int, Sequence[str]]], place: Callable[[int], str]) -> Iterator[Rows]:
    """Gather rows that Python has read, each with the number that `place` takes. Surrogates become invalid bytes."""

    def finished(numbers: list[int], cells: list[Sequence[str]]) -> Rows:
        columns = [[cell.encode("utf-8", "surrogatepass") for cell in column] for column in zip(*cells, strict=True)]
        return Rows([block_of(column) for column in columns], lambda index: place(numbers[index]))

    numbers: list[int] = []
    cells: list[Sequence[str]] = []
    size = 0
    for number, row in rows:
        numbers.append(number)
        cells.append(row)
        size += len(row[0]) + 16
        if size >= BLOCK_BYTES:
            yield finished(numbers, cells)
            numbers, cells, size = [], [], 0
    if cells:
        yield finished(numbers, cells)
