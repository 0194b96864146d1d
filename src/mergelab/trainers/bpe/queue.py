"""Finding the heaviest pair of a lane.

Most pairs are far too light to matter, so the heaps hold only those above a floor, which drops when they run dry.
A pair that loses weight keeps its entry until that reaches the top.
"""

import numpy as np

from mergelab.kernels.calling import inline
from mergelab.trainers.bpe.state import NONE, State

FLOOR_STEP = 2


@inline
def _beats(weight: int, rank: int, other_weight: int, other_rank: int) -> bool:
    return (weight > other_weight) | ((weight == other_weight) & (rank < other_rank))


@inline
def _move(heap: np.ndarray, source: int, target: int) -> None:
    heap[target, 0], heap[target, 1], heap[target, 2] = heap[source, 0], heap[source, 1], heap[source, 2]


@inline
def _rise(heap: np.ndarray, hole: int, weight: int, rank: int, pair: int) -> None:
    while hole:
        parent = (hole - 1) >> 1
        if not _beats(weight, rank, heap[parent, 0], heap[parent, 1]):
            break
        _move(heap, parent, hole)
        hole = parent
    heap[hole, 0], heap[hole, 1], heap[hole, 2] = weight, rank, pair


@inline
def _replace_top(heap: np.ndarray, size: int, weight: int, rank: int, pair: int) -> None:
    """Move the hole to the bottom and let the entry rise from there, which suits an entry that will end low."""
    hole, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += _beats(heap[child + 1, 0], heap[child + 1, 1], heap[child, 0], heap[child, 1])
        _move(heap, child, hole)
        hole, child = child, 2 * child + 1
    _rise(heap, hole, weight, rank, pair)


@inline
def enqueue(state: State, pair: int) -> None:
    queue, weight, counters = state.queue, state.weights[pair], state.counters[0]
    queue.queued[pair] = 0
    if weight < counters.floor:
        return
    record = state.pairs[pair]
    if not queue.is_open[record.lane]:
        return
    size = queue.sizes[record.lane]
    if size == queue.heaps.shape[1]:
        counters.overflowed = True
        return
    _rise(queue.heaps[record.lane], size, weight, np.int64(record.left) << 32 | record.right, pair)
    queue.sizes[record.lane] = size + 1
    queue.queued[pair] = weight


@inline
def refill(state: State) -> None:
    for lane in range(len(state.queue.sizes)):
        state.queue.sizes[lane] = 0
    state.counters[0].overflowed = False
    for pair in range(state.counters[0].pairs):
        enqueue(state, pair)


@inline
def heaviest(state: State, lane: int) -> int:
    """The lane's heaviest pair, or NONE if none reaches the floor."""
    queue, heap = state.queue, state.queue.heaps[lane]
    while queue.sizes[lane]:
        size, listed, pair = queue.sizes[lane], heap[0, 0], heap[0, 2]
        weight, rank = state.weights[pair], heap[0, 1]
        is_live = listed == queue.queued[pair]
        if is_live and weight == listed:
            return pair
        if is_live and weight >= state.counters[0].floor:
            queue.queued[pair] = weight
        else:
            if is_live:
                queue.queued[pair] = 0
            size -= 1
            queue.sizes[lane] = size
            weight, rank, pair = heap[size, 0], heap[size, 1], heap[size, 2]
        _replace_top(heap, size, weight, rank, pair)
    return NONE
