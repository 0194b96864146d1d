"""The merge loop: find who chooses, take their heaviest pair that is allowed, and merge it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mergelab.kernels.calling import inline, kernel
from mergelab.limits import MAX_TOKEN_BYTES
from mergelab.tokenizer.spellings import find_hash, joined_hash
from mergelab.trainers.bpe.merging import has_room, merge
from mergelab.trainers.bpe.queue import FLOOR_STEP, heaviest, refill
from mergelab.trainers.bpe.state import NONE, State, with_room

FINISHED, NEEDS_ROOM, MADE_WATCHED_TOKEN = range(3)
BARRED = 1 << 62  # more than any pair weighs, so a pair that loses this much is never chosen
CLAIM = np.dtype([("source", "i8"), ("judged", "i8"), ("units", "f8"), ("is_spent", "?")])
# How many words, between whitespace, a token holds, and whether its first and last characters belong to one.
WORDS = np.dtype([("number", "i4"), ("starts_in_word", "?"), ("ends_in_word", "?")])


class Claimant(NamedTuple):
    """A language that competes for merges. Its cost is the tokens of the lane it is `judged` on, over `units`."""

    source: int  # the lane whose heaviest pair it asks for
    judged: int
    units: float


class Rules(NamedTuple):
    """Which tokens may be made, and which the caller wants to hear of."""

    forbidden: np.ndarray  # the sorted hashes of spellings that no token may have
    watched: np.ndarray = np.empty(0, np.uint64)  # and of those after which the loop stops
    words: np.ndarray = np.empty(0, WORDS)  # by token. Empty where a token may hold any number.
    max_words: int = 0


@inline
def _worst_off(state: State, claims: np.ndarray) -> int:
    """The claimant of highest cost that still has a pair to ask for, the first on a tie, or NONE."""
    worst, worst_cost = NONE, -np.inf
    for number in range(len(claims)):
        cost = state.lane_tokens[claims[number].judged] / claims[number].units
        if not claims[number].is_spent and cost > worst_cost:
            worst, worst_cost = number, cost
    return worst


@inline
def _is_allowed(state: State, rules: Rules, left: int, right: int) -> bool:
    """Whether the next token may be made of these two. Its words are noted in case it is."""
    if len(rules.words):
        first, second, joined = rules.words[left], rules.words[right], rules.words[state.counters[0].tokens]
        joined.number = first.number + second.number - (first.ends_in_word & second.starts_in_word)
        joined.starts_in_word, joined.ends_in_word = first.starts_in_word, second.ends_in_word
        if joined.number > rules.max_words:
            return False
    spellings = state.tokens.spellings
    if spellings[left].utf8_size + spellings[right].utf8_size > MAX_TOKEN_BYTES:
        return False
    return find_hash(rules.forbidden, joined_hash(spellings, left, right)) < 0


@kernel
def _merge_loop(state: State, claims: np.ndarray, rules: Rules, size: int, least_weight: int, forced: int) -> int:
    counters = state.counters[0]
    must_refill = True
    while counters.tokens < size:
        claimant = _worst_off(state, claims)
        if claimant == NONE:
            break
        if must_refill:
            refill(state)
            must_refill = False
        if counters.overflowed or not has_room(state):
            return NEEDS_ROOM
        pair = forced if forced != NONE else heaviest(state, claims[claimant].source)
        if pair == NONE:
            claims[claimant].is_spent = counters.floor <= least_weight
            must_refill = counters.floor > least_weight
            counters.floor = max(counters.floor // FLOOR_STEP, least_weight)
            continue
        left, right = state.pairs[pair].left, state.pairs[pair].right
        if _is_allowed(state, rules, left, right) or forced != NONE:
            merge(state, left, right, pair)
            if find_hash(rules.watched, state.tokens.spellings[counters.tokens - 1].hash) >= 0:
                return MADE_WATCHED_TOKEN
        else:
            state.weights[pair] -= BARRED
    return FINISHED


class MergeLoop:
    def __init__(self, state: State, rules: Rules) -> None:
        self.state, self.rules = state, rules

    @property
    def tokens(self) -> int:
        """How many tokens there are so far."""
        return int(self.state.counters[0]["tokens"])

    def run(self, size: int, least_weight: int, claimants: Sequence[Claimant] = (), forced: int = NONE) -> bool:
        """Merge until there are `size` tokens or no pair weighs enough. Without claimants, the first lane chooses.

        Returns True if it has stopped after a watched token. A `forced` pair is merged whatever it weighs, and `size`
        must then allow just that one merge.
        """
        claims = np.array([(*claimant, False) for claimant in claimants or [Claimant(0, 0, 1.0)]], CLAIM)
        state, least_weight = self.state, min(max(least_weight, 1), BARRED)
        state.queue.is_open[:] = np.isin(np.arange(len(state.lane_tokens)), claims["source"])
        state.counters["floor"] = state.weights[: state.counters[0]["pairs"]].max(initial=least_weight)
        while (outcome := _merge_loop(self.state, claims, self.rules, size, least_weight, forced)) == NEEDS_ROOM:
            self.state = with_room(self.state)
        return outcome == MADE_WATCHED_TOKEN
