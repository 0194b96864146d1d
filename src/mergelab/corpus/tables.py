"""Users' tables, in any format. Every cell is read as text, and headings match in any case."""

from collections.abc import Iterator, Sequence

from mergelab.corpus.cleaning import is_utf8
from mergelab.corpus.columns import Column, Rows
from mergelab.corpus.formats import format_in, format_of
from mergelab.corpus.opening import OpenFile, open_file
from mergelab.corpus.options import Reading
from mergelab.errors import InputError
from mergelab.files import PathLike

__all__ = ["Column", "format_of", "read_table", "table_rows"]


def table_rows(
    file: OpenFile, kind: str, columns: Sequence[Column], reading: Reading, row_groups: range | None = None
) -> Iterator[Rows]:
    """Each format's library is imported only for a file that needs it."""
    if kind in ("parquet", "arrow"):
        from mergelab.corpus.arrow_tables import arrow_rows, parquet_rows

        return parquet_rows(file, columns, row_groups) if kind == "parquet" else arrow_rows(file, columns)
    if kind in ("json", "jsonl"):
        from mergelab.corpus.json_tables import json_rows, jsonl_rows

        return json_rows(file, columns) if kind == "json" else jsonl_rows(file, columns)
    from mergelab.corpus.delimited import delimited_rows

    return delimited_rows(file, columns, kind, reading)


def _cells(file: OpenFile, kind: str, columns: Sequence[Column], reading: Reading) -> Iterator[tuple[str, ...]]:
    for rows in table_rows(file, kind, columns, reading):
        for block in rows.columns:
            if not (valid := is_utf8(block)).all():
                raise InputError(f"{rows.place(int(valid.argmin()))}: this is not UTF-8. Save the file as UTF-8.")
        yield from zip(*(map(bytes.decode, block.texts()) for block in rows.columns), strict=True)


def read_table(path: PathLike, columns: Sequence[Column], kind: str = "text") -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's number and its cells in just `columns`. With the kind `text`, the file tells its own format."""
    reading = Reading(None if kind == "text" else kind, text_column=columns[0].name, interface="config")
    with open_file(path) as file:
        yield from enumerate(_cells(file, format_in(file, reading), columns, reading), 1)
