"""Encoding all words at once, by making a vocabulary's merges in their order."""

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.calling import kernel
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.special_tokens import BYTE_TOKENS
from mergelab.tokenizer.symbols import symbols_of
from mergelab.tokenizer.tokenizer import Tokenizer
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
    counters = state.counters[0]
    for token in range(counters.tokens, size):
        if not has_room(state):
            return False
        first_new = counters.pairs
        merge(state, max(parts[token, 0], 0), max(parts[token, 1], 0), pairs[token])
        for user in users[starts[token] : starts[token + 1]]:
            left, right = parts[user, 0], parts[user, 1]
            pair = state.tokens.followed[left] if right == token else state.tokens.preceded[right]
            if pair >= first_new:
                pairs[user] = pair
    return True


def _parts_in_order(model: BPE) -> np.ndarray:
    """The parts of each token but the byte tokens at the end, for a model whose ids follow its merges."""
    left, right, made = model.merges.T
    last_symbol = max((number for number, token in enumerate(model.tokens) if len(token) == 1), default=NONE)
    if (np.diff(made, prepend=last_symbol) <= 0).any() or (np.maximum(left, right) >= made).any():
        raise InputError(
            "this needs a vocabulary in which the symbols come first, and each merge makes the next id after those of "
            "earlier merges. Use one whose ids follow its merges."
        )
    has_byte_tokens_last = tuple(model.tokens[-len(BYTE_TOKENS) :]) == BYTE_TOKENS
    return model.parts[: -len(BYTE_TOKENS)] if has_byte_tokens_last else model.parts


class Replay:
    """Word counts under ever longer prefixes of a vocabulary. Sizes leave out its byte and special tokens."""

    def __init__(self, dictionary: WordCounts, vocabulary: Tokenizer) -> None:
        self.dictionary, self.vocabulary = dictionary, vocabulary
        model = vocabulary.bpe
        self.parts = _parts_in_order(model)
        size = len(self.parts)
        self.first_merged = int(model.merges[:, 2].min(initial=size))
        symbols = symbols_of(model.tokens[: self.first_merged], model.alphabet, dictionary.pre_tokenizer.marks_spaces)
        self.state = lay_out([dictionary], symbols, size)
        first = self.state.pairs[: self.state.counters[0]["pairs"]]
        newer = self.parts.max(axis=1)
        self.users = np.argsort(newer).astype(np.int32)
        self.starts = np.concatenate([[0], np.bincount(newer + 1, minlength=size + 1).cumsum()])[1:]
        self.pairs = np.full(size, NONE, np.int32)
        known = {parts: pair for pair, parts in enumerate(first[["left", "right"]].tolist())}
        for token in self.users[self.starts[0] : self.starts[self.first_merged]].tolist():
            self.pairs[token] = known.get(tuple(self.parts[token].tolist()), NONE)

    def advance(self, size: int) -> None:
        """Encode with the first `size` tokens, which are no fewer than before."""
        size = min(int(size), len(self.pairs))
        while not _replay(self.state, size, self.parts, self.users, self.starts, self.pairs):
            self.state = with_room(self.state)

    @property
    def tokens(self) -> int:
        """How many tokens the text takes now."""
        return int(self.state.lane_tokens[0])

    def token_counts(self) -> np.ndarray:
        """How often each merged token occurs now: as often as it was made, less as often as it was used up."""
        made, parts = self.state.tokens.made, self.parts
        counts = made.copy()
        for side in parts.T:
            np.subtract.at(counts, side[side != NONE], made[side != NONE])
        counts[: self.first_merged] = 0
        return counts

    def adjacencies(self) -> np.ndarray:
        """For each token not yet made, how often its two parts are adjacent now."""
        return np.where(self.pairs == NONE, 0, self.state.weights[self.pairs])


def tokens_by_size(dictionary: WordCounts, vocabulary: Tokenizer) -> np.ndarray:
    """From one encoding: element `m` is how many tokens the text takes under the first `m` merges."""
    replay = Replay(dictionary, vocabulary)
    unmerged = replay.tokens
    replay.advance(len(vocabulary))
    return unmerged - np.cumsum([0, *replay.state.tokens.made[replay.first_merged :].tolist()])
