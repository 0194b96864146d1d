"""A hash table from byte strings to counts, filled by a kernel without making a Python object for any key."""

from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.checks import check_type_count
from mergelab.counting.pretokens import PADDING
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import load_eight, prefetch, signed, store_eight
from mergelab.kernels.memory import zeroed

# Half a cache line. `head` and `neck` are the key's first 16 bytes, so most look-ups never touch `keys`.
ENTRY = np.dtype([("head", "u8"), ("neck", "u8"), ("count", "i8"), ("length", "i4"), ("number", "i4")])
MOST_LOAD = 0.8  # common keys come first, and so lie at their home slot
SMALL_TABLE = 50_000  # keys. A smaller table grows in longer strides
BATCH = 64  # keys whose entries are fetched from memory together
MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
FIRST_BYTES = np.array([(1 << 8 * min(max(length - 8, 0), 8)) - 1 for length in range(25)], np.uint64)


class TableArrays(NamedTuple):
    """Key number `i` is `keys[offsets[i]:offsets[i + 1]]`, and its entry is `entries[slots[i]]`."""

    entries: np.ndarray  # open addressing, a power of two long and never over MOST_LOAD full; free where length is 0
    keys: np.ndarray
    offsets: np.ndarray
    slots: np.ndarray
    batch: np.ndarray  # scratch: head, neck and slot of the keys in hand
    shift: Any  # makes a slot of a hash


class Spans(NamedTuple):
    """The keys `text[starts[i]:ends[i]]` of padded text. None is empty."""

    text: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    counts: np.ndarray = np.empty(0, np.int64)  # none stands for 1 each
    numbers: np.ndarray = np.empty(0, np.int32)  # unless empty, it is given each key's number in the table

    def after(self, done: int) -> "Spans":
        return Spans(self.text, *(array[done:] for array in self[1:]))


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


@inline
def find_key(table: TableArrays, text: np.ndarray, start: int, length: int) -> int:
    """The number of a key, or -1."""
    head, neck, slot = _summarise(text, start, length, table.shift)
    while table.entries[slot].length:
        entry = table.entries[slot]
        is_match = (entry.head == head) & (entry.neck == neck) & (entry.length == length)
        if is_match and _same_tail(text, start, table.keys, table.offsets[entry.number], length):
            return signed(entry.number)
        slot = (slot + np.uint64(1)) & np.uint64(len(table.entries) - 1)
    return -1


@kernel
def _add(table: TableArrays, size: int, spans: Spans) -> tuple[int, int]:
    """Add spans until the table is full. Returns how many were added, and the new size."""
    entries, keys, offsets, slots, batch, shift = table
    text, starts, ends, counts, numbers = spans
    last_slot = np.uint64(len(entries) - 1)
    for first in range(0, len(starts), BATCH):
        in_hand = min(BATCH, len(starts) - first)
        room = len(keys) - offsets[size] - len(PADDING)
        for i in range(in_hand):
            span = np.uint64(first + i)
            length = ends[span] - starts[span]
            room -= length
            batch[i, 0], batch[i, 1], batch[i, 2] = _summarise(text, starts[span], length, shift)
            prefetch(entries, batch[i, 2])
        if size + in_hand > len(slots) or room < 0:
            return first, size
        for i in range(in_hand):
            span = np.uint64(first + i)
            start, length = starts[span], ends[span] - starts[span]
            head, neck, slot = batch[i, 0], batch[i, 1], batch[i, 2]
            while True:
                entry = entries[slot]
                if (entry.head == head) & (entry.neck == neck) & (entry.length == length):
                    if length <= 16 or _same_tail(text, start, keys, offsets[entry.number], length):
                        break
                elif entry.length == 0:
                    entry.head, entry.neck, entry.length, entry.number = head, neck, length, size
                    key_start = offsets[size]
                    store_eight(keys, key_start, head)
                    store_eight(keys, key_start + 8, neck)
                    for position in range(16, length, 8):
                        store_eight(keys, key_start + position, load_eight(text, start + position))
                    slots[size], offsets[size + 1] = slot, key_start + length
                    size += 1
                    break
                slot = (slot + np.uint64(1)) & last_slot
            entry.count += counts[span] if len(counts) else 1
            if len(numbers):
                numbers[span] = entry.number
    return len(starts), size


@kernel
def _remove_all(entries: np.ndarray, slots: np.ndarray, counts: np.ndarray) -> None:
    """Move the count of each key to `counts`, and free its entry."""
    for number in range(len(counts)):
        prefetch(entries, slots[min(number + BATCH // 4, len(counts) - 1)])
        entry = entries[np.uint64(slots[number])]
        counts[number] = entry.count
        entry.count, entry.length = 0, 0


def _allocate(types: int, key_bytes: int) -> TableArrays:
    entries = 1 << max(int(types / MOST_LOAD), 1023).bit_length()
    room = int(entries * MOST_LOAD)
    keys = zeroed(max(key_bytes, 64 * entries), np.uint8)  # what is never written takes no memory
    offsets, slots = zeroed(room + 1, np.int64), zeroed(room, np.int32)
    batch, shift = np.empty((BATCH, 3), np.uint64), np.uint64(65 - entries.bit_length())
    return TableArrays(zeroed(entries, ENTRY), keys, offsets, slots, batch, shift)


class CountTable:
    """Counts of byte strings, which are kept in the order that they were first seen."""

    def __init__(self, types: int = 0, key_bytes: int = 0) -> None:
        self.arrays = _allocate(types + BATCH, key_bytes)
        self.size = 0

    @property
    def key_bytes(self) -> int:
        return int(self.arrays.offsets[self.size])

    def add(
        self, text: np.ndarray, cuts: np.ndarray, counts: np.ndarray | None = None, numbers: np.ndarray | None = None
    ) -> None:
        """Count the keys `text[cuts[i]:cuts[i + 1]]`. See `Spans` for the rest."""
        given = {name: array for name, array in (("counts", counts), ("numbers", numbers)) if array is not None}
        self.add_spans(Spans(text, cuts[:-1], cuts[1:], **given))

    def add_spans(self, spans: Spans) -> None:
        while True:
            added, self.size = _add(self.arrays, self.size, spans)
            if added == len(spans.starts):
                return
            spans = spans.after(added)
            self._grow(int((spans.ends[:BATCH] - spans.starts[:BATCH]).sum()))

    def reserve(self, types: int) -> None:
        """Make room for this many keys in one step, which is quicker than growing."""
        if len(self.arrays.slots) < types:
            self.add(*self.take(types))

    def _grow(self, incoming_bytes: int) -> None:
        check_type_count(self.size)
        factor = 4 if self.size < SMALL_TABLE else 1  # room is rounded up to a power of two, so it doubles at least
        self.add(*self.take(factor * self.size + BATCH, 2 * (self.key_bytes + incoming_bytes + len(PADDING))))

    def drain(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Empty the table, but keep its memory. Returns what `take` does, which holds until more is added."""
        entries, keys, offsets, slots, *_ = self.arrays
        counts = zeroed(self.size, np.int64)
        _remove_all(entries, slots, counts)
        self.size = 0
        return keys[: offsets[len(counts)] + len(PADDING)], offsets[: len(counts) + 1], counts

    def take(self, types: int = 0, key_bytes: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The padded keys, their offsets and their counts. The table is left empty, with room for `types` keys."""
        contents = self.drain()
        self.arrays = _allocate(types, key_bytes)
        return contents
