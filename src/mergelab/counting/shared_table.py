"""Counts that many threads add to at once.

The keys are dealt out by a hash to as many parts as there are threads, and each part has its own table and lock. A
thread sorts its keys by part, and then visits the parts that are free, so it seldom waits.
"""

from collections import deque
from threading import Lock

import numpy as np

from mergelab.counting.pretokens import PADDING
from mergelab.counting.table import FIRST_BYTES, CountTable, Spans
from mergelab.kernels.calling import kernel
from mergelab.kernels.instructions import load_eight
from mergelab.kernels.memory import zeroed
from mergelab.kernels.threads import run_on_threads

MIX = np.uint64(0xA0761D6478BD642F)  # unlike the tables' own, so that a part's keys spread over its table


@kernel
def _sort_by_part(
    text: np.ndarray, cuts: np.ndarray, counts: np.ndarray, parts: np.ndarray, bounds: np.ndarray, spans: np.ndarray
) -> None:
    """Write the starts, ends and counts of part `p` to the three rows of `spans[:, bounds[p]:bounds[p + 1]]`."""
    part_count = np.uint64(len(bounds) - 1)
    for span in range(len(parts)):
        start, length = cuts[span], cuts[span + 1] - cuts[span]
        last_bytes = load_eight(text, start + max(length - 8, 0)) & FIRST_BYTES[np.uint64(min(length, 8) + 8)]
        mixed = (last_bytes ^ last_bytes >> np.uint64(32)) * MIX
        parts[span] = (mixed >> np.uint64(32)) * part_count >> np.uint64(32)
        bounds[parts[span]] += 1
    for part in range(1, len(bounds)):
        bounds[part] += bounds[part - 1]
    for span in range(len(parts) - 1, -1, -1):  # each bound moves down from its part's end to its start
        bounds[parts[span]] -= 1
        place = np.uint64(bounds[parts[span]])
        spans[0, place], spans[1, place], spans[2, place] = cuts[span], cuts[span + 1], counts[span]


class SharedCountTable:
    def __init__(self, threads: int) -> None:
        self.tables = [CountTable() for _ in range(threads)]
        self.locks = [Lock() for _ in range(threads)]

    def reserve(self, types: int) -> None:
        """Make room for about this many keys in all."""
        for table, lock in zip(self.tables, self.locks, strict=True):
            with lock:
                table.reserve(types // len(self.tables))

    def add(self, text: np.ndarray, cuts: np.ndarray, counts: np.ndarray) -> None:
        """Add each count to the key `text[cuts[i]:cuts[i + 1]]`, which is not empty, of padded text."""
        bounds, spans = np.zeros(len(self.tables) + 1, np.int64), np.empty((3, len(counts)), np.int64)
        _sort_by_part(text, cuts, counts, np.empty(len(counts), np.uint8), bounds, spans)
        left = deque(np.flatnonzero(np.diff(bounds)).tolist())
        found_busy = 0
        while left:
            part = left.popleft()
            if not self.locks[part].acquire(blocking=found_busy > len(left)):
                left.append(part)
                found_busy += 1
                continue
            try:
                self.tables[part].add_spans(Spans(text, *spans[:, bounds[part] : bounds[part + 1]]))
            finally:
                self.locks[part].release()
            found_busy = 0

    def take(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The padded keys, their offsets and their counts, once no thread is adding."""
        first_keys = np.cumsum([0, *(table.size for table in self.tables)])
        first_bytes = np.cumsum([0, *(table.key_bytes for table in self.tables)])
        keys = zeroed(int(first_bytes[-1]) + len(PADDING), np.uint8)
        offsets, counts = zeroed(int(first_keys[-1]) + 1, np.int64), zeroed(int(first_keys[-1]), np.int64)

        def move(part: int) -> None:
            part_keys, part_offsets, part_counts = self.tables[part].take()
            first, last = first_keys[part : part + 2]
            keys[first_bytes[part] : first_bytes[part + 1]] = part_keys[: -len(PADDING)]
            np.add(part_offsets[1:], first_bytes[part], out=offsets[first + 1 : last + 1])
            counts[first:last] = part_counts

        run_on_threads(move, len(self.tables))
        return keys, offsets, counts
