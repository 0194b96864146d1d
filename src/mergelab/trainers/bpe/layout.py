"""Setting dictionaries out as the merge loop's first state."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mergelab.counting.classes import character_at
from mergelab.counting.pretokens import BLANK
from mergelab.counting.word_counts import WordCounts, check_weighted_size
from mergelab.errors import InputError
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.memory import zeroed
from mergelab.limits import MAX_SEGMENTED_BYTES, MAX_SYMBOLS
from mergelab.trainers.bpe.alignment import reweigh_word
from mergelab.trainers.bpe.alphabet import Alphabet
from mergelab.trainers.bpe.merging import LOOK_AHEAD, list_place, new_pair, reserve_places
from mergelab.trainers.bpe.state import (
    CELL,
    NONE,
    ONE_OCCURRENCE,
    PAIR,
    SMALL_CELL,
    TALLY,
    Alignment,
    Queue,
    State,
    Tokens,
)

PLAIN = Alignment(np.empty(0, np.uint8), 0, False)


@inline
def _first_pair(state: State, index: np.ndarray, left: int, right: int, lane: int) -> int:
    """The lane's pair of two symbols, made if need be. `index` is a hash table of each such pair's latest lane."""
    last_slot = np.uint64(len(index) - 1)
    key = np.int64(left) << 32 | right
    slot = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) & last_slot
    while (index[slot, 0] != key) & (index[slot, 0] != NONE):
        slot = (slot + np.uint64(1)) & last_slot
    pair = index[slot, 1]
    if pair == NONE or state.pairs[np.uint64(pair)].lane != lane:
        pair = new_pair(state, left, right, lane, pair)
        index[slot, 0], index[slot, 1] = key, pair
    return pair


@kernel
def _lay_out_lane(state: State, index: np.ndarray, ids: np.ndarray, lane: int, words: Any, cursor: int) -> int:
    """Write the lane's words from cell `cursor` on, count each pair's places, and return the next free cell."""
    data, offsets, counts = words
    cells, by_byte = state.cells, len(ids) == 256
    unit = ONE_OCCURRENCE if len(state.alignment.morphemes) else 1
    for word in range(len(counts)):
        cells[cursor].pair, cells[cursor].token, cells[cursor].weight = NONE, NONE, counts[word]
        weight, previous, length = counts[word] * unit, NONE, 0
        position, end = offsets[word], offsets[word + 1]
        while position < end:
            code, size = (np.int64(data[np.uint64(position)]), 1) if by_byte else character_at(data, position)
            token = ids[np.uint64(code)]
            if (token != NONE) & (previous != NONE):
                pair = _first_pair(state, index, previous, token, lane)
                cells[np.uint64(cursor)].pair = pair
                state.weights[np.uint64(pair)] += weight
                state.pairs[np.uint64(pair)].end += 1
            cursor += 1
            cell = cells[np.uint64(cursor)]
            cell.pair, cell.token, cell.weight = NONE, token, weight
            # What the alphabet lacks separates its neighbours, and costs a byte token for each byte: three for ▁.
            length += 1 if token != NONE else 3 if code == BLANK else size
            previous, position = token, position + size
        state.lane_tokens[lane] += length * counts[word]
        cursor += 1
    cells[cursor].pair, cells[cursor].token = NONE, NONE
    return cursor


@kernel
def _list_places(state: State, cells_used: int) -> None:
    reserve_places(state, 0, 0, 0)
    for position in range(cells_used):
        if state.cells[position].pair != NONE:
            list_place(state, state.cells[position].pair, position)
    morphemes = state.alignment.morphemes
    for position in range(len(morphemes) - 1):
        if morphemes[position + 1] and not morphemes[position]:
            reweigh_word(state, position, 0)


def _new_tokens(alphabet: Alphabet, most: int) -> Tokens:
    spelling = np.zeros(most, np.int64)
    spelling[: len(alphabet.symbols)] = alphabet.spellings()
    followed, preceded = np.full((2, most), NONE, np.int32)
    parts, span, made = np.zeros((most, 2), np.int32), np.ones(most, np.int32), np.zeros(most, np.int64)
    return Tokens(parts, span, made, spelling, followed, preceded)


def lay_out(lanes: Sequence[WordCounts], alphabet: Alphabet, most_tokens: int, alignment: Alignment = PLAIN) -> State:
    """The state before any merge. An alignment's `morphemes` come by byte of the one lane's `data`."""
    symbols = sum(int(lane.offsets[-1]) + len(lane) for lane in lanes) + 1
    if symbols > MAX_SYMBOLS:
        raise InputError(
            f"the distinct pre-tokens hold {symbols:,} bytes, over the limit of {MAX_SYMBOLS:,}. Use a sample."
        )
    aligned = len(alignment.morphemes) > 0
    check_weighted_size(max(lane.weighted_size() for lane in lanes) * (2 * ONE_OCCURRENCE if aligned else 1))
    if aligned:
        alignment = alignment._replace(morphemes=np.insert(alignment.morphemes, lanes[0].offsets, 0))
    heaviest_word = max(lane.counts.max(initial=0) for lane in lanes)
    first_pairs = min(len(alphabet.symbols) ** 2, symbols)
    pairs = min(first_pairs * len(lanes), symbols) + symbols // 2 + 1
    queue = Queue(
        heaps=zeroed((len(lanes), 1024 + symbols // (8 * len(lanes)), 3), np.int64),
        sizes=np.zeros(len(lanes), np.int64),
        is_open=np.zeros(len(lanes), bool),
        queued=zeroed(pairs, np.int64),
        risen=zeroed(pairs, np.int32),
        forbidden=alphabet.forbidden,
    )
    state = State(
        cells=zeroed(symbols, SMALL_CELL if heaviest_word < 1 << 31 and not aligned else CELL),
        pairs=zeroed(pairs, PAIR),
        weights=zeroed(pairs, np.int64),
        places=zeroed(3 * symbols + LOOK_AHEAD, np.int32),  # a merge uses up a symbol and lists two places at most
        born=np.empty((0, 2), np.int32),
        word=np.empty((MAX_SEGMENTED_BYTES, 2), np.uint32),
        lane_tokens=np.zeros(len(lanes), np.int64),
        tokens=_new_tokens(alphabet, most_tokens),
        queue=queue,
        alignment=alignment,
        tallies=np.zeros(1, TALLY),
    )
    state.tallies["tokens"], state.tallies["floor"] = len(alphabet.symbols), np.iinfo(np.int64).max
    index = np.full((1 << (3 * first_pairs // 2).bit_length(), 2), NONE, np.int64)
    cursor = 0
    for number, lane in enumerate(lanes):
        cursor = _lay_out_lane(state, index, alphabet.ids, number, (lane.data, lane.offsets, lane.counts), cursor)
    most_places = int(state.pairs["end"][: state.tallies[0]["pairs"]].max(initial=0))  # no later pair has more
    _list_places(state, cursor)
    return state._replace(born=zeroed((2 * most_places, 2), np.int32))
