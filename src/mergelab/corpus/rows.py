"""A table of a shard's rows, as text. A long document takes several rows, all but the first marked `continues`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from mergelab.corpus.arrays import single, to_arrow, to_block, to_numpy
from mergelab.corpus.blocks import TextBlock


def rows_as_block(table: pa.Table) -> TextBlock:
    """The rows of each document as one."""
    text, continues = to_block(table["text"]), to_numpy(table["continues"])
    return TextBlock(text.data, np.delete(text.offsets, 1 + np.flatnonzero(continues[1:])), bool(continues[0]))


def joined_rows(table: pa.Table) -> TextBlock:
    """Each row's text, with a newline in front of it if it starts a document."""
    text, starts_document = to_block(table["text"]), ~to_numpy(table["continues"])
    data = np.insert(text.data, text.offsets[:-1][starts_document], ord("\n"))
    return TextBlock(data, text.offsets + np.concatenate([[0], np.cumsum(starts_document)]))


def runs_of(table: pa.Table, *labels: str) -> Iterator[tuple[Any, ...]]:
    """The first row, the end and the `labels` of each run of rows in which those are the same."""
    columns = [single(table[label]).dictionary_encode() for label in labels]
    changes = np.logical_or.reduce([np.diff(to_numpy(column.indices), prepend=-1) != 0 for column in columns])
    starts = np.flatnonzero(changes)
    values = (column.take(to_arrow(starts)).dictionary_decode().to_pylist() for column in columns)
    return zip(starts.tolist(), [*starts[1:].tolist(), len(table)], *values, strict=True)
