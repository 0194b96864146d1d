"""A hash table from two numbers to two others, whose look-ups come in two halves so that many can be under way."""

from typing import Any, NamedTuple

import numpy as np

from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import prefetch, signed
from mergelab.kernels.memory import zeroed

# For BPE a slot holds two tokens, and the rank and token of their merge. For Unigram it is an edge of the pieces' trie:
# a node and a character, the piece that they spell or NO_RANK, and the node that they lead to.
PAIR = np.dtype([("key", "i8"), ("rank", "i4"), ("made", "i4")])
FILLED, PASSED = 1 << 60, 1 << 61  # bits of a key. A slot is PASSED if a pair that hashes to it lies further on
NO_RANK = (1 << 24) - 1


class Pairs(NamedTuple):
    """Most pairs that are looked up are absent. The filter is small enough to say so from the cache."""

    slots: np.ndarray  # the first stays free, and stands for all that the filter rules out
    filter: np.ndarray  # eight bits for each home slot


@inline
def _hashed(pairs: Pairs, left: int, right: int) -> tuple[Any, Any, Any]:
    """A pair's key, its home slot and its bit in the filter. No slot has the key of a pair with NONE in it."""
    key = np.uint64(FILLED | (signed(left) & 0x3FFFFFFF) << 30 | right & 0x3FFFFFFF)
    mixed = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return key, mixed * np.uint64(len(pairs.filter)) >> np.uint64(32), mixed & np.uint64(7)


@inline
def may_hold(pairs: Pairs, left: int, right: int) -> int:
    """1 for every pair in the table, and for about one in 25 of the others."""
    _, home, bit = _hashed(pairs, left, right)
    return signed(pairs.filter[home] >> bit & np.uint64(1))


@inline
def start_look_up(pairs: Pairs, left: int, right: int) -> tuple[Any, Any]:
    """A pair's key, and the first slot to try, which starts on its way from memory."""
    key, home, bit = _hashed(pairs, left, right)
    slot = (home + np.uint64(1)) * np.uint64(pairs.filter[home] >> bit & np.uint64(1))
    prefetch(pairs.slots, slot)
    return key, slot


@inline
def finish_look_up(pairs: Pairs, key: Any, slot: Any) -> tuple[int, int]:
    """A pair's `rank` and `made`, or NO_RANK and 0. Whether it is there cannot be predicted, so no branch asks."""
    passed_key = signed(key) | PASSED
    while pairs.slots[slot].key & PASSED and pairs.slots[slot].key != passed_key:
        slot += np.uint64(1)
    found = pairs.slots[slot]
    absent = -((found.key | PASSED) ^ passed_key) >> 63  # all ones or all zeros
    return found.rank | absent & NO_RANK, found.made & ~absent


@inline
def claim(pairs: Pairs, left: int, right: int) -> Any:
    """The slot of a pair. If it is new, its `rank` is NO_RANK and its `made` is 0."""
    unsigned_key, home, bit = _hashed(pairs, left, right)
    pairs.filter[home] |= np.uint64(1) << bit
    key, slot = signed(unsigned_key), signed(home) + 1
    while pairs.slots[slot].key and pairs.slots[slot].key | PASSED != key | PASSED:
        pairs.slots[slot].key |= PASSED
        slot += 1
    if not pairs.slots[slot].key:
        pairs.slots[slot].key, pairs.slots[slot].rank = key, NO_RANK
    return pairs.slots[slot]


@kernel
def _add_merges(pairs: Pairs, merges: np.ndarray, ranks: np.ndarray) -> None:
    for number in range(len(merges)):
        slot = claim(pairs, merges[number, 0], merges[number, 1])
        slot.rank, slot.made = ranks[number], merges[number, 2]


def room_for_pairs(homes: int, most: int) -> Pairs:
    """Probes run on past the last home slot, and never round to the first."""
    return Pairs(zeroed(homes + most + 2, PAIR), np.zeros(homes, np.uint8))


def merge_table(merges: np.ndarray, ranks: np.ndarray | None = None) -> Pairs:
    """The hash table of some merges. By default they rank in their order."""
    pairs = room_for_pairs(3 * len(merges) + 1, len(merges))
    _add_merges(pairs, merges, np.arange(len(merges)) if ranks is None else ranks)
    return pairs
