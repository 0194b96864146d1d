"""Encoding a whole dictionary at once, by making a vocabulary's merges in their order."""

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.kernels.calling import kernel
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.alphabet import alphabet_of
from mergelab.trainers.bpe.layout import lay_out
from mergelab.trainers.bpe.merging import has_room, merge
from mergelab.trainers.bpe.state import NONE, State, with_room


@kernel
def _replay(
    state: State, size: int, parts: np.ndarray, users: np.ndarray, starts: np.ndarray, pairs: np.ndarray
) -> bool:
    """Merge up to `size` tokens. Returns False if it needs more room first.

    `users[starts[t]:starts[t + 1]]` are the tokens whose newer part is `t`. Their `pairs` are noted as `t` is made.
    """
    tally = state.tallies[0]
    for token in range(tally.tokens, size):
        if not has_room(state):
            return False
        first_new = tally.pairs
        merge(state, max(parts[token, 0], 0), max(parts[token, 1], 0), pairs[token])
        for user in users[starts[token] : starts[token + 1]]:
            left, right = parts[user, 0], parts[user, 1]
            pair = state.tokens.followed[left] if right == token else state.tokens.preceded[right]
            if pair >= first_new:
                pairs[user] = pair
    return True


class Replay:
    """A dictionary under ever longer prefixes of a vocabulary. Sizes leave out byte-fallback tokens."""

    def __init__(self, dictionary: WordCounts, vocabulary: Vocabulary) -> None:
        self.dictionary, self.vocabulary = dictionary, vocabulary
        base, size = len(vocabulary.alphabet), len(vocabulary.parts)
        alphabet = alphabet_of(vocabulary.alphabet, vocabulary.design)
        self.state = lay_out([dictionary], alphabet, size)
        first = self.state.pairs[: self.state.tallies[0]["pairs"]]
        newer = vocabulary.parts.max(axis=1)
        self.users = np.argsort(newer).astype(np.int32)
        self.starts = np.concatenate([[0], np.bincount(newer + 1, minlength=size + 1).cumsum()])[1:]
        self.pairs = np.full(size, NONE, np.int32)
        known = {parts: pair for pair, parts in enumerate(first[["left", "right"]].tolist())}
        for token in self.users[self.starts[0] : self.starts[base]].tolist():
            self.pairs[token] = known.get(tuple(vocabulary.parts[token].tolist()), NONE)

    def advance(self, size: int) -> None:
        """Encode with the first `size` tokens, which are no fewer than before."""
        size = min(size, len(self.pairs))
        while not _replay(self.state, size, self.vocabulary.parts, self.users, self.starts, self.pairs):
            self.state = with_room(self.state)

    @property
    def tokens(self) -> int:
        """How many tokens the dictionary's text takes now."""
        return int(self.state.lane_tokens[0])

    def token_counts(self) -> np.ndarray:
        """How often each merged token occurs now: as often as it was made, less as often as it was used up."""
        made, parts = self.state.tokens.made, self.vocabulary.parts
        counts = made.copy()
        for side in parts.T:
            np.subtract.at(counts, side[side != NONE], made[side != NONE])
        counts[: len(self.vocabulary.alphabet)] = 0
        return counts

    def adjacencies(self) -> np.ndarray:
        """For each token not yet made, how often its two parts are adjacent now."""
        return np.where(self.pairs == NONE, 0, self.state.weights[self.pairs])

    def token_starts(self) -> np.ndarray:
        """For each byte of the dictionary's types, whether a token other than its word's last ends just before it."""
        cells = self.state.cells
        firsts = np.flatnonzero(cells["pair"] != NONE)
        is_start = np.zeros(len(cells), bool)
        is_start[firsts + self.state.tokens.span[cells["token"][firsts]]] = True
        return np.delete(is_start, self.dictionary.offsets + np.arange(len(self.dictionary) + 1))


def tokens_by_size(dictionary: WordCounts, vocabulary: Vocabulary) -> np.ndarray:
    """From one encoding: element `m` is how many tokens the text takes under the first `m` merges."""
    replay = Replay(dictionary, vocabulary)
    unmerged = replay.tokens
    replay.advance(len(vocabulary))
    return unmerged - np.cumsum([0, *replay.state.tokens.made[len(vocabulary.alphabet) :].tolist()])
