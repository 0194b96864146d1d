"""Runs: files of pair counts in the order of their keys. Any number of them can be merged in bounded memory.

A run is a parquet file, in which rising keys and small counts take a few bytes a row.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.corpus.arrays import to_arrow, to_numpy
from mergelab.files import atomic

SCHEMA = pa.schema([pa.field(name, pa.int64(), nullable=False) for name in ("key", "count")])
PAIRS_A_GROUP = 1 << 14
GROUPS_A_MERGE = 1 << 8


class PairCounts(NamedTuple):
    keys: np.ndarray  # rising
    counts: np.ndarray


def _starts_of_equal_keys(keys: np.ndarray) -> np.ndarray:
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


def write_run(ranges: Iterable[PairCounts], path: Path) -> None:
    with (
        atomic(path) as partial,
        pq.ParquetWriter(partial, SCHEMA, use_dictionary=False, column_encoding="DELTA_BINARY_PACKED") as writer,
    ):
        for counts in ranges:
            if len(counts.keys):
                writer.write_table(pa.table(list(map(to_arrow, counts)), schema=SCHEMA), PAIRS_A_GROUP)


class _Run:
    def __init__(self, path: Path) -> None:
        self._path, self._metadata = path, pq.read_metadata(path)
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        self.first_keys = np.array([group.column(0).statistics.min_raw for group in groups], np.int64)

    def between(self, low: int, high: int) -> PairCounts:
        first, end = np.searchsorted(self.first_keys, [low, high]).tolist()
        with pq.ParquetFile(pa.OSFile(str(self._path)), metadata=self._metadata) as file:
            table = file.read_row_groups(range(max(first - 1, 0), max(end, 1)), use_threads=False)
        keys, counts = map(to_numpy, table.columns)
        wanted = slice(*np.searchsorted(keys, [low, high]))
        return PairCounts(keys[wanted].copy(), counts[wanted].copy())  # so that the rest of the groups is freed


def merged_runs(files: Iterable[Path]) -> Iterator[PairCounts]:
    """The summed counts of some runs, in rising ranges of keys."""
    runs = [run for run in map(_Run, files) if len(run.first_keys)]
    if not runs:
        return
    limits = np.unique(np.sort(np.concatenate([run.first_keys for run in runs]))[::GROUPS_A_MERGE])
    for low, high in pairwise([*limits.tolist(), np.iinfo(np.int64).max]):
        keys, counts = map(np.concatenate, zip(*(run.between(low, high) for run in runs), strict=True))
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = _starts_of_equal_keys(keys)
        counts = np.add.reduceat(counts[order], starts)
        yield PairCounts(keys[starts][counts > 0], counts[counts > 0])
