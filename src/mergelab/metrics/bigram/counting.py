"""Counting pairs of neighbouring tokens in bounded memory: in a hash table, which is written out as a run when full.

The pair (first, second) has the key `first << ID_BITS | second`. Each document starts after a begin token, whose id
follows the tokenizer's own.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mergelab.corpus.blocks import TextBlock, TextStream, block_of
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import prefetch
from mergelab.kernels.memory import zeroed
from mergelab.metrics.bigram.runs import PairCounts, merged_runs, write_run
from mergelab.metrics.windows import lead_in_start
from mergelab.tokenizer.encoders import Encodings
from mergelab.tokenizer.tokenizer import Tokenizer

ID_BITS = 32
SLOTS = 1 << 22  # a power of two. Each takes 16 bytes, and at most half are filled.
LOOK_AHEAD = 16


def pair_keys(documents: Encodings, begin: int) -> np.ndarray:
    """For each token, the key of the pair that ends with it."""
    keys = np.empty(len(documents.ids) + 1, np.int64)
    keys[1:] = documents.ids
    keys[documents.offsets] = begin
    keys = keys[:-1]
    keys <<= ID_BITS
    keys |= documents.ids
    return keys


@inline
def _first_slot(key: int, table: np.ndarray) -> int:
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(36)
    return 2 * int(np.int64(mixed)) & len(table) - 1


@kernel
def _add_keys(keys: np.ndarray, sign: int, table: np.ndarray, room: int) -> tuple[int, int]:
    """A slot is a key plus 1, or 0 if it is free, and then a count. Gives the keys added and the room that is left."""
    for position in range(len(keys)):
        prefetch(table, _first_slot(keys[min(position + LOOK_AHEAD, len(keys) - 1)], table))
        slot = _first_slot(keys[position], table)
        while table[slot] != keys[position] + 1 and table[slot]:
            slot = slot + 2 & len(table) - 1
        if not table[slot]:
            if not room:
                return position, 0
            table[slot] = keys[position] + 1
            room -= 1
        table[slot + 1] += sign
    return len(keys), room


class _PairCounter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._table, self._room = zeroed(2 * SLOTS, np.int64), SLOTS // 2
        self.runs: list[Path] = []

    def add(self, keys: np.ndarray, sign: int) -> None:
        while len(keys):
            added, self._room = _add_keys(keys, sign, self._table, self._room)
            keys = keys[added:]
            if not self._room:
                self.write()

    def write(self) -> None:
        slots = self._table.reshape(-1, 2)
        keys, counts = slots[np.flatnonzero(slots[:, 0])].T
        order = np.argsort(keys)
        self.runs.append(self._folder / str(len(self.runs)))
        write_run([PairCounts(keys[order] - 1, counts[order])], self.runs[-1])
        self._table, self._room = zeroed(2 * SLOTS, np.int64), SLOTS // 2


def count_pairs(tokenizer: Tokenizer, streams: Iterable[TextStream]) -> Iterator[PairCounts]:
    """The counts, in rising ranges of keys. A document that spans blocks is mended by a lead-in, as in windows.py."""
    begin, last_document = len(tokenizer.table.kinds), b""
    with TemporaryDirectory(prefix="mergelab-") as folder:
        counter = _PairCounter(Path(folder))
        for block in (block for stream in streams for block in stream()):
            if len(block.offsets) < 2:
                continue
            if block.continues:
                lead_in = block_of([last_document[lead_in_start(last_document, len(last_document)) :]])
                counter.add(pair_keys(tokenizer.encoder.encode_block(lead_in), begin), -1)
                offsets = np.append(0, block.offsets[1:] + len(lead_in.data))
                block = TextBlock(np.concatenate([lead_in.data, block.data]), offsets)
            counter.add(pair_keys(tokenizer.encoder.encode_block(block), begin), 1)
            last_document = block.data[block.offsets[-2] :].tobytes()
        counter.write()
        yield from merged_runs(counter.runs)
