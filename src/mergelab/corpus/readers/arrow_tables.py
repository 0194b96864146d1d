"""Parquet files, and Arrow's own files and streams. Only the columns that are asked for are decoded."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.corpus.arrays import string_scalar, to_block
from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock, block_of
from mergelab.corpus.options import Skipped
from mergelab.corpus.readers.chats import cell_text
from mergelab.corpus.readers.columns import (
    Column,
    Rows,
    field_names,
    find_heading,
    find_path,
    no_column,
    not_text,
)
from mergelab.corpus.readers.opening import OpenFile, Resumed, on_disk
from mergelab.errors import InputError

MOST_ROWS_AT_ONCE = 1 << 13
TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


@contextmanager
def _readable(file: OpenFile, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{file.place} cannot be read as {kind}: {error}. Check the file.") from None


def _fields(fields: Iterable[pa.Field]) -> dict[str, Any]:
    return {field.name: _fields(field.type) if pa.types.is_struct(field.type) else None for field in fields}


def _paths(schema: pa.Schema, columns: Sequence[Column], place: str) -> list[list[str]]:
    paths = [find_path(column, _fields(schema), place) for column in columns]
    for column, path in zip(columns, paths, strict=True):
        find_heading(column.name, schema.names, place)  # which refuses two of one name
        if column.default is None and not path:
            raise no_column(column, field_names(_fields(schema)), place)
    return paths


def _check_layout(cells: pa.Array) -> None:
    """An Arrow file's offsets are taken as they are stored, so a damaged one could point anywhere."""
    as_bytes = {pa.string(): pa.binary(), pa.large_string(): pa.large_binary()}  # their UTF-8 is checked by the row
    (cells.view(as_bytes[cells.type]) if cells.type in as_bytes else cells).validate(full=True)


def _as_block(batch: pa.RecordBatch, column: Column, path: list[str], place: str, skipped: Skipped) -> TextBlock:
    if not path:
        return to_block(pa.repeat(string_scalar(column.default or ""), len(batch)))
    cells = batch[path[0]]
    _check_layout(cells)
    for key in path[1:]:
        cells = cells.flatten()[cells.type.get_field_index(key)]
    if not pa.types.is_nested(cells.type):
        return to_block(cells if cells.type in TEXT_TYPES else cells.cast(pa.large_string()))
    texts = []
    for value in cells.to_pylist():
        if (text := cell_text(value, skipped.passed_over)) is None:
            raise not_text(column, value, place)
        texts.append(text.encode(errors="surrogatepass"))
    return block_of(texts)


def _row_place(place: str, first_row: int, index: int) -> str:
    return f"{place}, row {first_row + index}"


def _rows(
    batches: Iterable[pa.RecordBatch],
    columns: Sequence[Column],
    paths: list[list[str]],
    place: str,
    row: int,
    skipped: Skipped,
) -> Iterator[Rows]:
    for batch in batches:
        if len(batch):
            blocks = [
                _as_block(batch, column, path, place, skipped) for column, path in zip(columns, paths, strict=True)
            ]
            yield Rows(blocks, partial(_row_place, place, row))
            row += len(batch)


def _rows_in_a_block(rows: int, size: int) -> int:
    return min(max(2 * BLOCK_BYTES * rows // max(size, 1), 1), MOST_ROWS_AT_ONCE)


def _rows_at_once(metadata: pq.FileMetaData, group: int) -> int:
    """Rounded up to a power of two."""
    rows = _rows_in_a_block(metadata.row_group(group).num_rows, metadata.row_group(group).total_byte_size)
    return 1 << (rows - 1).bit_length()


def row_group_sizes(file: OpenFile) -> list[int]:
    """The decoded bytes of each row group of a parquet file on disk."""
    with _readable(file, "parquet"):
        metadata = pq.read_metadata(file.path)
        return [metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)]


def parquet_rows(
    file: OpenFile, columns: Sequence[Column], skipped: Skipped, groups: range | None = None
) -> Iterator[Rows]:
    with (
        on_disk(file) as path,
        _readable(file, "parquet"),
        pq.ParquetFile(pa.OSFile(path), buffer_size=BLOCK_BYTES, pre_buffer=False) as table,
    ):
        paths = _paths(table.schema_arrow, columns, file.place)
        names = list({".".join(path) for path in paths if path})
        groups = range(table.num_row_groups) if groups is None else groups
        row = 1 + sum(table.metadata.row_group(group).num_rows for group in range(groups.start))
        # Row groups whose rows are of like size are read together, as each small block would cost a wait for the GIL.
        for at_once, alike in groupby(groups, partial(_rows_at_once, table.metadata)):
            together = list(alike)
            batches = table.iter_batches(at_once, together, names, use_threads=False)
            yield from _rows(batches, columns, paths, file.place, row, skipped)
            row += sum(table.metadata.row_group(group).num_rows for group in together)


def _slices(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        at_once = _rows_in_a_block(len(batch), batch.nbytes)
        yield from (batch.slice(start, at_once) for start in range(0, len(batch), at_once))


def _joined_streams(file: OpenFile) -> Iterator[pa.RecordBatchReader]:
    """The file format is one stream between a mark and an index. Streams alone may follow each other."""
    options = pa.ipc.IpcReadOptions(use_threads=False)
    if file.head.startswith(b"ARROW1"):
        file.stream.read(8)
        yield pa.ipc.open_stream(file.stream, options=options)
        return
    while start := file.stream.read(1):
        yield pa.ipc.open_stream(Resumed(start, file.stream), options=options)


def arrow_rows(file: OpenFile, columns: Sequence[Column], skipped: Skipped) -> Iterator[Rows]:
    row = 1
    with _readable(file, "an Arrow table"):
        for reader in _joined_streams(file):
            paths = _paths(reader.schema, columns, file.place)
            for rows in _rows(_slices(reader), columns, paths, file.place, row, skipped):
                yield rows
                row += len(rows.columns[0].offsets) - 1
