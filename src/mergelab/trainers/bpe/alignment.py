"""The weights of morphology-aligned BPE, which change for a whole word whenever a merge touches it."""

import numpy as np

from mergelab.kernels.calling import inline
from mergelab.trainers.bpe.state import NONE, ONE_OCCURRENCE, State

RISEN = np.iinfo(np.int64).max  # in `queued`: already listed among the risen


@inline
def occurrence_weight(strength: int, pairs: int, clashing: int, clashes: int) -> np.int64:
    """The weight of one of a word's `pairs`, of which `clashing` clash. `clashes` is 1 if this one does."""
    share = 100 * pairs - strength * clashes * pairs + strength * (clashing - clashes)
    return np.int64(np.uint64(ONE_OCCURRENCE * max(share, 0) + 50 * pairs) // np.uint64(100 * pairs))


@inline
def reweigh_word(state: State, separator: int, first_new_pair: int) -> None:
    """Bring the weights of the segmented word after `separator` up to date, and list the older pairs that rose."""
    cells, span, queue, counters = state.cells, state.tokens.span, state.queue, state.counters[0]
    morphemes, strength, inverted = state.alignment
    starts = state.word  # each token's first cell, and whether the pair that starts there clashes
    pairs, clashing = 0, 0
    position = np.uint64(separator + 1)
    following = position + np.uint64(span[np.uint64(cells[position].token)])
    while cells[following].token != NONE:
        end = following + np.uint64(span[np.uint64(cells[following].token)])
        clashes = (morphemes[position] != morphemes[end - np.uint64(1)]) != inverted
        starts[pairs, 0], starts[pairs, 1] = position, clashes
        pairs, clashing = pairs + 1, clashing + clashes
        position, following = following, end
    if not pairs:
        return
    count = cells[separator].weight
    calm, clash = occurrence_weight(strength, pairs, clashing, 0), occurrence_weight(strength, pairs, clashing, 1)
    for i in range(pairs):
        cell = cells[starts[i, 0]]
        pair, weight = np.uint64(cell.pair), count * (clash if starts[i, 1] else calm)
        total = state.weights[pair] + weight - cell.weight
        state.weights[pair], cell.weight = total, weight
        if (total >= counters.floor) & (total > queue.queued[pair]) & (cell.pair < first_new_pair):
            queue.queued[pair] = RISEN
            queue.risen[counters.risen] = pair
            counters.risen += 1


@inline
def word_separator(state: State, position: int) -> int:
    """The separator before the word in which a token starts at `position`."""
    while state.cells[position - 1].token != NONE:
        position -= state.tokens.span[np.uint64(state.cells[position - 1].token)]
    return position - 1
