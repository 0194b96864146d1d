"""What all tables share: finding a column by its name, and reading a cell as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock, block_of
from mergelab.errors import InputError, listing

CHAT_COLUMNS = ("messages", "conversations")
MESSAGE_KEYS = ("content", "value", "text")  # as OpenAI's and ShareGPT's chats name the words of a message


class Column(NamedTuple):
    """A column to read. A dot in its name may reach into a nested field."""

    name: str
    default: str | None = None  # what it reads as where the table lacks it. Without one, it must be there
    option: str = "'columns'"  # how the user names another
    other_names: Sequence[str] = ()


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


def no_column(column: Column, headings: Iterable[str], place: str) -> InputError:
    shown = listing(repr(heading[:40])[1:-1] for heading in headings)
    return InputError(
        f"{place}: there is no column '{column.name}'. The columns are {shown}: name one with {column.option}."
    )


def cell_text(value: Any) -> str | None:
    """A cell as text, or None if it is none. A chat is the words of its messages, each on a new line."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int | Decimal):
        return str(value).lower()
    if not isinstance(value, list):
        return None
    messages = []
    for message in value:
        keys = [key for key in (*MESSAGE_KEYS, "role", "type") if key in message] if isinstance(message, dict) else []
        words = cell_text(next((message[key] for key in keys if key in MESSAGE_KEYS), None)) if keys else None
        if words is None:
            return None
        messages.append(words)
    return "\n".join(filter(None, messages))


def not_text(column: Column, value: Any, place: str) -> InputError:
    kind = "fields such as " + listing(field_names({column.name: value}), 3) if isinstance(value, dict) else "a list"
    return InputError(f"{place}: '{column.name}' holds {kind}, not text. Name a column of text with {column.option}.")


def gathered(rows: Iterable[tuple[int, Sequence[str]]], place: Callable[[int], str]) -> Iterator[Rows]:
    """Gather rows that Python has read, each with the number that `place` takes. Surrogates become invalid bytes."""

    def finished(numbers: list[int], cells: list[Sequence[str]]) -> Rows:
        columns = [[cell.encode(errors="surrogatepass") for cell in column] for column in zip(*cells, strict=True)]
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
