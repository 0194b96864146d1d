"""A bigram model with interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998).

    P(second | first) = (count(first, second) - discount) / count(first) + backoff(first) * continuation(second)

The discount depends on whether the count is 1, 2 or more, and `backoff` is the share that discounting has freed.
`continuation` is the same formula over the number of distinct tokens that `second` follows, backed off to uniform.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mergelab.errors import InputError
from mergelab.files import atomic
from mergelab.kernels.calling import kernel
from mergelab.metrics.bigram.counting import ID_BITS
from mergelab.metrics.bigram.runs import PairCounts
from mergelab.tokenizer.encoders import ABSENT, Encodings

FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
SEEN_PAIR = np.dtype([("second", np.uint32), ("count", np.float32)])


def _discounts(counts_of_counts: np.ndarray) -> np.ndarray:
    """For the counts 0, 1, 2, and 3 or more. A text too small or regular to estimate them gets fixed ones."""
    once, twice, thrice, four_times = counts_of_counts[1:5]
    if not (once and twice and thrice and four_times):
        return FALLBACK_DISCOUNTS
    scale = once / (once + 2 * twice)
    found = np.array(
        [1 - 2 * scale * twice / once, 2 - 3 * scale * thrice / twice, 3 - 4 * scale * four_times / thrice]
    )
    return np.append(0, found) if found.min() > 0 else FALLBACK_DISCOUNTS


def _counts_of_counts(counts: np.ndarray) -> np.ndarray:
    return np.bincount(np.minimum(counts, 5), minlength=6)


def _continuation(predecessors: np.ndarray, vocab_size: int) -> np.ndarray:
    discounts = _discounts(_counts_of_counts(predecessors))[np.minimum(predecessors, 3)]
    return (predecessors - discounts + discounts.sum() / vocab_size) / predecessors.sum()


class BigramTables(NamedTuple):
    """By token id. The last id of those by `first` is the begin token."""

    pair_starts: np.ndarray  # the pairs that start with `first` are `pairs[pair_starts[first]:pair_starts[first + 1]]`
    totals: np.ndarray  # of the counts of those pairs
    backoff: np.ndarray
    continuation: np.ndarray
    discounts: np.ndarray  # by count, up to 3
    token_counts: np.ndarray  # in the training text


def fit_bigram(ranges: Iterable[PairCounts], token_kinds: np.ndarray, path: Path) -> None:
    """Write a model's tables to `path`, and its pairs beside it. Those pass through memory a range at a time."""
    size = len(token_kinds) + 1
    totals, token_counts = np.zeros(size), np.zeros(size - 1)
    followers = np.zeros((size, 4), np.int64)  # how many distinct tokens follow once, twice, and more often
    predecessors, counts_of_counts = np.zeros(size - 1, np.int64), np.zeros(6, np.int64)
    with atomic(path.with_suffix(".pairs")) as partial, partial.open("wb") as file:
        for keys, counts in ranges:
            first, second = keys >> ID_BITS, keys & (1 << ID_BITS) - 1
            totals += np.bincount(first, counts, size)
            token_counts += np.bincount(second, counts, size - 1)
            followers += np.bincount(4 * first + np.minimum(counts, 3), minlength=4 * size).reshape(size, 4)
            predecessors += np.bincount(second, minlength=size - 1)
            counts_of_counts += _counts_of_counts(counts)
            pairs = np.empty(len(keys), SEEN_PAIR)
            pairs["second"], pairs["count"] = second, counts
            pairs.tofile(file)
    if not totals.any():
        raise InputError("the bigram model's training text has no tokens. Give it some text.")
    discounts = _discounts(counts_of_counts)
    tables = BigramTables(
        pair_starts=np.append(0, np.cumsum(followers.sum(axis=1))),
        totals=totals,
        backoff=np.where(totals > 0, followers @ discounts / np.maximum(totals, 1), 1),
        continuation=_continuation(predecessors, int(np.count_nonzero(token_kinds != ABSENT))),
        discounts=discounts,
        token_counts=token_counts.astype(np.int64),
    )
    with atomic(path) as partial:
        np.savez(partial, **tables._asdict())


@kernel
def _probabilities(
    documents: Encodings, tables: BigramTables, seconds: np.ndarray, counts: np.ndarray, found: np.ndarray
) -> None:
    for document in range(len(documents.offsets) - 1):
        first = len(tables.totals) - 1
        for position in range(documents.offsets[document], documents.offsets[document + 1]):
            second = documents.ids[position]
            probability = tables.backoff[first] * tables.continuation[second]
            pair = tables.pair_starts[first]
            left = tables.pair_starts[first + 1] - pair
            while left > 1:  # a binary search for the last pair whose second token is not past ours
                half = left // 2
                pair += half * (seconds[np.uint64(pair + half)] <= second)
                left -= half
            if left and seconds[pair] == second:
                count = np.float64(counts[pair])
                probability += (count - tables.discounts[int(min(count, 3))]) / tables.totals[first]
            found[position] = probability
            first = second


class BigramModel(NamedTuple):
    tables: BigramTables
    pairs: np.ndarray  # mapped from their file, at 8 bytes each

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as tables:
            return cls(BigramTables(**tables), np.memmap(path.with_suffix(".pairs"), SEEN_PAIR, "r"))

    def bits(self, documents: Encodings) -> np.ndarray:
        """Each document's loss."""
        found = np.empty(len(documents.ids))
        _probabilities(documents, self.tables, self.pairs["second"], self.pairs["count"], found)
        document_of_token = np.repeat(np.arange(len(documents.offsets) - 1), np.diff(documents.offsets))
        return -np.bincount(document_of_token, np.log2(found), len(documents.offsets) - 1)
