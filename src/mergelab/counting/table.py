"""A hash table from byte strings to counts, filled by a kernel without making a Python object for any key."""

from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.pretokens import PADDING
from mergelab.errors import InputError
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import load_eight, prefetch
from mergelab.kernels.memory import zeroed
from mergelab.limits import MAX_TYPES

# Half a cache line. `head` and `neck` are the key's first 16 bytes, so most look-ups never touch `keys`.
ENTRY = np.dtype([("head", "u8"), ("neck", "u8"), ("count", "i8"), ("length", "i4"), ("number", "i4")])
MOST_LOAD = 0.8  # common keys come first, and so lie at their home slot
BATCH = 64  # keys whose entries are fetched from memory together
MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
FIRST_BYTES = np.array([(1 << 8 * min(max(length - 8, 0), 8)) - 1 for length in range(25)], np.uint64)


class Arrays(NamedTuple):
    """Key number `i` is `keys[offsets[i]:offsets[i + 1]]`, and its entry is `entries[slots[i]]`."""

    entries: np.ndarray  # open addressing, a power of two long and never over MOST_LOAD full; free where length is 0
    keys: np.ndarray
    offsets: np.ndarray
    slots: np.ndarray
    batch: np.ndarray  # scratch: head, neck and slot of the keys in hand


@inline
def _summarise(text: np.ndarray, start: int, length: int, shift: Any) -> tuple[Any, Any, Any]:
    """A key's head, neck and home slot."""
    short = min(length, 16)
    head = load_eight(text, start) & FIRST_BYTES[np.uint64(short + 8)]
    neck = load_eight(text, start + 8) & FIRST_BYTES[np.uint64(short)]
    mixed = head * MIX[0] ^ (neck + np.uint64(length)) * MIX[1]
    for position in range(16, length, 8):
        mixed = (mixed ^ mixed >> np.uint64(29) ^ load_eight(text, start + min(position, length - 8))) * MIX[0]
    return head, neck, (mixed ^ mixed >> np.uint64(32)) * MIX[1] >> shift


@inline
def _same_tail(text: np.ndarray, start: int, keys: np.ndarray, key_start: int, length: int) -> bool:
    difference = np.uint64(0)
    for position in range(16, length, 8):
        inside = min(position, length - 8)
        difference |= load_eight(text, start + inside) ^ load_eight(keys, key_start + inside)
    return difference == 0


@kernel
def _add(
    table: Arrays, size: int, shift: Any, text: np.ndarray, cuts: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Add spans until the table is full. Returns how many were added and the new size. No `counts` means 1 each."""
    entries, keys, offsets, slots, batch = table
    spans, last_slot = len(cuts) - 1, np.uint64(len(entries) - 1)
    for first in range(0, spans, BATCH):
        in_hand = min(BATCH, spans - first)
        room = len(keys) - offsets[size] - len(PADDING)
        if size + in_hand > len(slots) or cuts[first + in_hand] - cuts[first] > room:
            return first, size
        for i in range(in_hand):
            start = cuts[first + i]
            batch[i, 0], batch[i, 1], batch[i, 2] = _summarise(text, start, cuts[first + i + 1] - start, shift)
            prefetch(entries, batch[i, 2])
        for i in range(in_hand):
            start = cuts[first + i]
            length = cuts[first + i + 1] - start
            head, neck, slot = batch[i, 0], batch[i, 1], batch[i, 2]
            while True:
                entry = entries[slot]
                if (entry.head == head) & (entry.neck == neck) & (entry.length == length):
                    if length <= 16 or _same_tail(text, start, keys, offsets[entry.number], length):
                        break
                elif entry.length == 0:
                    entry.head, entry.neck, entry.length, entry.number = head, neck, length, size
                    key_start = offsets[size]
                    for position in range(length):
                        keys[np.uint64(key_start + position)] = text[np.uint64(start + position)]
                    slots[size], offsets[size + 1] = slot, key_start + length
                    size += 1
                    break
                slot = (slot + np.uint64(1)) & last_slot
            entry.count += counts[first + i] if len(counts) else 1
    return spans, size


@kernel
def _gather_counts(entries: np.ndarray, slots: np.ndarray, counts: np.ndarray) -> None:
    for number in range(len(counts)):
        counts[number] = entries[np.uint64(slots[number])].count


def _allocate(types: int, key_bytes: int) -> Arrays:
    entries = 1 << max(int(types / MOST_LOAD), 1023).bit_length()
    room = int(entries * MOST_LOAD)
    keys = zeroed(max(key_bytes, 16 * entries), np.uint8)
    offsets, slots = zeroed(room + 1, np.int64), zeroed(room, np.int32)
    return Arrays(zeroed(entries, ENTRY), keys, offsets, slots, np.empty((BATCH, 3), np.uint64))


class CountTable:
    """Counts of byte strings, which are kept in the order that they were first seen."""

    def __init__(self, types: int = 0, key_bytes: int = 0) -> None:
        self.arrays = _allocate(types + BATCH, key_bytes)
        self.size = 0

    @property
    def key_bytes(self) -> int:
        return int(self.arrays.offsets[self.size])

    def add(self, text: np.ndarray, cuts: np.ndarray, counts: np.ndarray | None = None) -> None:
        """Count the spans `text[cuts[i]:cuts[i + 1]]`, which are not empty, of padded text."""
        counts = np.empty(0, np.int64) if counts is None else counts
        while True:
            shift = np.uint64(65 - len(self.arrays.entries).bit_length())
            added, self.size = _add(self.arrays, self.size, shift, text, cuts, counts)
            if added == len(cuts) - 1:
                return
            cuts, counts = cuts[added:], counts[added:]
            self._grow(int(cuts[: BATCH + 1][-1] - cuts[0]))

    def _grow(self, incoming_bytes: int) -> None:
        if self.size > MAX_TYPES:
            raise InputError(f"the text has over {MAX_TYPES:,} distinct pre-tokens. Train on a sample of it.")
        self.add(*self.take(self.size + BATCH, 2 * (self.key_bytes + incoming_bytes + len(PADDING))))

    def take(self, types: int = 0, key_bytes: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The padded keys, their offsets and their counts. The table is left empty, with room for `types` keys."""
        (entries, keys, offsets, slots, _), size = self.arrays, self.size
        self.arrays, self.size = _allocate(types, key_bytes), 0
        counts = zeroed(size, np.int64)
        _gather_counts(entries, slots, counts)
        return keys[: offsets[size] + len(PADDING)], offsets[: size + 1], counts
