"""CSV and TSV files, as spreadsheets and datasets write them."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from mergelab.corpus.options import Reading
from mergelab.corpus.readers.columns import Column, Rows, find_heading, gathered, heading_key, no_column
from mergelab.corpus.readers.opening import OpenFile, on_disk, open_file
from mergelab.corpus.readers.text import raw_lines
from mergelab.errors import InputError
from mergelab.limits import MAX_LINE_BYTES

TITLE_LINES = 20  # how far down a header may stand


class Layout(NamedTuple):
    above: int  # lines above the header
    delimiter: str


def _lines(file: OpenFile) -> Iterator[str]:
    return (line.decode(errors="surrogateescape") + "\n" for line in raw_lines(file))


def _find_layout(lines: list[str], wanted: str, delimiters: str) -> Layout:
    """The header is the first line with the heading `wanted`, and the delimiter is what gives it the most cells."""
    for above, line in enumerate(lines):
        headers = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in delimiters}
        if fitting := [mark for mark in delimiters if heading_key(wanted) in map(heading_key, headers[mark])]:
            return Layout(above, max(fitting, key=lambda mark: len(headers[mark])))
    above = next((number for number, line in enumerate(lines) if line.strip()), 0)  # the error will show its headings
    return Layout(above, max(delimiters, key="".join(lines[above : above + 1]).count))


def _cells(lines: Iterator[str], layout: Layout, quoted: bool, place: str) -> Iterator[tuple[int, list[str]]]:
    """The header and then each row that is not blank, all of the header's width."""
    above, delimiter = layout
    header = next(islice(lines, above, None), "")
    reader = csv.reader(
        chain([header], lines),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=0 < header.count(delimiter) == header.count(f"{delimiter} "),  # as the header is typed
        strict=True,
    )
    width = None
    line = above + 1
    try:
        for cells in reader:
            width = width or len(cells)
            if "".join(cells).strip():
                if len(cells) < width or any(cells[width:]):
                    raise csv.Error(f"the row has {len(cells)} cells and the header {width}")
                yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{place}, line {line}: {error}. Enclose a cell that holds {delimiter!r}, a quotation mark or a line break "
            "in quotation marks, and double those inside it."
        ) from None


def _uses_quotes(path: str, place: str, layout: Layout, reading: Reading) -> bool:
    """Spreadsheets quote the cells of a tab-separated file and most datasets do not: see which reading holds."""
    rows = {}
    for quoted in (True, False):
        try:
            with open_file(path, place) as file:
                rows[quoted] = sum(1 for _ in _cells(_lines(file), layout, quoted, place))
        except InputError:
            return not quoted
    if rows[True] != rows[False]:
        raise InputError(
            f"{place} has {rows[True] - 1} rows if quotation marks enclose cells and {rows[False] - 1} if they are "
            f"text. Say which with {reading.option('quoted', True)} or {reading.option('quoted', False)}."
        )
    return True


def _chosen(rows: Iterator[tuple[int, list[str]]], columns: Sequence[Column], file: OpenFile) -> Iterator[Rows]:
    _, header = next(rows, (0, []))
    positions = []
    for column in columns:
        heading = find_heading(column.name, header, file.place)
        if heading is None and column.default is None:
            raise no_column(column, header, file.place)
        positions.append(None if heading is None else header.index(heading))
    defaults = [column.default or "" for column in columns]
    pairs = list(zip(positions, defaults, strict=True))
    picked = ((line, [default if at is None else cells[at] for at, default in pairs]) for line, cells in rows)
    return gathered(picked, file.at_line)


def delimited_rows(file: OpenFile, columns: Sequence[Column], kind: str, reading: Reading) -> Iterator[Rows]:
    """The first of `columns` marks the header."""
    csv.field_size_limit(MAX_LINE_BYTES)
    delimiters = ",;\t" if kind == "csv" else "\t,;"
    if reading.quoted is None and not file.path and b"\t" in file.head:  # `_uses_quotes` may have to read it again
        with on_disk(file) as path, open_file(path, file.place) as copy:
            yield from delimited_rows(copy, columns, kind, reading)
        return
    lines = _lines(file)
    first = list(islice(lines, TITLE_LINES))
    layout = _find_layout(first, columns[0].name, delimiters)
    quoted = reading.quoted
    if quoted is None:
        quoted = layout.delimiter != "\t" or not file.path or _uses_quotes(file.path, file.place, layout, reading)
    yield from _chosen(_cells(chain(first, lines), layout, quoted, file.place), columns, file)
