"""A perfect hash table from two numbers to two others, whose look-ups come in two halves so that many can be under way.

Whether a pair is there cannot be predicted, so a look-up has no branch: a pair can lie in only one slot. Pairs are
hashed into buckets, and each bucket has a pilot: a number that is chosen to steer its pairs to free slots.
"""

from itertools import count
from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.table import MIX
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import prefetch, signed
from mergelab.kernels.memory import zeroed

# For BPE a slot holds two tokens, and the rank and token of their merge. For Unigram it is an edge of the pieces' trie:
# a node and a character, the piece that they spell or NO_RANK, and the node that they lead to.
PAIR = np.dtype([("key", "u8"), ("rank", "i4"), ("made", "i4")])
FILLED = 1 << 60  # a bit of every key, as a free slot has the key 0
NO_RANK = (1 << 24) - 1
SLOTS_BY_PAIR = 1.4
LAST_PILOT = 0xFFFF
END = -1  # of a bucket's chain
HALF = np.uint64(32)  # as a shift


class Pairs(NamedTuple):
    slots: np.ndarray
    pilots: np.ndarray  # by bucket
    multiplier: Any  # hashes a key


class Buckets(NamedTuple):
    """Each bucket's merges as a chain, while the table is built."""

    sizes: np.ndarray
    firsts: np.ndarray
    following: np.ndarray  # by merge


@inline
def _key(left: int, right: int) -> Any:
    """No slot has the key of a pair with NONE in it."""
    return np.uint64(FILLED | (signed(left) & 0x3FFFFFFF) << 30 | right & 0x3FFFFFFF)


@inline
def _bucket(pairs: Pairs, key: Any) -> Any:
    return (key * pairs.multiplier >> HALF) * np.uint64(len(pairs.pilots)) >> HALF


@inline
def _slot(pairs: Pairs, key: Any) -> Any:
    steered = key * pairs.multiplier ^ pairs.pilots[_bucket(pairs, key)] * MIX[0]
    return (steered * MIX[1] >> HALF) * np.uint64(len(pairs.slots)) >> HALF


@inline
def holds(pairs: Pairs, left: int, right: int) -> bool:
    key = _key(left, right)
    return pairs.slots[_slot(pairs, key)].key == key


@inline
def start_look_up(pairs: Pairs, left: int, right: int) -> tuple[Any, Any]:
    """A pair's key and its slot, which starts on its way from memory."""
    key = _key(left, right)
    slot = _slot(pairs, key)
    prefetch(pairs.slots, slot)
    return key, slot


@inline
def finish_look_up(pairs: Pairs, key: Any, slot: Any) -> tuple[int, int]:
    """A pair's `rank` and `made`, or NO_RANK and 0."""
    found = pairs.slots[slot]
    absent = -signed(found.key ^ key) >> 63  # all ones or all zeros
    return found.rank | absent & NO_RANK, found.made & ~absent


@inline
def _chain(pairs: Pairs, merges: np.ndarray, buckets: Buckets) -> int:
    """Of the merges of one pair, only the last is kept. Returns the size of the largest bucket."""
    largest = 0
    for number in range(len(merges) - 1, -1, -1):
        left, right = merges[number, 0], merges[number, 1]
        bucket = _bucket(pairs, _key(left, right))
        other = buckets.firsts[bucket]
        while other != END and (merges[other, 0] != left or merges[other, 1] != right):
            other = buckets.following[other]
        if other == END:
            buckets.following[number], buckets.firsts[bucket] = buckets.firsts[bucket], number
            buckets.sizes[bucket] += 1
            largest = max(largest, buckets.sizes[bucket])
    return largest


@inline
def _try_pilot(pairs: Pairs, merges: np.ndarray, ranks: np.ndarray, first: int, following: np.ndarray) -> bool:
    """Fill the slots of a bucket's merges, or none of them if one is taken."""
    number = first
    while number != END:
        key = _key(merges[number, 0], merges[number, 1])
        slot = pairs.slots[_slot(pairs, key)]
        if slot.key:
            while first != number:
                pairs.slots[_slot(pairs, _key(merges[first, 0], merges[first, 1]))].key = 0
                first = following[first]
            return False
        slot.key, slot.rank, slot.made = key, ranks[number], merges[number, 2]
        number = following[number]
    return True


@kernel
def _fill(pairs: Pairs, merges: np.ndarray, ranks: np.ndarray, buckets: Buckets) -> bool:
    """The largest buckets go first, while most slots are free. False if no pilot serves for one."""
    for size in range(_chain(pairs, merges, buckets), 0, -1):
        for bucket in range(len(pairs.pilots)):
            if buckets.sizes[bucket] != size:
                continue
            while not _try_pilot(pairs, merges, ranks, buckets.firsts[bucket], buckets.following):
                if pairs.pilots[bucket] == LAST_PILOT:
                    return False
                pairs.pilots[bucket] += 1
    return True


def merge_table(merges: np.ndarray, ranks: np.ndarray | None = None) -> Pairs:
    """The table of rows that are each a pair and what it makes. By default they rank in their order."""
    ranks = np.arange(len(merges)) if ranks is None else ranks
    slots, size = int(SLOTS_BY_PAIR * len(merges)) + 16, len(merges) + 1
    for attempt in count():  # the first all but surely succeeds
        multiplier = np.uint64(pow(int(MIX[0]), attempt + 1, 1 << 64))
        pairs = Pairs(zeroed(slots, PAIR), np.zeros(size, np.uint16), multiplier)
        buckets = Buckets(np.zeros(size, np.int32), np.full(size, END, np.int32), np.empty(len(merges), np.int32))
        if _fill(pairs, merges, ranks, buckets):
            break
    return pairs
