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
from mergelab.metrics.bigram.runs import PairCounts, merged_runs, starts_of_equal_keys, write_run
from mergelab.metrics.windows import lead_in_start
from mergelab.tokenizer.encoders import Encodings
from mergelab.tokenizer.tokenizer import Tokenizer

ID_BITS = 32
PAIRS_A_RUN = 1 << 23


def pair_keys(documents: Encodings, begin: int) -> np.ndarray:
    """For each token, the key of the pair that ends with it."""
    keys = np.empty(len(documents.ids) + 1, np.int64)
    keys[1:] = documents.ids
    keys[documents.offsets] = begin
    keys = keys[:-1]
    keys <<= ID_BITS
    keys |= documents.ids
    return keys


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
        starts = starts_of_equal_keys(keys)
        counts = PairCounts(keys[starts], self._sign * np.diff(starts, append=len(keys)))
        write_run([counts], Path(f"{self._prefix}-{self._runs}"))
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
