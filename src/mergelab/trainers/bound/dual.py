"""The fewest tokens that a text can take under any vocabulary of one size, as a lower bound.

The 256 bytes are free, and the other places go to longer candidates. Give every candidate the same budget, and spread
it as tolls over the candidate's edges in the words' lattices. An edge costs 1 and its toll. Any vocabulary's paths pay
at most one budget for each place, so its tokens are at least the cost of the cheapest paths less those budgets. That
holds whatever the tolls are. It is the dual of ConvexTok's linear programme (arXiv 2605.22821).

Each round raises the bound. It finds each edge's odds of being used, when paths are drawn by their cost at a falling
temperature. Each candidate then moves its tolls toward its likelier edges, and the budget moves until the expected
vocabulary has the right size. Only `Dual.proven` has to be exact, and it works in whole numbers.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import prefetch
from mergelab.kernels.threads import thread_count
from mergelab.limits import MAX_BOUND_BYTES, MAX_VOCAB_SIZE
from mergelab.trainers.bound.edges import LONGEST_WORD, Lattices, Occurrences, check_edges, lattices_of
from mergelab.trainers.bpe.training import BpeTrainer
from mergelab.trainers.options import whole_number
from mergelab.trainers.shares import in_shares

BYTES = 256
FIRST_TEMPERATURE, LAST_TEMPERATURE = 0.15, 0.003  # in tokens
FEWEST_ROUNDS, MOST_ROUNDS = 60, 400
EDGE_VISITS = 100_000_000  # a small lattice gets as many rounds as this pays for
ROUNDS_PER_PROOF = 10
STEP = 0.25
MOMENTUM = 0.88
SLOWING, QUICKENING = 0.6, 1.02  # of the budget's pace, when it turns round and when it goes on
FIRST_BUDGET, LEAST_BUDGET = 0.85, 0.5  # as shares of what the last places save in BPE
UNIT = 1 << 20  # a token, in the proof's whole numbers
MOST_NEWTON_STEPS = 50  # two are usual
LOOK_AHEAD = 24  # edges

# Two functions of x = -log(p), as tables: p itself, and what turns log(p) into log-odds.
TABLE_STEPS, TABLE_END = 128, 32
_TABLE_POINTS = np.arange(TABLE_STEPS * TABLE_END + 1) / TABLE_STEPS
PROBABILITY = np.exp(-_TABLE_POINTS).astype(np.float32)
TO_ODDS = -np.log1p(-np.exp(-_TABLE_POINTS - 0.5 / TABLE_STEPS)).astype(np.float32)
LEAST_FLOW = 1e-30

ROUND = np.dtype([("temperature", "f8"), ("budget", "f8")])  # a kernel takes no plain float


class Tolls(NamedTuple):
    advantages: np.ndarray  # by edge
    current: np.ndarray  # these two by occurrence
    previous: np.ndarray
    levels: np.ndarray  # by candidate: what was last taken off its tolls to fit them to the budget


@inline
def _entry(x: float) -> np.uint64:
    return np.uint64(np.int64(min(max(x * TABLE_STEPS + 0.5, 0.0), float(TABLE_STEPS * TABLE_END))))


@inline
def _look_ahead(
    lengths: np.ndarray, edges: np.ndarray, size: int, token: float, values: np.ndarray, ahead: np.ndarray
) -> None:
    """The soft minimum of the cost from each position to the end. Each toll becomes that cost by way of its edge."""
    ahead[size] = 0
    for start in range(size - 1, -1, -1):
        best = by_one = token + ahead[start + 1]
        leaving = range(np.uint64(edges[start]), np.uint64(edges[start + 1]))
        for edge in leaving:
            values[edge] = token * (1 + values[edge]) + ahead[np.uint64(start + lengths[edge])]
            best = min(best, values[edge])
        total = PROBABILITY[_entry(by_one - best)]
        for edge in leaving:
            total += PROBABILITY[_entry(values[edge] - best)]
        ahead[start] = best - math.log(total)


@kernel
def _find_advantages(
    lattice: Lattices, tolls: Tolls, now: np.ndarray, scratch: np.ndarray, first: int, stop: int
) -> None:
    """An edge's advantage is the rise in its toll that would leave it even odds of being used."""
    values = tolls.advantages  # which holds each edge's toll first, and then its cost to the word's end
    for edge in range(lattice.first_edges[lattice.offsets[first]], lattice.first_edges[lattice.offsets[stop]]):
        values[np.uint64(edge)] = tolls.current[np.uint64(lattice.occurrences[np.uint64(edge)])]
    temperature = now[0].temperature
    token = 1 / temperature  # costs are in units of the temperature
    ahead, flow = scratch[0], scratch[1]
    for word in range(first, stop):
        size = lattice.offsets[word + 1] - lattice.offsets[word] - 1
        edges = lattice.first_edges[lattice.offsets[word] :]
        _look_ahead(lattice.lengths, edges, size, token, values, ahead)
        flow[0], flow[1 : size + 1] = 1, LEAST_FLOW  # the probability of a cut at each position
        for start in range(size):
            here = math.log(flow[start]) + ahead[start]
            flow[start + 1] += PROBABILITY[_entry(token + ahead[start + 1] - here)]
            for edge in range(np.uint64(edges[start]), np.uint64(edges[start + 1])):
                surprise = values[edge] - here
                flow[np.uint64(start + lattice.lengths[edge])] += PROBABILITY[_entry(surprise)]
                values[edge] = temperature * (TO_ODDS[_entry(surprise)] - surprise)


@inline
def _newton_step(
    tolls: np.ndarray, words: np.ndarray, counts: np.ndarray, budget: float, level: float
) -> tuple[float, int]:
    """The level at which the tolls that are above `level` would cost the budget, and how often they occur."""
    weight, total = 0, 0.0
    for index in range(len(tolls)):
        count = counts[np.uint64(words[index])] * (tolls[index] > level)
        weight += count
        total += count * np.float64(tolls[index])
    return (total - budget) / max(weight, 1), weight


@inline
def _level(tolls: np.ndarray, words: np.ndarray, counts: np.ndarray, budget: float, guess: float) -> float:
    """What to take off each toll so that those which stay above zero cost the budget, by Newton's method."""
    level, last_weight = _newton_step(tolls, words, counts, budget, guess)
    if last_weight == 0:
        level, last_weight = _newton_step(tolls, words, counts, budget, -np.inf)
    for _ in range(MOST_NEWTON_STEPS):
        better, weight = _newton_step(tolls, words, counts, budget, level)
        if weight == last_weight or weight == 0:
            break
        level, last_weight = better, weight
    return level


@kernel
def _move_tolls(
    occurrences: Occurrences, counts: np.ndarray, tolls: Tolls, now: np.ndarray, first: int, stop: int
) -> None:
    """Add a step of each edge's advantage to its toll, and fit each candidate's tolls to the budget again."""
    edges, current, previous = occurrences.edges, tolls.current, tolls.previous
    for candidate in range(first, stop):
        start, end = occurrences.offsets[candidate], occurrences.offsets[candidate + 1]
        for own in range(np.uint64(start), np.uint64(end)):
            prefetch(tolls.advantages, edges[min(own + np.uint64(LOOK_AHEAD), np.uint64(len(edges) - 1))])
            change = MOMENTUM * (current[own] - previous[own]) + STEP * tolls.advantages[np.uint64(edges[own])]
            previous[own] = current[own]
            current[own] += change
        level = _level(current[start:end], occurrences.words[start:end], counts, now[0].budget, tolls.levels[candidate])
        tolls.levels[candidate] = level
        for own in range(np.uint64(start), np.uint64(end)):
            current[own] = max(current[own] - level, 0)


@inline
def _whole(toll: float) -> np.int64:
    return np.int64(np.float64(toll) * UNIT)


@kernel
def _cheapest_paths(lattice: Lattices, tolls: np.ndarray, ahead: np.ndarray, first: int, stop: int) -> int:
    total = 0
    for word in range(first, stop):
        size = lattice.offsets[word + 1] - lattice.offsets[word] - 1
        edges = lattice.first_edges[lattice.offsets[word] :]
        ahead[size] = 0
        for start in range(size - 1, -1, -1):
            best = ahead[start + 1]
            for edge in range(np.uint64(edges[start]), np.uint64(edges[start + 1])):
                toll = _whole(tolls[np.uint64(lattice.occurrences[edge])])
                best = min(best, toll + ahead[np.uint64(start + lattice.lengths[edge])])
            ahead[start] = UNIT + best
        total += lattice.counts[word] * ahead[0]
    return total


@kernel
def _most_spent(occurrences: Occurrences, counts: np.ndarray, tolls: np.ndarray, first: int, stop: int) -> int:
    most = 0
    for candidate in range(first, stop):
        spent = 0
        for own in range(occurrences.offsets[candidate], occurrences.offsets[candidate + 1]):
            spent += counts[occurrences.words[own]] * _whole(tolls[own])
        most = max(most, spent)
    return most


class Dual:
    """The tolls, which start out even. `saving` is what `last_saving` gives."""

    def __init__(self, words: WordCounts, places: int, saving: float, by_character: bool, threads: int) -> None:
        self.places, self.budget, self.threads = places, FIRST_BUDGET * saving, threads
        self.pace, self.excess = 1.0, 1.0  # how fast the budget moves, and the last round's places over those allowed
        self.least_budget = int(LEAST_BUDGET * saving)
        self.lattice, self.occurrences = lattices_of(words, self.least_budget, by_character, threads)
        self.edges_before_word = self.lattice.first_edges[self.lattice.offsets].astype(np.int64)
        levels = np.zeros(len(self.occurrences.offsets) - 1)
        advantages, current, previous = np.zeros((3, len(self.occurrences.edges)), np.float32)
        self.tolls = Tolls(advantages, current, previous, levels)
        self._move_tolls(np.array([(FIRST_TEMPERATURE, self.budget)], ROUND))
        self.tolls.previous[:] = self.tolls.current

    def _move_tolls(self, now: np.ndarray) -> None:
        move = partial(_move_tolls, self.occurrences, self.lattice.counts, self.tolls, now)
        in_shares(move, self.occurrences.offsets, self.threads)

    def improve(self, temperature: float) -> None:
        now = np.array([(temperature, self.budget)], ROUND)

        def find_advantages(first: int, stop: int) -> None:
            _find_advantages(self.lattice, self.tolls, now, np.empty((2, LONGEST_WORD + 1)), first, stop)

        in_shares(find_advantages, self.edges_before_word, self.threads)
        self._move_tolls(now)
        # A level is a step of the log-odds that its candidate has a place.
        expected_places = np.sum(1 + np.tanh(self.tolls.levels / (2 * STEP * temperature))) / 2
        excess = float(np.clip(expected_places / self.places, 0.8, 1.25))
        self.pace *= SLOWING if (excess - 1) * (self.excess - 1) < 0 else QUICKENING
        self.excess = excess
        self.budget = max(self.budget * excess ** min(self.pace * temperature, FIRST_TEMPERATURE), self.least_budget)

    def proven(self) -> int:
        """The bound that the present tolls give. The budget is taken as the most that any candidate really spends."""

        def cheapest_paths(first: int, stop: int) -> int:
            return _cheapest_paths(self.lattice, self.tolls.current, np.empty(LONGEST_WORD + 1, np.int64), first, stop)

        most_spent = partial(_most_spent, self.occurrences, self.lattice.counts, self.tolls.current)
        budget = max(self.least_budget * UNIT, *in_shares(most_spent, self.occurrences.offsets, self.threads))
        cost = sum(in_shares(cheapest_paths, self.edges_before_word, self.threads))
        return -((self.places * budget - cost) // UNIT)  # rounded up, since tokens are whole


def last_saving(words: WordCounts, vocab_size: int) -> float:
    """The tokens that each of the last places saves in BPE, which is near the best budget."""
    last_places = (vocab_size - BYTES) // 50 + 1
    trainer = BpeTrainer([replace(words, pre_tokenizer=PreTokenizer.named("gpt2"))], vocab_size)  # over bytes
    trainer.run(1, spare=last_places)
    before = int(trainer.lane_tokens[0])
    trainer.run(1)
    return max((before - int(trainer.lane_tokens[0])) / last_places, 1)


def fewest_possible_tokens(words: WordCounts, vocab_size: int, by_character: bool, threads: int | None = None) -> int:
    """No vocabulary of the 256 bytes and `vocab_size - 256` longer tokens encodes these pre-tokens in fewer."""
    places = whole_number("vocab_size", vocab_size, BYTES + 1, MAX_VOCAB_SIZE) - BYTES
    if words.weighted_size() > MAX_BOUND_BYTES:
        raise InputError(f"the text has over {MAX_BOUND_BYTES:,} bytes, which is the limit for a bound. Use a sample.")
    lengths, pre_tokens = np.diff(words.offsets), int(words.counts.sum())
    if np.count_nonzero(lengths > 1) <= places:
        return pre_tokens
    check_edges(int(words.offsets[-1]))
    words = words.sorted()  # the one order that does not depend on the threads that counted them
    dual = Dual(words, places, last_saving(words, vocab_size), by_character, thread_count(threads))
    overlong = int(words.counts[np.diff(words.offsets) > LONGEST_WORD].sum())
    rounds = int(np.clip(EDGE_VISITS // (len(dual.lattice.lengths) + 1), FEWEST_ROUNDS, MOST_ROUNDS))
    best = pre_tokens
    for done, temperature in enumerate(np.geomspace(FIRST_TEMPERATURE, LAST_TEMPERATURE, rounds), 1):
        dual.improve(temperature)
        if done > rounds / 2 and (rounds - done) % ROUNDS_PER_PROOF == 0:
            best = max(best, dual.proven() + overlong)
    return best
