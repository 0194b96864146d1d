"""A table of a shard's rows, as text. A long document takes several rows, all but the first marked `continues`."""

from collections.abc import Iterator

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


def run_bounds(table: pa.Table, *labels: str) -> np.ndarray:
    """The first row of each run of rows in which the `labels` are the same, and then the end of the table."""
    codes = (to_numpy(single(table[label]).dictionary_encode().indices) for label in labels)
    changes = np.logical_or.reduce([np.diff(column, prepend=-1) != 0 for column in codes])
    return np.append(np.flatnonzero(changes), len(table))


def runs_of(table: pa.Table, label: str) -> Iterator[tuple[int, int, str]]:
    """The first row, the end and the `label` of each run."""
    bounds = run_bounds(table, label)
    values = table[label].take(to_arrow(bounds[:-1])).cast(pa.large_string()).to_pylist()
    return zip(bounds[:-1].tolist(), bounds[1:].tolist(), values, strict=True)
