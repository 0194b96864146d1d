"""Sharing a list of words, or of other items that have a size, among threads."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import numpy as np

from mergelab.kernels.threads import SharedIterators, run_on_threads

Result = TypeVar("Result")
LEAST_SHARE = 20_000  # characters or bytes; a smaller share is not worth a thread
RUNS_PER_THREAD = 8


def _useful_threads(offsets: np.ndarray, threads: int) -> int:
    return min(threads, 1 + int(offsets[-1]) // LEAST_SHARE)


def cut_evenly(offsets: np.ndarray, runs: int) -> list[int]:
    """The first item of each run of about equal size, and then the number of items. `offsets` accumulate the sizes."""
    marks = offsets[0] + np.arange(runs) * int(offsets[-1] - offsets[0]) // runs
    return [*np.searchsorted(offsets, marks).tolist(), len(offsets) - 1]


def in_shares(work: Callable[[int, int], Result], offsets: np.ndarray, threads: int) -> list[Result]:
    """Call `work(first, stop)` for each thread's run of items, and return the results in the items' order."""
    shares = _useful_threads(offsets, threads)
    cuts = cut_evenly(offsets, shares)
    results: dict[int, Result] = {}

    def work_on_share(share: int) -> None:
        results[share] = work(cuts[share], cuts[share + 1])

    run_on_threads(work_on_share, shares)
    return [results[share] for share in range(shares)]


def added_up(
    work: Callable[[int, int, np.ndarray], None], offsets: np.ndarray, shape: tuple[int, ...], threads: int
) -> np.ndarray:
    """The whole numbers that `work(first, stop, totals)` adds to `totals`, over all the items.

    Threads take short runs as they come free, because items of one size can differ in cost.
    """
    threads = _useful_threads(offsets, threads)
    runs = SharedIterators(iter([pairwise(cut_evenly(offsets, threads * RUNS_PER_THREAD))]))
    totals = np.zeros((threads, *shape), np.int64)

    def work_on_runs(thread: int) -> None:
        with runs.share() as own_runs:
            for first, stop in own_runs:
                work(first, stop, totals[thread])

    run_on_threads(work_on_runs, threads)
    return totals.sum(axis=0)
