"""A bigram model of the new text, with Kneser-Ney smoothing, for the new rows to learn from."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mergelab.adapting.network import Example

DISCOUNT = 0.8


class Bigrams:
    """Each pair gives up `DISCOUNT` of its count. That is shared among all tokens, by how many tokens each follows."""

    def __init__(self, examples: Sequence[Example], vocab_size: int) -> None:
        before, after = map(np.concatenate, zip(*examples, strict=True))
        self.counts = sparse.csr_array((np.ones(len(before), np.float32), (before, after)), (vocab_size, vocab_size))
        self.totals, self.follower_counts = self.counts.sum(axis=1), np.diff(self.counts.indptr)
        self.shares = np.bincount(self.counts.indices, minlength=vocab_size) / self.counts.nnz

    def followers(self, before: np.ndarray) -> np.ndarray:
        """The tokens that follow any of these in the text."""
        return self.counts[before].indices

    def probabilities(self, before: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """For each token of the text in `before`, those of the `candidates`, which must include its followers."""
        kept = np.maximum(self.counts[before][:, candidates].toarray() - DISCOUNT, 0)
        shares = self.shares[candidates] / self.shares[candidates].sum()
        return (kept + np.outer(DISCOUNT * self.follower_counts[before], shares)) / self.totals[before, None]

    def left_out(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """The probability of each of the text's own pairs, had that one occurrence not been counted."""
        others, totals = self.counts[before, after] - 1, self.totals[before] - 1
        shared = DISCOUNT * (self.follower_counts[before] - (others == 0))
        shares = self.shares[after] - (others == 0) / self.counts.nnz
        return np.where(
            totals > 0, (np.maximum(others - DISCOUNT, 0) + shared * shares) / np.maximum(totals, 1), shares
        )
