"""JSON lines, and JSON arrays of records.

Python's reading of a record defines the result, and words the errors. Two readers are many times faster, and leave
the GIL free: our kernel for the text alone, and Arrow for a chunk of lines that are all shaped like the first.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from operator import getitem
from typing import TYPE_CHECKING, Any

import numpy as np

from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock
from mergelab.corpus.options import Reading, Skipped
from mergelab.corpus.readers.chats import Number, cell_text
from mergelab.corpus.readers.columns import (
    Column,
    Rows,
    field_names,
    find_path,
    gathered,
    no_column,
    not_text,
)
from mergelab.corpus.readers.json_scanning import text_column
from mergelab.corpus.readers.opening import OpenFile
from mergelab.corpus.readers.text import LINE_END, RANGE_BLOCKS, chunks
from mergelab.corpus.scanning import count_newlines
from mergelab.errors import InputError
from mergelab.limits import MAX_LINE_BYTES

if TYPE_CHECKING:
    import pyarrow as pa

Record = dict[str, Any]
Place = Callable[[int], str]
DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda _: None)
COMMA_OR_NEWLINE = re.compile(rb"[,\n]")  # a chunk that ends here ends in no number, word or escape
COMMA_BEFORE_VALUE = re.compile(r",[ \t\n\r]*+(?=.)")
NEXT_CHARACTER = re.compile(r"[^ \t\n\r]")


class _RecordReader:
    """Takes the cells from a file's records. Each must have the first column.

    The others are labels. Writers leave out null fields, so it is enough that some record in the first block has them.
    """

    def __init__(
        self, file: OpenFile, columns: Sequence[Column], place: Place, reading: Reading, skipped: Skipped
    ) -> None:
        self.file, self.columns, self.place, self.reading, self.skipped = file, columns, place, reading, skipped
        # A range of bytes leaves it to the start of its file to show the columns.
        self.unseen = [] if file.start else [column for column in columns[1:] if column.default is None]
        self.names: dict[str, None] = {}

    def _skip_or_refuse(self, number: int, record: Record) -> None:
        column = self.columns[0]
        if not self.reading.skip_invalid:
            skipping = [f"skip and count such records with {self.reading.option('skip_invalid', True)}"]
            raise no_column(column, field_names(record), self.place(number), *(skipping if column.as_text else ()))
        self.skipped.passed_over[f"a JSON record without '{column.name}'"] += 1

    def _cells(self, number: int, record: Record) -> list[str]:
        if self.unseen:
            self.unseen = [column for column in self.unseen if not find_path(column, record, self.file.place)]
            self.names |= dict.fromkeys(field_names(record))
        cells: list[str] = []
        for column in self.columns:
            if isinstance(value := record.get(column.name), str):
                cells.append(value)
                continue
            if value is None:
                if path := find_path(column, record, self.file.place):
                    value = reduce(getitem, path, record)
                elif not cells:
                    self._skip_or_refuse(number, record)
            if (text := cell_text(column.default if value is None else value, self.skipped.passed_over)) is None:
                raise not_text(column, value, self.place(number))
            cells.append(text)
        return cells

    def rows(self, records: Iterable[tuple[int, Record]]) -> Iterator[Rows]:
        for rows in gathered(((number, self._cells(number, record)) for number, record in records), self.place):
            if self.unseen:
                raise no_column(self.unseen[0], self.names, self.file.place)
            yield rows


def _records(lines: Iterable[bytes], first_line: int, file: OpenFile) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(lines, first_line):
        if line.strip():
            try:
                record = DECODER.decode(line.decode(errors="surrogateescape"))
            except (ValueError, RecursionError) as error:
                record = error
            if not isinstance(record, dict):
                cause = f" ({record.msg})" if isinstance(record, json.JSONDecodeError) else ""
                raise InputError(f"{file.at_line(number)}: this is not a JSON object{cause}. Put one on each line.")
            yield number, record


def _schema(first: Record, columns: Sequence[Column], paths: list[list[str]]) -> "pa.Schema":
    """The columns as the first record has them. One that it lacks must be null throughout, in its usual spellings."""
    import pyarrow as pa

    fields: dict[str, pa.DataType] = {}
    for column, path in zip(columns, paths, strict=True):
        if not path:
            fields |= dict.fromkeys((column.name, column.name.title(), column.name.upper()), pa.null())
            continue
        kind = pa.int64() if type(reduce(getitem, path, first)) is int else pa.large_string()
        for key in reversed(path[1:]):
            kind = pa.struct({key: kind})
        if path[0] in fields and kind != fields[path[0]]:
            raise ValueError("two columns lie in one field")
        fields[path[0]] = kind
    return pa.schema(fields)


def _repeated(text: str, count: int) -> TextBlock:
    data = np.frombuffer(text.encode(), np.uint8)
    return TextBlock(np.tile(data, count), np.arange(count + 1) * len(data))


def _read_by_arrow(chunk: bytes, columns: Sequence[Column]) -> list[TextBlock] | None:
    """The chunk's columns, or None where Arrow cannot vouch for them."""
    import pyarrow as pa
    import pyarrow.json

    from mergelab.corpus.arrays import single, to_block

    lines = count_newlines(np.frombuffer(chunk, np.uint8)) + (not chunk.endswith(b"\n"))
    try:
        first = json.loads(chunk[: chunk.find(b"\n") + 1 or None])
        paths = [find_path(column, first, "a record") if isinstance(first, dict) else [] for column in columns]
        if any(column.default is None and not path for column, path in zip(columns, paths, strict=True)):
            return None
        table = pyarrow.json.read_json(
            pa.BufferReader(chunk),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(chunk) + 1),
            pyarrow.json.ParseOptions(_schema(first, columns, paths), unexpected_field_behavior="ignore"),
        )
    except (ValueError, RecursionError, pa.ArrowException):
        return None
    if len(table) != lines:
        return None
    blocks = []
    for column, path in zip(columns, paths, strict=True):
        if not path:
            blocks.append(_repeated(column.default or "", lines))
            continue
        cells = single(table[path[0]])
        for _ in path[1:]:
            (cells,) = cells.flatten()
        if cells.null_count:
            return None
        blocks.append(to_block(cells if cells.type == pa.large_string() else cells.cast(pa.large_string())))
    return blocks


def _line_place(file: OpenFile, first_line: int, index: int) -> str:
    return file.at_line(first_line + index)


def jsonl_rows(file: OpenFile, columns: Sequence[Column], reading: Reading, skipped: Skipped) -> Iterator[Rows]:
    reader = _RecordReader(file, columns, file.at_line, reading, skipped)
    line = 1
    for chunk in chunks(file, LINE_END, RANGE_BLOCKS):
        text = text_column(chunk, columns[0].name) if len(columns) == 1 else None
        if blocks := [text] if text else _read_by_arrow(chunk, columns):
            count = len(blocks[0].offsets) - 1
            reader.unseen = []
            yield Rows(blocks, partial(_line_place, file, line))
        else:
            lines = chunk.splitlines()
            count = len(lines)
            yield from reader.rows(_records(lines, line, file))
        line += count


class _JsonText:
    """A JSON file of any size, from which one value or mark is taken at a time."""

    def __init__(self, file: OpenFile) -> None:
        self.chunks = chunks(file, COMMA_OR_NEWLINE)
        self.text, self.at = "", 0

    def _read_more(self) -> bool:
        """As much again as is left, so that a long value is not parsed many times."""
        left = self.text[self.at :]
        if len(left) > MAX_LINE_BYTES:
            raise ValueError(f"a record is longer than {MAX_LINE_BYTES >> 20} MiB")
        more = b"".join(islice(self.chunks, 1 + len(left) // BLOCK_BYTES))
        self.text, self.at = left + more.decode(errors="surrogateescape"), 0
        return bool(more)

    def next_character(self) -> str:
        """After any white space. It is empty at the end of the file."""
        while not (found := NEXT_CHARACTER.search(self.text, self.at)):
            self.at = len(self.text)
            if not self._read_more():
                return ""
        self.at = found.start()
        return found[0]

    def takes(self, mark: str) -> bool:
        is_next = self.next_character() == mark
        self.at += is_next
        return is_next

    def takes_comma(self) -> bool:
        """And the white space after it."""
        if found := COMMA_BEFORE_VALUE.match(self.text, self.at):  # as nearly always, and in half the time
            self.at = found.end()
            return True
        if is_next := self.takes(","):
            self.next_character()
        return is_next

    def value(self) -> Any:
        """The one that starts just here."""
        while True:
            try:
                value, self.at = DECODER.raw_decode(self.text, self.at)
                return value
            except json.JSONDecodeError as error:
                may_go_on = error.pos >= len(self.text) or error.msg.startswith("Unterminated string")
                if not (may_go_on and self._read_more()):
                    raise ValueError(error.msg.removesuffix(" starting at").removesuffix(" at")) from None

    def items(self) -> Iterator[Any]:
        """The file's values, but for an array its items."""
        while self.next_character():
            if not self.takes("["):
                yield self.value()
            elif not self.takes("]"):
                yield self.value()
                while self.takes_comma():
                    yield self.value()
                if not self.takes("]"):
                    raise ValueError("Expecting ',' or ']'")


def _items(file: OpenFile, text_column: str) -> Iterator[tuple[int, Record]]:
    number = 0
    try:
        for number, item in enumerate(_JsonText(file).items(), 1):
            yield number, item if isinstance(item, dict) else {text_column: item}
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{file.place}, after record {number}: this is not JSON ({error}). "
            "Correct it, or save it with one record on each line."
        ) from None


def json_rows(file: OpenFile, columns: Sequence[Column], reading: Reading, skipped: Skipped) -> Iterator[Rows]:
    """An array of records or of strings, or records that are spread over lines."""
    reader = _RecordReader(file, columns, lambda number: f"{file.place}, record {number}", reading, skipped)
    return reader.rows(_items(file, columns[0].name))
