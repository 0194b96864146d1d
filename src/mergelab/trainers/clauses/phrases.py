"""Leaving out of the clauses what is too rare to be merged.

Most pairs of neighbouring tokens are rare. A pair that merging makes later, across the same two tokens, is rarer still.
So if no merge will weigh less than some floor, the clauses can be cut at every pair that is lighter, and the merges are
the same. What is left are short phrases, which repeat, and are a small part of the text.
"""

from collections.abc import Sequence

import numpy as np

from mergelab.counting.pretokens import PADDING
from mergelab.counting.table import CountTable, Spans
from mergelab.kernels.calling import inline, kernel
from mergelab.tokenizer.word_encoding import EncodedWords
from mergelab.trainers.bpe.state import NONE

BUCKETS_PER_MERGE = 128
ID_BYTES = 4


@inline
def _bucket(buckets: np.ndarray, left: int, right: int) -> np.uint64:
    mixed = np.uint64(np.int64(left) << 32 | right) * np.uint64(0x9E3779B97F4A7C15)
    return mixed >> np.uint64(34) & np.uint64(len(buckets) - 1)


@kernel
def _weigh_pairs(clauses: EncodedWords, buckets: np.ndarray) -> None:
    for clause in range(len(clauses.counts)):
        count = clauses.counts[clause]
        for position in range(clauses.offsets[clause] + 1, clauses.offsets[clause + 1]):
            left, right = clauses.ids[np.uint64(position - 1)], clauses.ids[np.uint64(position)]
            if left != NONE and right != NONE:
                buckets[_bucket(buckets, left, right)] += count


@kernel
def _find_phrases(clauses: EncodedWords, is_heavy: np.ndarray, phrases: Spans) -> int:
    """Write the span in bytes and the count of each run of tokens that heavy pairs join, and return their number."""
    found = 0
    for clause in range(len(clauses.counts)):
        start, end = clauses.offsets[clause], clauses.offsets[clause + 1]
        for position in range(start + 1, end + 1):
            goes_on = position < end
            if goes_on:
                left, right = clauses.ids[np.uint64(position - 1)], clauses.ids[np.uint64(position)]
                goes_on = is_heavy[_bucket(is_heavy, left, right)] & (left != NONE) & (right != NONE)
            slot = np.uint64(found)
            phrases.starts[slot], phrases.ends[slot] = start * ID_BYTES, position * ID_BYTES
            phrases.counts[slot] = clauses.counts[clause]
            found += (not goes_on) & (position - start > 1)
            start = start if goes_on else position
    return found


def pair_weights(clauses: Sequence[EncodedWords], merges: int) -> np.ndarray:
    """The weights of all pairs, added up by their hash. A pair weighs no more than its bucket."""
    wanted = min(BUCKETS_PER_MERGE * merges, sum(len(batch.ids) for batch in clauses))
    buckets = np.zeros(1 << wanted.bit_length(), np.int64)
    for batch in clauses:
        _weigh_pairs(batch, buckets)
    return buckets


def heavy_phrases(clauses: Sequence[EncodedWords], buckets: np.ndarray, floor: int) -> EncodedWords:
    """The distinct runs of two or more tokens that are left when the clauses are cut at the pairs below `floor`."""
    is_heavy = buckets >= floor
    table = CountTable()
    for batch in clauses:
        text = np.concatenate([batch.ids.view(np.uint8), np.frombuffer(PADDING, np.uint8)])
        columns = np.empty((3, len(batch.ids) // 2 + 1), np.int64)
        found = _find_phrases(batch, is_heavy, Spans(text, *columns))
        table.add_spans(Spans(text, *columns[:, :found]))
    keys, offsets, counts = table.take()
    return EncodedWords(keys[: offsets[-1]].view(np.int32), offsets // ID_BYTES, counts)
