"""Word counts under a BPE tokenizer: how often each token occurs, and each pair of tokens."""

from functools import cached_property

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.word_encoding import encode_words
from mergelab.trainers.bpe.state import NONE


def _sums(keys: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """`np.bincount`, whose floats would round large counts."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, keys, weights)
    return sums


class EncodedCounts:
    """The tokens of all words, end to end. NONE stands for a character that the alphabet lacks."""

    def __init__(self, model: BPE, counts: WordCounts) -> None:
        if model.alphabet == "characters":
            counts.check_utf8()
        self.model, self.counts = model, counts
        self.ids, self.offsets, _ = encode_words(model, counts)
        self.weights = np.repeat(counts.counts, np.diff(self.offsets))  # the count of each token's word

    def occurrences(self, ids: np.ndarray) -> np.ndarray:
        """How often each of these tokens occurs. NONE gets 0."""
        by_id = _sums(self.ids, self.weights, len(self.model.tokens) + 1)
        by_id[NONE] = 0
        return by_id[ids]

    def adjacencies(self, pairs: np.ndarray) -> np.ndarray:
        """How often each left and right token are neighbours within a word. A pair with NONE gets 0."""
        size = len(self.model.tokens) + 1
        is_left = np.zeros(size, bool)
        is_left[pairs[(pairs != NONE).all(axis=1), 0]] = True
        is_candidate = is_left[self.ids]
        is_candidate[self.offsets[1:] - 1] = False  # a word's last token has no neighbour
        firsts = np.flatnonzero(is_candidate)
        firsts = firsts[self.ids[firsts + 1] != NONE]
        found = self.ids[firsts].astype(np.int64) * size + self.ids[firsts + 1]
        keys, numbers = np.unique(pairs[:, 0].astype(np.int64) * size + pairs[:, 1], return_inverse=True)
        places = np.searchsorted(keys, found) % len(keys)
        is_wanted = keys[places] == found
        return _sums(places[is_wanted], self.weights[firsts[is_wanted]], len(keys))[numbers]

    @cached_property
    def starts(self) -> np.ndarray:
        """The byte of the words at which each token starts, and then their end."""
        symbols = np.array([*map(len, self.model.tokens), 1])[self.ids]
        starts = np.concatenate([[0], np.cumsum(symbols)])
        if self.model.alphabet == "bytes":
            return starts
        data = self.counts.data[: self.counts.offsets[-1]]
        return np.append(np.flatnonzero(data >> 6 != 0b10), len(data))[starts]

    @property
    def total(self) -> int:
        """The text's tokens, with a byte token for each byte of a character that the alphabet lacks."""
        is_missing = self.ids == NONE
        further_bytes = np.diff(self.starts)[is_missing] - 1 if is_missing.any() else 0
        return int(self.weights.sum() + (further_bytes * self.weights[is_missing]).sum())
