"""Counting pairs of neighbouring tokens, in bounded memory. Sorted runs of counts go to files, and are merged later.

The pair (first, second) has the key `first << ID_BITS | second`. Each document starts after a begin token, whose id
follows the tokenizer's own.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextStream
from mergelab.files import PathLike, atomic
from mergelab.metrics.windows import lead_in_start
from mergelab.tokenizer.encoders import Encodings
from mergelab.tokenizer.tokenizer import Tokenizer

ID_BITS = 32
PAIRS_A_RUN = 1 << 23
PAIRS_A_MERGE = 1 << 22
FENCE_STEP = 1 << 10  # every so many keys of a run are kept in memory, to find a range of keys in its file


class PairCounts(NamedTuple):
    keys: np.ndarray  # rising
    counts: np.ndarray


def pair_keys(documents: Encodings, begin: int) -> np.ndarray:
    """For each token, the key of the pair that ends with it."""
    keys = np.empty(len(documents.ids) + 1, np.int64)
    keys[1:] = documents.ids
    keys[documents.offsets] = begin
    keys = keys[:-1]
    keys <<= ID_BITS
    keys |= documents.ids
    return keys


def _run_starts(keys: np.ndarray) -> np.ndarray:
    is_new = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


class _RunWriter:
    """Gathers keys, and writes their counts times `sign` as runs."""

    def __init__(self, prefix: Path, sign: int) -> None:
        self._prefix, self._sign = prefix, sign
        self._waiting: list[np.ndarray] = []
        self._runs = 0

    def add(self, keys: np.ndarray) -> None:
        self._waiting.append(keys)
        if sum(map(len, self._waiting)) >= PAIRS_A_RUN:
            self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        keys = np.concatenate(self._waiting)
        self._waiting = []
        keys.sort()
        starts = _run_starts(keys)
        counts = PairCounts(keys[starts], self._sign * np.diff(starts, append=len(keys)))
        np.column_stack(counts).tofile(f"{self._prefix}-{self._runs}")
        self._runs += 1


def count_pairs(tokenizer: Tokenizer, streams: Iterable[TextStream]) -> Iterator[PairCounts]:
    """The counts, in rising ranges of keys. A document that spans blocks is mended by a lead-in, as in windows.py."""
    begin, last_document = len(tokenizer.table.kinds), b""
    with TemporaryDirectory(prefix="mergelab-") as folder:
        added, taken_away = _RunWriter(Path(folder, "added"), 1), _RunWriter(Path(folder, "lead-ins"), -1)
        for block in (block for stream in streams for block in stream()):
            if not (documents := block.texts()):
                continue
            if block.continues:
                lead_in = last_document[lead_in_start(last_document, len(last_document)) :]
                documents[0] = lead_in + documents[0]
                taken_away.add(pair_keys(tokenizer.encode_each([lead_in.decode()]), begin))
            added.add(pair_keys(tokenizer.encode_each(list(map(bytes.decode, documents))), begin))
            last_document = documents[-1]
        added.flush()
        taken_away.flush()
        yield from merged_runs(Path(folder).iterdir())


def write_run(ranges: Iterable[PairCounts], path: PathLike) -> None:
    """A run is a file with a row for each key, in rising order, and its count."""
    with atomic(path) as partial, partial.open("wb") as file:
        for counts in ranges:
            np.column_stack(counts).tofile(file)


def _read_rows(run: Path, start: int, end: int) -> np.ndarray:
    return np.fromfile(run, np.int64, 2 * (end - start), offset=16 * start).reshape(-1, 2)


def merged_runs(files: Iterable[Path]) -> Iterator[PairCounts]:
    """The summed counts of all runs, in rising ranges of keys."""
    runs = [run for run in files if run.stat().st_size]
    fences = [np.memmap(run, np.int64, "r")[:: 2 * FENCE_STEP].copy() for run in runs]
    if not runs:
        return
    limits = np.unique(np.sort(np.concatenate(fences))[:: PAIRS_A_MERGE // FENCE_STEP])
    for low, high in pairwise([*limits, np.iinfo(np.int64).max]):
        parts = []
        for run, fence in zip(runs, fences, strict=True):
            after_low, after_high = np.searchsorted(fence, [low, high]).tolist()
            rows = _read_rows(run, max(after_low - 1, 0) * FENCE_STEP, after_high * FENCE_STEP)
            parts.append(rows[slice(*np.searchsorted(rows[:, 0], [low, high]))])
        keys, counts = np.concatenate(parts).T
        order = np.argsort(keys, kind="stable")
        starts = _run_starts(keys := keys[order])
        counts = np.add.reduceat(counts[order], starts)
        yield PairCounts(keys[starts][counts > 0], counts[counts > 0])
