"""Moving between NumPy, Arrow and text blocks without copying.

Arrow's own conversions (`pa.array`, `pa.scalar`, `to_numpy`) import pandas, which takes longer than most jobs do.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from mergelab.corpus.blocks import TextBlock, block_of

ArrowColumn: TypeAlias = pa.Array | pa.ChunkedArray


def single(column: ArrowColumn) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def to_arrow(values: np.ndarray) -> pa.Array:
    if values.dtype == bool:
        bits = np.packbits(values, bitorder="little")
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(bits)])
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(np.ascontiguousarray(values))])


def to_numpy(column: ArrowColumn) -> np.ndarray:
    """Numbers or booleans without nulls. The result is read-only."""
    if column.type == pa.bool_():
        return to_numpy(column.cast(pa.uint8())).view(bool)
    return np.from_dlpack(single(column))


def to_strings(block: TextBlock) -> pa.Array:
    buffers = [None, pa.py_buffer(block.offsets), pa.py_buffer(block.data)]
    return pa.Array.from_buffers(pa.large_string(), len(block.offsets) - 1, buffers)


def strings_of(texts: Iterable[str]) -> pa.Array:
    return to_strings(block_of([text.encode() for text in texts]))


def string_scalar(text: str) -> pa.Scalar:
    return strings_of([text])[0]


def to_block(column: ArrowColumn, continues: bool = False) -> TextBlock:
    """A column of strings or bytes, in which a null is empty."""
    strings = single(column)
    if strings.null_count:
        strings = strings.cast(pa.large_binary()).fill_null(string_scalar("").cast(pa.large_binary()))
    _, offsets, data = strings.buffers()
    width = np.int32 if strings.type in (pa.string(), pa.binary()) else np.int64
    starts = np.frombuffer(offsets, width, len(strings) + 1, strings.offset * width().nbytes).astype(np.int64)
    return TextBlock(np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0], continues)


def is_among(values: np.ndarray, rising: np.ndarray) -> np.ndarray:
    """As `np.isin`, which would sort both again on every call."""
    return np.searchsorted(rising, values, "right") > np.searchsorted(rising, values)
