"""CSV and TSV files, as spreadsheets and datasets write them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from mergelab.corpus.options import Reading, Skipped
from mergelab.corpus.readers.columns import Column, Rows, find_heading, gathered, heading_key, no_column
from mergelab.corpus.readers.opening import OpenFile, on_disk, open_file
from mergelab.corpus.readers.text import raw_lines
from mergelab.errors import InputError
from mergelab.limits import MAX_LINE_BYTES

TITLE_LINES = 20  # how far down a header may stand
DOUBLED_QUOTE = re.compile(rb'(^|\t)"[^\t"]*""')


class Layout(NamedTuple):
    above: int  # lines above the header, or above the first row
    delimiter: str
    has_header: bool = True


def _lines(file: OpenFile) -> Iterator[str]:
    return (line.decode(errors="surrogateescape") + "\n" for line in raw_lines(file))


def _position(name: str, width: int) -> int | None:
    """Where a column stands, if its name is a number from 1 to `width`."""
    return int(name) - 1 if name.isdecimal() and 1 <= int(name) <= width else None


def _widths(lines: list[str], delimiter: str) -> dict[int, int]:
    """The number of cells in each row, by the index of its first line."""
    reader = csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL)
    widths, line = {}, 0
    for cells in reader:
        if cells:
            widths[line] = len(cells)
        line = reader.line_num
    return widths


def _layout_without_header(lines: list[str], number: int, delimiters: str) -> Layout | None:
    """The delimiter gives half of the rows a column `number`, and what stands above those is a title.

    Text is full of commas. So tabs are preferred, then what gives the most rows of one width, then what comes first.
    """
    layouts = {}
    for mark in delimiters:
        widths = _widths(lines, mark)
        fewest = number if mark == delimiters[0] == "\t" else max(number, 2)  # a TSV file may have just one column
        wide = [line for line, width in widths.items() if width >= fewest]
        if wide and 2 * len(wide) >= len(widths):
            even_rows = max(Counter(widths[line] for line in wide).values())
            layouts[mark == "\t", even_rows, -lines[wide[0]].find(mark)] = Layout(wide[0], mark, has_header=False)
    if layouts:
        return layouts[max(layouts)]
    return Layout(0, delimiters[0], has_header=False) if number == 1 else None


def _find_layout(lines: list[str], wanted: str, delimiters: str) -> Layout:
    """The header is the first line with the heading `wanted`, and the delimiter is what gives it the most cells."""
    if wanted.isdecimal() and int(wanted) and (layout := _layout_without_header(lines, int(wanted), delimiters)):
        return layout
    for above, line in enumerate(lines):
        headers = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in delimiters}
        if fitting := [mark for mark in delimiters if heading_key(wanted) in map(heading_key, headers[mark])]:
            return Layout(above, max(fitting, key=lambda mark: len(headers[mark])))
    above = next((number for number, line in enumerate(lines) if line.strip()), 0)  # the error will show its headings
    return Layout(above, max(delimiters, key="".join(lines[above : above + 1]).count))


def _cells(lines: Iterator[str], layout: Layout, quoted: bool, place: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, from the header on. All have the width of the first."""
    above, delimiter, _ = layout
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
                    raise csv.Error(f"the row has {len(cells)} cells and the first {width}")
                yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{place}, line {line}: {error}. Enclose a cell that holds {delimiter!r}, a quotation mark or a line break "
            "in quotation marks, and double those inside it."
        ) from None


def _shows_quoting(file: OpenFile) -> bool:
    """Whether a cell is enclosed in every line, or a quotation mark is doubled in an enclosed cell."""
    always = True
    for line in filter(bytes.strip, raw_lines(file)):
        if b'""' in line and DOUBLED_QUOTE.search(line):
            return True
        always = always and (line.startswith(b'"') or b'\t"' in line)
    return always


def _uses_quotes(path: str, place: str, layout: Layout, reading: Reading) -> bool:
    """Spreadsheets quote the cells of a tab-separated file and most datasets do not: see which reading holds."""
    rows = {}
    for quoted in (True, False):
        try:
            with open_file(path, place) as file:
                rows[quoted] = sum(1 for _ in _cells(_lines(file), layout, quoted, place)) - layout.has_header
        except InputError:
            return not quoted
    if not layout.has_header:  # a list of sentences, in which quotation marks are mostly speech
        with open_file(path, place) as file:
            if not _shows_quoting(file):
                return False
    if rows[True] != rows[False]:
        raise InputError(
            f"{place} has {rows[True]} rows if quotation marks enclose cells and {rows[False]} if they are "
            f"text. Say which with {reading.option('quoted', True)} or {reading.option('quoted', False)}."
        )
    return True


def _chosen(
    rows: Iterator[tuple[int, list[str]]], columns: Sequence[Column], file: OpenFile, has_header: bool
) -> Iterator[Rows]:
    line, first = next(rows, (0, []))
    header = first if has_header else [str(number + 1) for number in range(len(first))]
    rows = rows if has_header else chain([(line, first)], rows)
    positions = []
    for column in columns:
        heading = find_heading(column.name, header, file.place)
        positions.append(_position(column.name, len(header)) if heading is None else header.index(heading))
        if positions[-1] is None and column.default is None:
            by_number = ["give its number, from 1, if the file has no header"] if has_header else []
            raise no_column(column, header, file.place, *by_number)
    defaults = [column.default or "" for column in columns]
    pairs = list(zip(positions, defaults, strict=True))
    picked = ((line, [default if at is None else cells[at] for at, default in pairs]) for line, cells in rows)
    return gathered(picked, file.at_line)


def delimited_rows(
    file: OpenFile, columns: Sequence[Column], kind: str, reading: Reading, skipped: Skipped
) -> Iterator[Rows]:
    """The first of `columns` marks the header."""
    csv.field_size_limit(MAX_LINE_BYTES)
    delimiters = ",;\t" if kind == "csv" else "\t,;"
    if reading.quoted is None and not file.path and b"\t" in file.head:  # `_uses_quotes` may have to read it again
        with on_disk(file) as path, open_file(path, file.place) as copy:
            yield from delimited_rows(copy, columns, kind, reading, skipped)
        return
    lines = _lines(file)
    first = list(islice(lines, TITLE_LINES))
    layout = _find_layout(first, columns[0].name, delimiters)
    if titles := sum(bool(line.strip(f" \n{delimiters}")) for line in first[: layout.above]):
        skipped.passed_over["a line above a table's header"] += titles
    quoted = reading.quoted
    if quoted is None:
        quoted = layout.delimiter != "\t" or not file.path or _uses_quotes(file.path, file.place, layout, reading)
    yield from _chosen(_cells(chain(first, lines), layout, quoted, file.place), columns, file, layout.has_header)
