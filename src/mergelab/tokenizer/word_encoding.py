"""Encoding word counts with any BPE model, as the libraries would: the lowest-ranked merge first, then the leftmost."""

from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.classes import character_at
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.memory import zeroed
from mergelab.tokenizer.models import BPE, NO_PART
from mergelab.tokenizer.spellings import code_points, find_hash, spellings_of
from mergelab.tokenizer.symbols import NONE, symbols_of

# A symbol of the word in hand. `rank` is that of the merge of it and the next, or NONE.
LINK = np.dtype([("token", "i4"), ("previous", "i4"), ("next", "i4"), ("rank", "i4")])
SLOT = np.dtype([("left", "i4"), ("right", "i4"), ("rank", "i4")])


class EncodedWords(NamedTuple):
    """Word `i` is `ids[offsets[i]:offsets[i + 1]]`. NONE stands for a character that the alphabet lacks."""

    ids: np.ndarray  # int32
    offsets: np.ndarray
    counts: np.ndarray


class Workspace(NamedTuple):
    merges: np.ndarray
    slots: np.ndarray  # a hash table of the merges, by their two parts
    links: np.ndarray
    heap: np.ndarray  # rank << 32 | position, for each pair of the word that a merge joins, and some that are gone


@inline
def _slot_of(slots: np.ndarray, left: int, right: int) -> Any:
    """The slot that holds this pair's merge, or else the empty one where it would go."""
    last = np.uint64(len(slots) - 1)
    slot = np.uint64(np.int64(left) << 32 | right) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) & last
    while slots[slot].rank != NONE and (slots[slot].left != left or slots[slot].right != right):
        slot = (slot + np.uint64(1)) & last
    return slots[slot]


@kernel
def _fill_slots(slots: np.ndarray, merges: np.ndarray) -> None:
    for rank in range(len(merges)):
        slot = _slot_of(slots, merges[rank, 0], merges[rank, 1])
        slot.left, slot.right, slot.rank = merges[rank, 0], merges[rank, 1], rank


@inline
def _offer(space: Workspace, size: int, position: int, length: int) -> int:
    """Put the pair at `position` on the heap if a merge joins it. Returns the heap's size."""
    link = space.links[position]
    link.rank = NONE
    if link.next < length:
        link.rank = _slot_of(space.slots, link.token, space.links[link.next].token).rank
    if link.rank == NONE:
        return size
    entry, hole = np.int64(link.rank) << 32 | position, size
    while hole and space.heap[(hole - 1) >> 1] > entry:
        space.heap[hole] = space.heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    space.heap[hole] = entry
    return size + 1


@inline
def _drop_top(heap: np.ndarray, size: int) -> int:
    size -= 1
    entry, hole, child = heap[size], 0, 1
    while child < size:
        child += (child + 1 < size) & (heap[child + 1] < heap[child])
        if entry <= heap[child]:
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = entry
    return size


@inline
def _merge_word(space: Workspace, length: int) -> int:
    """Merge the symbols in `links[:length]`, and return the rank of the last merge, or NONE."""
    links, size, last_rank = space.links, 0, NONE
    for position in range(length):
        links[position].previous, links[position].next = position - 1, position + 1
    for position in range(length):
        size = _offer(space, size, position, length)
    while size:
        rank, position = space.heap[0] >> 32, space.heap[0] & 0xFFFFFFFF
        size = _drop_top(space.heap, size)
        link = links[position]
        if link.rank != rank:
            continue
        absorbed = links[link.next]
        link.token, link.next = space.merges[rank, 2], absorbed.next
        absorbed.rank, last_rank = NONE, rank
        if link.next < length:
            links[link.next].previous = position
        size = _offer(space, size, position, length)
        if position:
            size = _offer(space, size, link.previous, length)
    return last_rank


@inline
def _whole_token(links: np.ndarray, length: int, whole: Any) -> int:
    """The token that the unmerged word spells, or NONE."""
    spellings, hashes, ids = whole
    word_hash = np.uint64(0)
    for position in range(length):
        symbol = links[position].token
        if symbol == NONE:
            return NONE
        word_hash = word_hash * spellings[symbol].scale + spellings[symbol].hash
    found = find_hash(hashes, word_hash)
    return ids[found] if found >= 0 else NONE


@kernel
def _encode(space: Workspace, symbol_ids: np.ndarray, whole: Any, text: Any, out: Any) -> None:
    (data, byte_offsets), (ids, offsets) = text, out
    links, by_byte, written = space.links, len(symbol_ids) == 256, 0
    for word in range(len(byte_offsets) - 1):
        position, length = byte_offsets[word], 0
        while position < byte_offsets[word + 1]:
            code, size = (np.int64(data[position]), 1) if by_byte else character_at(data, position)
            links[length].token = symbol_ids[code]
            position, length = position + size, length + 1
        token = _whole_token(links, length, whole) if len(whole[1]) else NONE
        if token != NONE:
            links[0].token, links[0].next = token, length
        else:
            _merge_word(space, length)
        position = 0
        while position < length:
            ids[written] = links[position].token
            position, written = links[position].next, written + 1
        offsets[word + 1] = written


@kernel
def _find_own_parts(space: Workspace, symbols: np.ndarray, offsets: np.ndarray, parts: np.ndarray) -> None:
    for token in range(len(parts)):
        length = offsets[token + 1] - offsets[token]
        for position in range(length):
            space.links[position].token = symbols[offsets[token] + position]
        rank = _merge_word(space, length)
        if rank != NONE and space.links[0].next == length:
            parts[token, 0], parts[token, 1] = space.merges[rank, 0], space.merges[rank, 1]


def _workspace(model: BPE, offsets: np.ndarray) -> Workspace:
    merges = np.ascontiguousarray(model.merges, np.int32)
    if merges.ndim != 2 or merges.shape[1] != 3 or not ((merges >= 0) & (merges < len(model.tokens))).all():
        raise InputError("each merge must be three ids of the model: the left, the right and the one that it makes.")
    slots = np.full((2 << len(merges).bit_length(), 3), NONE, np.int32).view(SLOT).ravel()
    _fill_slots(slots, merges)
    longest = int(np.diff(offsets).max(initial=0))
    return Workspace(merges, slots, zeroed(longest + 1, LINK), zeroed(2 * longest + 1, np.int64))


def encode_words(model: BPE, counts: WordCounts) -> EncodedWords:
    """Each word's ids. Added tokens are not looked for."""
    if model.alphabet == "characters":
        counts.check_utf8()
    symbols = symbols_of(model.tokens, model.alphabet, counts.pre_tokenizer.marks_spaces)
    spellings = spellings_of(model.tokens if model.ignore_merges else [])
    by_hash = np.argsort(spellings["hash"]).astype(np.int32)
    whole = spellings, spellings["hash"][by_hash], by_hash
    ids, offsets = zeroed(int(counts.offsets[-1]), np.int32), np.zeros(len(counts) + 1, np.int64)
    _encode(_workspace(model, counts.offsets), symbols.ids, whole, (counts.data, counts.offsets), (ids, offsets))
    return EncodedWords(ids[: offsets[-1]], offsets, counts.counts)


def own_parts(model: BPE) -> np.ndarray:
    """By id: the two tokens that are joined last when the merges encode the token's own string.

    They are NO_PART for a symbol, and for a token that no merging reaches.
    """
    codes, offsets = code_points(model.tokens)
    symbol_ids = symbols_of(model.tokens, "characters", marks_spaces=False).ids  # as spelled, whatever the alphabet
    parts = np.full((len(model.tokens), 2), NO_PART, np.int32)
    _find_own_parts(_workspace(model, offsets), symbol_ids[codes], offsets, parts)
    return parts
