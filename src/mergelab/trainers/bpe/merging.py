"""One merge: the step that training, in every variant, and encoding all share."""

import numpy as np

from mergelab.kernels.calling import inline
from mergelab.kernels.instructions import prefetch
from mergelab.tokenizer.spellings import join_spellings
from mergelab.trainers.bpe.alignment import reweigh_word, word_separator
from mergelab.trainers.bpe.queue import enqueue
from mergelab.trainers.bpe.state import NONE, State

LOOK_AHEAD = 12  # positions


@inline
def new_pair(state: State, left: int, right: int, lane: int, sibling: int) -> int:
    """Add a pair without positions, in the ring of `sibling` unless that is NONE."""
    counters = state.counters[0]
    pair = counters.pairs
    counters.pairs += 1
    record = state.pairs[pair]
    record.left, record.right, record.lane, record.end, record.sibling = left, right, lane, 0, pair
    if sibling != NONE:
        record.sibling, state.pairs[sibling].sibling = state.pairs[sibling].sibling, pair
    state.weights[pair] = 0
    return pair


@inline
def reserve_positions(state: State, first_pair: int, free: int, free_end: int) -> None:
    """Give each pair from `first_pair` on an empty stretch of `positions`, as long as the count held in its `end`.

    `positions[free:free_end]` is no longer in use, and is given out first.
    """
    counters = state.counters[0]
    for pair in range(first_pair, counters.pairs):
        record = state.pairs[pair]
        if free + record.end <= free_end:
            record.start, free = free, free + record.end
        else:
            record.start, counters.positions = counters.positions, counters.positions + record.end
        record.end = record.start


@inline
def list_position(state: State, pair: int, position: int) -> None:
    record = state.pairs[np.uint64(pair)]
    state.positions[np.uint64(record.end)] = position
    record.end += 1


@inline
def _start_pair(state: State, pair: int, position: int, born: int) -> None:
    cell = state.cells[np.uint64(position)]
    cell.pair = pair
    state.weights[np.uint64(pair)] += cell.weight
    state.pairs[np.uint64(pair)].end += 1
    state.born[np.uint64(born), 0], state.born[np.uint64(born), 1] = pair, position


@inline
def _end_pair(state: State, position: int) -> None:
    cell = state.cells[np.uint64(position)]
    if cell.pair != NONE:
        state.weights[np.uint64(cell.pair)] -= cell.weight
        cell.pair = NONE


@inline
def _forget_light_pairs(state: State, first_pair: int) -> None:
    """Drop the newborn pairs that are too light ever to be merged, and move the others down to close the gaps.

    Each pair's new number, or NONE, is left in `queue.queued`, which is not in use until these pairs are enqueued.
    """
    counters, pairs, weights = state.counters[0], state.pairs, state.weights
    new_numbers = state.queue.queued
    kept = first_pair
    for pair in range(first_pair, counters.pairs):
        newborn = pairs[pair]
        state.tokens.followed[newborn.left] = NONE
        state.tokens.preceded[newborn.right] = NONE
        new_numbers[pair] = NONE
        if weights[pair] >= counters.needed:
            moved = pairs[kept]
            moved.left, moved.right, moved.end = newborn.left, newborn.right, newborn.end
            weights[kept] = weights[pair]
            new_numbers[pair] = kept
            kept += 1
    counters.pairs = kept


@inline
def _renumber_newborn_cells(state: State, born: int) -> int:
    """Give cells their pairs' new numbers. Returns how many occurrences in `state.born` belong to pairs that stay."""
    kept = 0
    for i in range(born):
        pair, position = state.born[i, 0], state.born[i, 1]
        cell, new_number = state.cells[np.uint64(position)], state.queue.queued[np.uint64(pair)]
        if cell.pair == pair:
            cell.pair = new_number
            state.born[kept, 0], state.born[kept, 1] = new_number, position
            kept += new_number != NONE
    return kept


@inline
def _merge_in_lane(state: State, pair: int, token: int, first_of_merge: int) -> None:
    cells, tokens, morphemes = state.cells, state.tokens, state.alignment.morphemes
    record = state.pairs[pair]
    lane, left_span, span = record.lane, tokens.span[record.left], tokens.span[token]
    first_of_lane = state.counters[0].pairs
    made, born = 0, 0
    for ahead in range(record.start, min(record.start + LOOK_AHEAD, record.end)):
        prefetch(cells, state.positions[ahead] - 1)
        prefetch(cells, state.positions[ahead] + span)
    for entry in range(record.start, record.end):
        ahead = state.positions[np.uint64(entry + LOOK_AHEAD)]
        prefetch(cells, ahead - 1)
        prefetch(cells, ahead + span)
        if len(morphemes):
            prefetch(cells, ahead - 5)
            prefetch(cells, ahead + span + 4)
            prefetch(morphemes, ahead)
        position = state.positions[np.uint64(entry)]
        cell = cells[np.uint64(position)]
        if cell.pair != pair:
            continue
        made += cell.weight
        _end_pair(state, position)
        before, after = cells[np.uint64(position - 1)].token, cells[np.uint64(position + span)].token
        cell.token = token
        cells[np.uint64(position + span - 1)].token = token
        if before != NONE:
            previous = position - tokens.span[np.uint64(before)]
            _end_pair(state, previous)
            new = tokens.followed[np.uint64(before)]
            if new < first_of_lane:
                new = new_pair(state, before, token, lane, new if new >= first_of_merge else NONE)
                tokens.followed[before] = new
            _start_pair(state, new, previous, born)
            born += 1
        if after != NONE:
            _end_pair(state, position + left_span)
            new = tokens.preceded[np.uint64(after)]
            if new < first_of_lane:
                new = new_pair(state, token, after, lane, new if new >= first_of_merge else NONE)
                tokens.preceded[after] = new
            _start_pair(state, new, position, born)
            born += 1
        if len(morphemes) and morphemes[position]:
            reweigh_word(state, word_separator(state, position), first_of_merge)
    if state.counters[0].needed > 1:
        _forget_light_pairs(state, first_of_lane)
        born = _renumber_newborn_cells(state, born)
    reserve_positions(state, first_of_lane, record.start, record.end)
    for i in range(born):
        list_position(state, state.born[i, 0], state.born[i, 1])
    state.lane_tokens[lane] -= made
    tokens.made[token] += made


@inline
def has_room(state: State) -> bool:
    """Whether any merge's new pairs will fit: at most one on each side of each token, in each lane."""
    counters = state.counters[0]
    return counters.pairs + min(len(state.born), 2 * (counters.tokens + 1)) * len(state.lane_tokens) <= len(state.pairs)


@inline
def merge(state: State, left: int, right: int, pair: int) -> None:
    """Make the next token of `left` and `right`, and put it wherever their `pair`, if they have one, occurs."""
    tokens, counters = state.tokens, state.counters[0]
    token, first_of_merge = counters.tokens, counters.pairs
    counters.tokens += 1
    tokens.parts[token, 0], tokens.parts[token, 1] = left, right
    tokens.span[token] = tokens.span[left] + tokens.span[right]
    join_spellings(tokens.spellings, left, right, token)
    member = pair
    while member != NONE:
        _merge_in_lane(state, member, token, first_of_merge)
        member = state.pairs[member].sibling
        if member == pair:
            break
    for new in range(first_of_merge, counters.pairs):
        enqueue(state, new)
    for i in range(counters.risen):
        enqueue(state, state.queue.risen[i])
    counters.risen = 0
