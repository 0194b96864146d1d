"""Setting words out as the merge loop's first state."""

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
from mergelab.tokenizer.spellings import SPELLING, spellings_of
from mergelab.tokenizer.symbols import Symbols
from mergelab.tokenizer.word_encoding import EncodedWords
from mergelab.trainers.bpe.alignment import reweigh_word
from mergelab.trainers.bpe.merging import LOOK_AHEAD, list_position, new_pair, reserve_positions
from mergelab.trainers.bpe.state import (
    CELL,
    COUNTERS,
    NONE,
    ONE_OCCURRENCE,
    PAIR,
    SMALL_CELL,
    Alignment,
    Queue,
    State,
    Tokens,
)

PLAIN = Alignment(np.empty(0, np.uint8), 0, False)


@inline
def _first_pair(state: State, index: np.ndarray, left: int, right: int, lane: int) -> int:
    """The lane's pair of two symbols, made if need be. `index` is a hash table of each such pair in its latest lane."""
    last_slot = np.uint64(len(index) - 1)
    slot = np.uint64(np.int64(left) << 32 | right) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) & last_slot
    pair = index[slot]
    while pair != NONE:
        record = state.pairs[np.uint64(pair)]
        if (record.left == left) & (record.right == right):
            if record.lane == lane:
                return pair
            break
        slot = (slot + np.uint64(1)) & last_slot
        pair = index[slot]
    pair = new_pair(state, left, right, lane, pair)
    index[slot] = pair
    return pair


@inline
def _fill_cell(state: State, position: int, token: int, weight: int) -> None:
    cell = state.cells[np.uint64(position)]
    cell.pair, cell.token, cell.weight = NONE, token, weight


@inline
def _pair_with_next(state: State, index: np.ndarray, position: int, left: int, right: int, lane: int) -> None:
    """Start a pair in a cell, and count one more position for it."""
    if (left != NONE) & (right != NONE):
        pair, cell = _first_pair(state, index, left, right, lane), state.cells[np.uint64(position)]
        cell.pair = pair
        state.weights[np.uint64(pair)] += cell.weight
        state.pairs[np.uint64(pair)].end += 1


@kernel
def _lay_out_text(state: State, index: np.ndarray, symbols: Any, lane: int, words: Any, cursor: int) -> int:
    """Write the lane's words from cell `cursor` on, and return the cell of the separator after the last."""
    (ids, space_bytes), (data, offsets, counts) = symbols, words
    by_byte = len(ids) == 256
    unit = ONE_OCCURRENCE if len(state.alignment.morphemes) else 1
    for word in range(len(counts)):
        _fill_cell(state, cursor, NONE, counts[word])
        weight, previous, length = counts[word] * unit, NONE, 0
        position, end = offsets[word], offsets[word + 1]
        while position < end:
            code, size = (np.int64(data[np.uint64(position)]), 1) if by_byte else character_at(data, position)
            token = ids[np.uint64(code)]
            _pair_with_next(state, index, cursor, previous, token, lane)
            cursor += 1
            _fill_cell(state, cursor, token, weight)
            if token != NONE:
                length += 1
            else:  # what the alphabet lacks separates its neighbours, and costs a byte token for each byte
                length += space_bytes if code == BLANK else size
            previous, position = token, position + size
        state.lane_tokens[lane] += length * counts[word]
        cursor += 1
    _fill_cell(state, cursor, NONE, 0)
    return cursor


@kernel
def _lay_out_ids(state: State, index: np.ndarray, ids: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> int:
    """The same for words that are tokens already, in one lane. A word of one token has no pair, and is left out."""
    cursor = 0
    for word in range(len(counts)):
        start, end = offsets[word], offsets[word + 1]
        if end - start > 1:
            _fill_cell(state, cursor, NONE, counts[word])
            previous = NONE
            for position in range(start, end):
                _pair_with_next(state, index, cursor, previous, ids[position], 0)
                cursor += 1
                _fill_cell(state, cursor, ids[position], counts[word])
                previous = ids[position]
            cursor += 1
    _fill_cell(state, cursor, NONE, 0)
    return cursor


@kernel
def _list_positions(state: State, cells_used: int) -> None:
    reserve_positions(state, 0, 0, 0)
    for position in range(cells_used):
        if state.cells[position].pair != NONE:
            list_position(state, state.cells[position].pair, position)
    morphemes = state.alignment.morphemes
    for position in range(len(morphemes) - 1):
        if morphemes[position + 1] and not morphemes[position]:
            reweigh_word(state, position, 0)


def _new_tokens(first_tokens: Sequence[str], most: int) -> Tokens:
    spellings = np.zeros(most, SPELLING)
    spellings[: len(first_tokens)] = spellings_of(first_tokens)
    followed, preceded = np.full((2, most), NONE, np.int32)
    parts, span, made = np.zeros((most, 2), np.int32), np.ones(most, np.int32), np.zeros(most, np.int64)
    return Tokens(parts, span, made, spellings, followed, preceded)


def _empty_state(
    lanes: Sequence[WordCounts | EncodedWords], tokens: Tokens, first_tokens: int, symbols: int, alignment: Alignment
) -> tuple[State, np.ndarray]:
    """A state with room for the words, in which `symbols` of the `first_tokens` occur, and an empty index of pairs."""
    cells = sum(int(lane.offsets[-1]) + len(lane.counts) for lane in lanes) + 1
    if cells > MAX_SYMBOLS:
        raise InputError(
            f"the distinct pre-tokens hold {cells:,} symbols, over the limit of {MAX_SYMBOLS:,}. Use a sample."
        )
    has_small_weights = max(lane.counts.max(initial=0) for lane in lanes) < 1 << 31 and not len(alignment.morphemes)
    first_pairs = min(symbols**2, cells)
    pairs = min(first_pairs * len(lanes), cells) + cells // 2 + 1
    queue = Queue(
        heaps=zeroed((len(lanes), 1024 + cells // (8 * len(lanes)), 3), np.int64),
        sizes=np.zeros(len(lanes), np.int64),
        is_open=np.zeros(len(lanes), bool),
        queued=zeroed(pairs, np.int64),
        risen=zeroed(pairs, np.int32),
    )
    state = State(
        cells=zeroed(cells, SMALL_CELL if has_small_weights else CELL),
        pairs=zeroed(pairs, PAIR),
        weights=zeroed(pairs, np.int64),
        positions=zeroed(3 * cells + LOOK_AHEAD, np.int32),  # a merge uses up a symbol and lists two at most
        born=np.empty((0, 2), np.int32),
        word=np.empty((MAX_SEGMENTED_BYTES, 2), np.uint32),
        lane_tokens=np.zeros(len(lanes), np.int64),
        tokens=tokens,
        queue=queue,
        alignment=alignment,
        counters=np.zeros(1, COUNTERS),
    )
    state.counters["tokens"], state.counters["floor"] = first_tokens, np.iinfo(np.int64).max
    return state, np.full(1 << (3 * first_pairs // 2).bit_length(), NONE, np.int32)


def _with_positions(state: State, cells_used: int) -> State:
    most_positions = int(state.pairs["end"][: state.counters[0]["pairs"]].max(initial=0))  # no later pair has more
    _list_positions(state, cells_used)
    return state._replace(born=zeroed((2 * most_positions, 2), np.int32))


def lay_out(lanes: Sequence[WordCounts], symbols: Symbols, most_tokens: int, alignment: Alignment = PLAIN) -> State:
    """The state before any merge. An alignment's `morphemes` come by byte of the one lane's `data`."""
    aligned = len(alignment.morphemes) > 0
    check_weighted_size(max(lane.weighted_size() for lane in lanes) * (2 * ONE_OCCURRENCE if aligned else 1))
    if aligned:
        alignment = alignment._replace(morphemes=np.insert(alignment.morphemes, lanes[0].offsets, 0))
    first = len(symbols.tokens)
    state, index = _empty_state(lanes, _new_tokens(symbols.tokens, most_tokens), first, first, alignment)
    cursor = 0
    for number, lane in enumerate(lanes):
        if len(symbols.ids) > 256:
            lane.check_utf8()
        words = lane.data, lane.offsets, lane.counts
        cursor = _lay_out_text(state, index, (symbols.ids, symbols.space_bytes), number, words, cursor)
    return _with_positions(state, cursor)


def lay_out_encoded(words: EncodedWords, tokens: Sequence[str], most_tokens: int) -> State:
    """The state in which each of an existing model's `tokens` is a symbol. It keeps no count of `lane_tokens`."""
    check_weighted_size(float(np.diff(words.offsets).astype(float) @ words.counts))
    occurs = np.zeros(len(tokens), bool)
    occurs[words.ids] = True
    state, index = _empty_state([words], _new_tokens(tokens, most_tokens), len(tokens), int(occurs.sum()), PLAIN)
    return _with_positions(state, _lay_out_ids(state, index, words.ids, words.offsets, words.counts))
