"""Encoding text by copying the ids of words that have been seen before.

Text is cut into chunks as counting cuts it, at spaces and punctuation where that is safe. A hash table holds each
chunk's ids, so the pattern and the model run only on a new chunk. One that is too long to repeat is split into its
pre-tokens, and the table holds those.

A `superword` clause is cut at its spaces too. The table then holds the ids of the first stage, with a barrier wherever
a clause starts or ends. The later merges run over the tokens between barriers.

Ids are handled as bytes, two or four for each, so that one kernel serves every size of vocabulary.
"""

from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.checks import check_pretoken_lengths
from mergelab.counting.cutting import SafeCuts, cut_document, is_safe_between
from mergelab.counting.matching.program import Program
from mergelab.counting.pretokens import BLANK, PADDING, copy_with_marked_spaces
from mergelab.counting.scanner import FIRST_WAYS, MOST_WAYS, STACK_FULL, WAY, backtracks_too_much, scan_documents
from mergelab.counting.table import FIRST_BYTES, MIX
from mergelab.kernels.calling import bound, inline, kernel
from mergelab.kernels.instructions import load_eight, prefetch, store_eight
from mergelab.kernels.memory import sparse, zeroed
from mergelab.limits import MAX_PRETOKEN_BYTES
from mergelab.tokenizer.word_encoding import Pairs, WordModel, Workspace, encode_word, merge_symbols, workspace_for

# Half a cache line, which for most chunks is all that is read. `head` and `neck` hold up to 15 bytes of text, and in
# their last byte its length. `low` and `high` hold up to 15 bytes of ids, and their length likewise. Whatever does not
# fit is SPILLED: `low` and `high` are then the place and length of the ids in `spill`, and the text follows them there.
ENTRY = np.dtype([("head", "u8"), ("neck", "u8"), ("low", "u8"), ("high", "u8")])
MOST_INSIDE = 15
LAST_BYTE = np.uint64(56)  # as a shift
SPILLED = np.uint64(0x80) << LAST_BYTE
AS_CHUNK, AS_PRETOKEN = np.uint64(0), np.uint64(0x40) << LAST_BYTE  # the same text may have other ids as the other
LONGEST_KEY = 128  # bytes. Longer text seldom repeats
BATCH = 128  # chunks whose entries are fetched from memory together
FIRST_ENTRIES, MOST_ENTRIES = 1 << 13, 1 << 22
SPILL_BYTES_BY_ENTRY = 24
BLOCK_BYTES_BY_ENTRY = 8  # a table starts large enough for the words of a block
SHORT_BYTES = 1 << 12
DOCUMENTS, KEYS, SPILL_BYTES, FAULT_AT = range(4)  # the places in `Table.state`
TOO_LONG = -4  # beside the scanner's faults
LETTER = ord("a")


class Steps(NamedTuple):
    """A tokenizer as the kernel takes it."""

    marks_spaces: int
    always_adds_space: int  # even before a space
    chunk_cuts: SafeCuts
    program: Program
    model: WordModel  # for clauses, that of the first stage
    has_clauses: int
    clause_merges: Pairs  # the later ones
    id_bytes: int


class Table(NamedTuple):
    entries: np.ndarray  # open addressing, a power of two long; free where `neck` is 0
    shift: Any  # makes a slot of a hash
    spill: np.ndarray
    state: np.ndarray


class Buffers(NamedTuple):
    """Room for one block. What is never written takes no memory."""

    text: np.ndarray
    offsets: np.ndarray
    marked_text: np.ndarray
    marked_offsets: np.ndarray
    chunk_cuts: np.ndarray
    batch: np.ndarray  # the head, neck and home slot of the chunks in hand
    chunk: np.ndarray  # a copy of a new chunk, with what the pattern must see around it
    chunk_offsets: np.ndarray
    pretoken_cuts: np.ndarray
    unused: np.ndarray  # the scanner's document numbers
    stack: np.ndarray
    space: Workspace
    first_stage: np.ndarray
    ids: np.ndarray
    ends: np.ndarray  # of each document: first among the chunks, and then in bytes of `ids`


@inline
def _copy(source: np.ndarray, start: int, target: np.ndarray, place: int, size: int) -> None:
    """It may read and write 16 bytes too many."""
    store_eight(target, place, load_eight(source, start))
    store_eight(target, place + 8, load_eight(source, start + 8))
    for done in range(16, size, 8):
        store_eight(target, place + done, load_eight(source, start + done))


@inline
def _key(text: np.ndarray, start: int, length: int, role: Any) -> tuple[Any, Any]:
    """The head and neck of some text. Those of a long one are its hash and its length."""
    if length <= MOST_INSIDE:
        head = load_eight(text, start) & FIRST_BYTES[np.uint64(length + 8)]
        neck = load_eight(text, start + 8) & FIRST_BYTES[np.uint64(length)]
        return head, neck | np.uint64(length) << LAST_BYTE | role
    head = load_eight(text, start + length - 8)
    for done in range(0, min(length, LONGEST_KEY) - 8, 8):
        head = (head ^ head >> np.uint64(29)) * MIX[0] ^ load_eight(text, start + done)
    return head, np.uint64(length) | SPILLED | role


@inline
def _home(table: Table, head: Any, neck: Any) -> Any:
    mixed = head * MIX[0] ^ neck
    return (mixed ^ mixed >> np.uint64(32)) * MIX[1] >> table.shift


@inline
def _has_text(table: Table, entry: Any, text: np.ndarray, start: int, length: int) -> bool:
    place = np.int64(entry.low + (entry.high ^ SPILLED))
    difference = load_eight(text, start + length - 8) ^ load_eight(table.spill, place + length - 8)
    for done in range(0, length - 8, 8):
        difference |= load_eight(text, start + done) ^ load_eight(table.spill, place + done)
    return difference == 0


@inline
def _find(table: Table, head: Any, neck: Any, text: np.ndarray, start: int, length: int) -> Any:
    """The entry of some text, or else the free one where it would go."""
    slot = _home(table, head, neck)
    while True:
        entry = table.entries[slot]
        is_match = (entry.head == head) & (entry.neck == neck)
        if not entry.neck or (is_match and (length <= MOST_INSIDE or _has_text(table, entry, text, start, length))):
            return entry
        slot = (slot + np.uint64(1)) & np.uint64(len(table.entries) - 1)


@inline
def _recall(table: Table, entry: Any, out: np.ndarray, written: int) -> int:
    if entry.high & SPILLED:
        size = np.int64(entry.high ^ SPILLED)
        _copy(table.spill, np.int64(entry.low), out, written, size)
        return written + size
    store_eight(out, written, entry.low)
    store_eight(out, written + 8, entry.high)
    return written + np.int64(entry.high >> LAST_BYTE)


@inline
def _remember(table: Table, entry: Any, head: Any, neck: Any, key: Any, ids: Any) -> None:
    """Fill a free entry, if there is room. `key` and `ids` are each an array, a start and a length."""
    (text, start, length), (out, first, size), state = key, ids, table.state
    place = state[SPILL_BYTES]
    if length > LONGEST_KEY or 4 * state[KEYS] > 3 * len(table.entries) or place + size + 256 > len(table.spill):
        return
    entry.head, entry.neck = head, neck
    state[KEYS] += 1
    if length <= MOST_INSIDE and size <= MOST_INSIDE:
        entry.low = load_eight(out, first)
        entry.high = load_eight(out, first + 8) & FIRST_BYTES[MOST_INSIDE] | np.uint64(size) << LAST_BYTE
        return
    entry.low, entry.high = place, np.uint64(size) | SPILLED
    _copy(out, first, table.spill, place, size)
    _copy(text, start, table.spill, place + size, length)
    state[SPILL_BYTES] += size + length


@inline
def _write_tokens(steps: Steps, links: np.ndarray, last: int, out: np.ndarray, written: int) -> int:
    position = 1
    while position <= last:
        link = links[np.uint64(position)]
        store_eight(out, written, np.uint64(link.token))
        position, written = link.next, written + steps.id_bytes
    return written


@inline
def _barrier(steps: Steps) -> Any:
    """The highest id that fits, which no token has."""
    return FIRST_BYTES[np.uint64(steps.id_bytes + 8)]


@inline
def _split_chunk(steps: Steps, buffers: Buffers, text: np.ndarray, start: int, length: int) -> tuple[int, int]:
    """Scan a copy of a chunk, which starts at 1. Returns the number of pre-tokens, and 0 or the scanner's fault.

    Words stand around a part of a clause, and show whether the clause can go on through its ends.
    """
    chunk, offsets, end = buffers.chunk, buffers.chunk_offsets, 1 + length
    _copy(text, start, chunk, 1, length)
    offsets[0], offsets[1] = 1, end
    if steps.has_clauses:
        chunk[0], chunk[end], chunk[end + 1] = LETTER, BLANK, LETTER
        offsets[0], offsets[1] = 0, end + 2 if is_safe_between(steps.chunk_cuts, chunk, end) else end
    return scan_documents(steps.program, chunk, offsets, buffers.stack, buffers.pretoken_cuts, buffers.unused)


@inline
def _encode_chunk(steps: Steps, table: Table, buffers: Buffers, key: Any, out: np.ndarray, written: int) -> int:
    """Write the ids of a new chunk. Returns where they end, or a fault."""
    text, chunk_start, chunk_length = key
    count, fault = _split_chunk(steps, buffers, text, chunk_start, chunk_length)
    chunk, cuts = buffers.chunk, buffers.pretoken_cuts
    if fault:
        table.state[FAULT_AT] = count
        return fault
    for number in range(count):
        start, end = max(cuts[number], 1), min(cuts[number + 1], 1 + chunk_length)
        length, first = end - start, written
        if length > MAX_PRETOKEN_BYTES:
            table.state[FAULT_AT] = number
            return TOO_LONG
        if length > 0:
            head, neck, entry = np.uint64(0), np.uint64(0), table.entries[0]
            is_kept = length <= LONGEST_KEY < chunk_length
            if is_kept:
                head, neck = _key(chunk, start, length, AS_PRETOKEN)
                entry = _find(table, head, neck, chunk, start, length)
            if is_kept and entry.neck:
                written = _recall(table, entry, out, written)
            else:
                last = encode_word(steps.model, buffers.space, chunk, start, end)
                written = _write_tokens(steps, buffers.space.links, last, out, written)
                if is_kept:
                    _remember(table, entry, head, neck, (chunk, start, length), (out, first, written - first))
        if steps.has_clauses and cuts[number + 1] == end:
            store_eight(out, written, _barrier(steps))
            written += steps.id_bytes
    return written


@inline
def _take_batch(table: Table, text: np.ndarray, cuts: np.ndarray, batch: np.ndarray, first: int, stop: int) -> None:
    """Work out the keys of some chunks, and start fetching their entries."""
    start, long_keys = cuts[first], np.uint64(0)
    for chunk in range(first, stop):
        end, row = cuts[np.uint64(chunk + 1)], np.uint64(3 * (chunk - first))
        head, neck = _key(text, start, end - start, AS_CHUNK)
        slot = _home(table, head, neck)
        batch[row], batch[row + np.uint64(1)], batch[row + np.uint64(2)] = head, neck, slot
        prefetch(table.entries, slot)
        start = end
        long_keys += neck >> np.uint64(63)
    if long_keys > BATCH // 8:  # as in most scripts but Latin
        for row in range(0, 3 * (stop - first), 3):
            entry = table.entries[batch[np.uint64(row + 2)]]
            prefetch(table.spill, entry.low * (entry.high >> np.uint64(63)))


@inline
def _copy_known(table: Table, batch: np.ndarray, row: int, stop: int, out: np.ndarray, written: int) -> tuple[int, int]:
    """The inner loop. It stops at the first chunk whose ids are not inside the entry at its home slot."""
    while row < stop:
        place = np.uint64(3 * row)
        entry = table.entries[batch[place + np.uint64(2)]]
        high = entry.high
        if (entry.head ^ batch[place]) | (entry.neck ^ batch[place + np.uint64(1)]) | (high & SPILLED):
            break
        store_eight(out, written, entry.low)
        store_eight(out, written + 8, high)
        row, written = row + 1, written + np.int64(high >> LAST_BYTE)
    return row, written


@inline
def _encode_chunks(steps: Steps, table: Table, buffers: Buffers, text: np.ndarray, count: int, out: np.ndarray) -> int:
    """Returns the bytes of ids that were written, or a fault."""
    cuts, batch, ends = buffers.chunk_cuts, buffers.batch, buffers.ends
    chunk = first = stop = written = 0  # the batch holds the chunks from `first` to `stop`
    for document in range(table.state[DOCUMENTS]):
        while chunk < ends[document]:
            if chunk == stop:
                first, stop = chunk, min(chunk + BATCH, count)
                _take_batch(table, text, cuts, batch, first, stop)
            last = min(stop, ends[document])
            row, written = _copy_known(table, batch, chunk - first, last - first, out, written)
            chunk = first + row
            if chunk == last:
                continue
            start, length = cuts[chunk], cuts[chunk + 1] - cuts[chunk]
            head, neck, before = batch[3 * row], batch[3 * row + 1], written
            entry = _find(table, head, neck, text, start, length)
            if entry.neck:
                written = _recall(table, entry, out, written)
            else:
                written = _encode_chunk(steps, table, buffers, (text, start, length), out, written)
                if written < 0:
                    return written
                _remember(table, entry, head, neck, (text, start, length), (out, before, written - before))
            chunk += 1
        ends[document] = written
    return written


@inline
def _merge_clauses(steps: Steps, buffers: Buffers, documents: int) -> int:
    links, barrier = buffers.space.links, _barrier(steps)
    position = written = 0
    for document in range(documents):
        end = buffers.ends[document]
        while position < end:
            length = 0
            while position < end:
                token = load_eight(buffers.first_stage, position) & barrier
                position += steps.id_bytes
                if token == barrier:
                    break
                length += 1
                links[np.uint64(length)].token = token
            links[1].next = 2
            if length > 1:
                merge_symbols(steps.clause_merges, buffers.space, length)
            written = _write_tokens(steps, links, length, buffers.ids, written)
        buffers.ends[document] = written
    return written


@kernel
def _encode(steps: Steps, table: Table, buffers: Buffers) -> int:
    """Encode the documents in `buffers`. Returns the bytes of ids that were written, or a fault."""
    documents = table.state[DOCUMENTS]
    text, offsets = buffers.text, buffers.offsets[: documents + 1]
    if steps.marks_spaces:
        copy_with_marked_spaces(text, offsets, buffers.marked_text, buffers.marked_offsets, steps.always_adds_space)
        text, offsets = buffers.marked_text, buffers.marked_offsets
    count = 0
    for document in range(documents):
        start, end = offsets[document], offsets[document + 1]
        count = cut_document(steps.chunk_cuts, text, start, end, buffers.chunk_cuts, count)
        buffers.ends[document] = count
    buffers.chunk_cuts[count] = offsets[documents]
    has_clauses = steps.has_clauses != 0
    written = _encode_chunks(steps, table, buffers, text, count, buffers.first_stage if has_clauses else buffers.ids)
    return _merge_clauses(steps, buffers, documents) if has_clauses and written >= 0 else written


@kernel
def _move_entries(old: np.ndarray, table: Table) -> None:
    for source in old:
        slot = _home(table, source.head, source.neck)
        while source.neck and table.entries[slot].neck:
            slot = (slot + np.uint64(1)) & np.uint64(len(table.entries) - 1)
        if source.neck:
            table.entries[slot] = source


def _empty_table(entries: int) -> Table:
    shift, spill = np.uint64(65 - entries.bit_length()), zeroed(SPILL_BYTES_BY_ENTRY * entries, np.uint8)
    return Table(zeroed(entries, ENTRY), shift, spill, np.zeros(4, np.int64))


def _buffers_for(text_bytes: int, documents: int, ways: int) -> Buffers:
    size = text_bytes + documents + 2 * len(PADDING)  # metaspace adds a byte to each document
    ids_size = 3 * 4 * size  # a byte may become an id between two barriers
    return Buffers(
        text=zeroed(size, np.uint8),
        offsets=zeroed(documents + 1, np.int64),
        marked_text=zeroed(size, np.uint8),
        marked_offsets=zeroed(documents + 1, np.int64),
        chunk_cuts=zeroed(size, np.int64),
        batch=np.empty(3 * BATCH, np.uint64),
        chunk=sparse(size, np.uint8),
        chunk_offsets=np.empty(2, np.int64),
        pretoken_cuts=sparse(size, np.int64),
        unused=sparse(size, np.int64),
        stack=sparse(ways, WAY),
        space=workspace_for(size),
        first_stage=zeroed(ids_size, np.uint8),
        ids=zeroed(ids_size, np.uint8),
        ends=zeroed(documents, np.int64),
    )


class WordTable:
    """One thread's table and buffers. The ids that it returns hold until it is next used."""

    def __init__(self, steps: Steps) -> None:
        self.most_entries = MOST_ENTRIES  # a table of this size starts afresh when it is full
        self._steps, self._dtype = steps, np.dtype(f"<u{steps.id_bytes}")
        self._room = SHORT_BYTES, 1, FIRST_WAYS  # the text, documents and ways that the buffers can hold
        self._use(_empty_table(FIRST_ENTRIES), _buffers_for(*self._room))

    def _use(self, table: Table, buffers: Buffers) -> None:
        self._table, self._buffers, self._ids = table, buffers, buffers.ids.view(self._dtype)
        self._run = bound(_encode, self._steps, table, buffers)
        # Python reads and writes single numbers faster through these.
        self._text, self._offsets, self._state = buffers.text.data, buffers.offsets.data, table.state.data
        self._most_keys, self._most_spill_bytes = 3 * len(table.entries) // 5, 7 * len(table.spill) // 8

    def _make_room(self, *wanted: int) -> None:
        self._room = tuple(old if new <= old else new + new // 2 for old, new in zip(self._room, wanted, strict=True))
        self._use(self._table, _buffers_for(*self._room))

    def _grow(self, entries: int) -> None:
        old, table = self._table, _empty_table(min(entries, self.most_entries))
        if len(table.entries) > len(old.entries):
            _move_entries(old.entries, table)
            table.state[:], spilled = old.state, old.state[SPILL_BYTES]
            table.spill[:spilled] = old.spill[:spilled]
        self._use(table, self._buffers)

    def _encoded(self, documents: int) -> np.ndarray:
        state = self._state
        if state[KEYS] > self._most_keys or state[SPILL_BYTES] > self._most_spill_bytes:
            self._grow(4 * len(self._table.entries))
        self._state[DOCUMENTS] = documents
        while (written := self._run()) < 0:
            self._deal_with(written)
        return self._ids[: written // self._steps.id_bytes]

    def _deal_with(self, fault: int) -> None:
        buffers = self._buffers
        if fault == STACK_FULL and len(buffers.stack) < MOST_WAYS:
            self._use(self._table, buffers._replace(stack=sparse(16 * len(buffers.stack), WAY)))
            return
        cuts = buffers.pretoken_cuts[self._state[FAULT_AT] :]
        if fault == TOO_LONG:
            check_pretoken_lengths(buffers.chunk, cuts[:2])
        raise backtracks_too_much(buffers.chunk[cuts[0] : buffers.chunk_offsets[1]])

    def encode_short(self, text: bytes) -> np.ndarray:
        """One document of up to SHORT_BYTES."""
        self._text[: len(text)] = text
        self._offsets[1] = len(text)
        return self._encoded(1)

    def encode(self, text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ids of the documents of a block, and where each document's ids end."""
        size, documents = int(offsets[-1]), len(offsets) - 1
        if size > self._room[0] or documents > self._room[1]:
            self._make_room(size, documents, FIRST_WAYS)
        if len(self._table.entries) < min(size // BLOCK_BYTES_BY_ENTRY, self.most_entries):
            self._grow(1 << (size // BLOCK_BYTES_BY_ENTRY).bit_length())
        self._buffers.text[:size], self._buffers.offsets[: documents + 1] = text[:size], offsets
        return self._encoded(documents), self._buffers.ends[:documents] // self._steps.id_bytes
