"""Users' tables (CSV, TSV, JSON lines, parquet), streamed a row at a time. Every cell is read as text."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from mergelab.corpus.text import plain_suffix, read_lines
from mergelab.errors import InputError, listing
from mergelab.limits import MAX_LINE_BYTES

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
TITLE_LINES = 20  # how far down a header may stand


class Column(NamedTuple):
    name: str
    required: bool = True


# A row's line or row number, and its cells. A null is "", and an optional column that the table lacks is None.
Row = tuple[int, Sequence[str | None]]


def format_of(path: Path) -> str:
    return FORMATS.get(plain_suffix(path), "text")


def _key(name: str) -> str:
    return name.strip().casefold()


def _locate(columns: Sequence[Column], header: Sequence[str], place: object) -> list[int | None]:
    positions: list[int | None] = []
    for name, required in columns:
        found = [i for i, heading in enumerate(header) if heading == name]
        found = found or [i for i, heading in enumerate(header) if _key(heading) == _key(name)]
        if len(found) > 1:
            raise InputError(f"{place}: {len(found)} columns are called '{name}'. Rename all but one.")
        if required and not found:
            raise InputError(
                f"{place}: there is no column '{name}'. The columns are {listing(header)}: name one under 'columns'."
            )
        positions.append(found[0] if found else None)
    return positions


def _find_header(path: Path, wanted: str, delimiters: str) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter."""
    lines = list(islice(read_lines(path), TITLE_LINES))
    candidates = [
        (len(cells), -above, -rank)
        for above, line in enumerate(lines)
        for rank, delimiter in enumerate(delimiters)
        if _key(wanted) in map(_key, cells := next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
    ]
    if not candidates:  # the first line's headings will show in the error
        above = next((number for number, line in enumerate(lines) if line.strip()), 0)
        return above, max(delimiters, key=lines[above].count)
    first = max(above for _, above, _ in candidates)
    _, above, rank = max(candidate for candidate in candidates if candidate[1] == first)
    return -above, delimiters[-rank]


def _cells(path: Path, above: int, delimiter: str, quoted: bool) -> Iterator[tuple[int, list[str]]]:
    """The header and then each row that is not blank, all of the header's width."""
    lines = (line + "\n" for line in islice(read_lines(path), above, None))
    header = next(lines, "")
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
            f"{path}, line {line}: {error}. Enclose a cell that holds {delimiter!r}, a quotation mark or a line break "
            "in quotation marks, and double those inside it."
        ) from None


def _uses_quotes(path: Path, above: int) -> bool:
    """Spreadsheets quote the cells of a tab-separated file and most datasets do not: see which reading holds."""
    rows = {}
    for quoted in (True, False):
        try:
            rows[quoted] = sum(1 for _ in _cells(path, above, "\t", quoted))
        except InputError:
            return not quoted
    if rows[True] != rows[False]:
        raise InputError(
            f"{path} has {rows[True] - 1} rows if quotation marks enclose cells and {rows[False] - 1} if they are "
            "text. Say which with 'quoted: true' or 'quoted: false'."
        )
    return True


def _delimited_rows(path: Path, columns: Sequence[Column], delimiters: str, quoted: bool | None) -> Iterator[Row]:
    csv.field_size_limit(MAX_LINE_BYTES)
    above, delimiter = _find_header(path, columns[0].name, delimiters)
    if quoted is None:
        quoted = delimiter != "\t" or _uses_quotes(path, above)
    rows = _cells(path, above, delimiter, quoted)
    positions = _locate(columns, next(rows, (0, []))[1], path)
    for line, cells in rows:
        yield line, [None if position is None else cells[position] for position in positions]


def _json_objects(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                record = decode(line)
            except (ValueError, RecursionError) as error:
                record = error
            if not isinstance(record, dict):
                cause = f" ({record.msg})" if isinstance(record, json.JSONDecodeError) else ""
                raise InputError(f"{path}, line {number}: this is not a JSON object{cause}. Put one on each line.")
            yield number, record


def _jsonl_rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    records = _json_objects(path)
    first = list(islice(records, 100))  # writers leave out null fields, so one record may not show them all
    header = list(dict.fromkeys(key for _, record in first for key in record))
    keys = [None if position is None else header[position] for position in _locate(columns, header, path)]
    for number, record in chain(first, records):
        cells = [None if key is None else "" if record.get(key) is None else record[key] for key in keys]
        for key, cell in zip(keys, cells, strict=True):
            if not isinstance(cell, str | None):
                raise InputError(f"{path}, line {number}: '{key}' holds a {type(cell).__name__}, and must hold text.")
        yield number, cells


def _parquet_rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as table:
            header = table.schema_arrow.names
            names = [None if position is None else header[position] for position in _locate(columns, header, path)]
            start = 1
            for batch in table.iter_batches(1024, columns=list({name for name in names if name}), use_threads=False):
                cells: list[Iterable[str | None]] = [
                    batch[name].cast(pa.large_string()).fill_null("").to_pylist() if name else [None] * len(batch)
                    for name in names
                ]
                yield from enumerate(zip(*cells, strict=True), start)
                start += len(batch)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read as a parquet table of text: {error}") from None


def read_table(path: Path, columns: Sequence[Column], kind: str, quoted: bool | None = None) -> Iterator[Row]:
    """The cells of just `columns` in each row. Headings match in any case, and the first column marks the header."""
    if kind == "parquet":
        return _parquet_rows(path, columns)
    if kind == "jsonl":
        return _jsonl_rows(path, columns)
    return _delimited_rows(path, columns, ",;\t" if kind == "csv" else "\t,;", quoted)
