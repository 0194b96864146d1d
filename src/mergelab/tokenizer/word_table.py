"""Encoding text by copying the ids of words that have been seen before.

Text is cut into chunks as counting cuts it, at spaces and punctuation where that is safe. A hash table holds each
chunk's ids, so the pattern and the model run only on a new chunk. Where that has several pre-tokens, the table holds
those too. New chunks wait until there are enough for the model to take in turn, and their ids are then spliced in.

All threads read one table at once. An entry never changes, and shows only when it is whole. One thread at a time
writes, and the others go on without noting what they have found.

A `superword` clause is cut between its words too. The table then holds the ids of the first stage, with a barrier
wherever a clause starts or ends, and `clause_merging` does the rest.

Ids are handled as bytes, two or four for each, so that one kernel serves every size of vocabulary.
"""

from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.checks import check_pretoken_lengths
from mergelab.counting.cutting import SafeCuts, cut_document, is_safe_between
from mergelab.counting.matching.program import Program
from mergelab.counting.pretokens import BLANK, PADDING, copy_with_marked_spaces
from mergelab.counting.scanner import FIRST_WAYS, MOST_WAYS, STACK_FULL, WAY, backtracks_too_much, scan_documents
from mergelab.counting.table import FIRST_BYTES, MIX
from mergelab.kernels.calling import bound, inline, kernel
from mergelab.kernels.instructions import exchange, fence, load_eight, prefetch, signed, store_eight
from mergelab.kernels.memory import sparse, zeroed
from mergelab.limits import MAX_PRETOKEN_BYTES
from mergelab.tokenizer.clause_merging import MOST_RUNS, LaterMerges, merge_clauses
from mergelab.tokenizer.word_encoding import WordModel, Words, Workspace, encode_in_place, workspace_for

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
MOST_GAPS = 512
# A place among the ids that were copied: for those of a new chunk, or with a negative `chunk` for a document's end.
GAP = np.dtype([("place", "i8"), ("chunk", "i8"), ("head", "u8"), ("neck", "u8"), ("last_word", "i8")])
# A pre-token of a new chunk. If the table may hold it, it has a key. `slot` is where it was found, or -1.
WORD = np.dtype([("head", "u8"), ("neck", "u8"), ("slot", "i8"), ("length", "i4"), ("ends_clause", "i4")])
FIRST_ENTRIES, MOST_ENTRIES = 1 << 13, 1 << 22
SPILL_BYTES_BY_ENTRY = 24
BLOCK_BYTES_BY_ENTRY = 8  # a table starts large enough for the words of a block
SHORT_BYTES = 1 << 12
LOCK, KEYS, SPILL_BYTES = range(3)  # the places in `Table.state`
DOCUMENTS, FAULT_AT = range(2)  # and in `Buffers.state`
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
    later_merges: LaterMerges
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
    copied: np.ndarray  # the ids of known chunks, with gaps
    gaps: np.ndarray
    new_text: np.ndarray  # the new chunks, each with what the pattern must see around it
    scanned: np.ndarray  # the start and end of one of them
    pretoken_cuts: np.ndarray
    unused: np.ndarray  # the scanner's document numbers
    stack: np.ndarray
    new_words: np.ndarray
    words: Words  # the same, for the model. Those that the table holds are empty
    space: Workspace
    ids: np.ndarray
    ends: np.ndarray  # of each document: first among the chunks, and then in bytes of `ids`
    state: np.ndarray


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
    """The first of the two slots in a cache line."""
    mixed = head * MIX[0] ^ neck
    return (mixed ^ mixed >> np.uint64(32)) * MIX[1] >> table.shift & ~np.uint64(1)


@inline
def _likely_entry(table: Table, home: Any, head: Any, neck: Any) -> Any:
    first = table.entries[home]
    return table.entries[home + np.uint64((first.head ^ head) | (first.neck ^ neck) != 0)]


@inline
def _fetch_probed(table: Table, head: Any, neck: Any) -> None:
    """Start fetching the entries that a new key will probe."""
    for slots_on in (0, 2):
        prefetch(table.entries, _home(table, head, neck) + np.uint64(slots_on))


@inline
def _has_text(table: Table, entry: Any, text: np.ndarray, start: int, length: int) -> bool:
    place = signed(entry.low + (entry.high ^ SPILLED))
    difference = load_eight(text, start + length - 8) ^ load_eight(table.spill, place + length - 8)
    for done in range(0, length - 8, 8):
        difference |= load_eight(text, start + done) ^ load_eight(table.spill, place + done)
    return difference == 0


@inline
def _find(table: Table, head: Any, neck: Any, text: np.ndarray, start: int, length: int) -> tuple[Any, bool]:
    """The slot that holds some text, or else the free one where it would go, and whether it is there."""
    slot = _home(table, head, neck)
    while True:
        entry = table.entries[slot]
        found_neck = entry.neck
        fence()
        if not found_neck:
            return slot, False
        is_match = (entry.head == head) & (found_neck == neck)
        if is_match and (length <= MOST_INSIDE or _has_text(table, entry, text, start, length)):
            return slot, True
        slot = (slot + np.uint64(1)) & np.uint64(len(table.entries) - 1)


@inline
def _recall(table: Table, entry: Any, out: np.ndarray, written: int) -> int:
    if entry.high & SPILLED:
        size = signed(entry.high ^ SPILLED)
        _copy(table.spill, signed(entry.low), out, written, size)
        return written + size
    store_eight(out, written, entry.low)
    store_eight(out, written + 8, entry.high)
    return written + signed(entry.high >> LAST_BYTE)


@inline
def _remember(table: Table, head: Any, neck: Any, key: Any, ids: Any) -> None:
    """Add an entry, if it is new and there is room. `key` and `ids` are each an array, a start and a length."""
    (text, start, length), (out, first, size), state = key, ids, table.state
    place = state[SPILL_BYTES]
    if length > LONGEST_KEY or 4 * state[KEYS] > 3 * len(table.entries) or place + size + 256 > len(table.spill):
        return
    slot, is_known = _find(table, head, neck, text, start, length)
    if is_known:
        return
    entry = table.entries[slot]
    if length <= MOST_INSIDE and size <= MOST_INSIDE:
        entry.low = load_eight(out, first)
        entry.high = load_eight(out, first + 8) & FIRST_BYTES[MOST_INSIDE] | np.uint64(size) << LAST_BYTE
    else:
        entry.low, entry.high = place, np.uint64(size) | SPILLED
        _copy(out, first, table.spill, place, size)
        _copy(text, start, table.spill, place + size, length)
        state[SPILL_BYTES] += size + length
    entry.head = head
    fence()
    entry.neck = neck
    state[KEYS] += 1


@inline
def _write_ids(steps: Steps, words: Words, word: int, out: np.ndarray, written: int) -> int:
    for place in range(words.starts[word], words.starts[word] + words.sizes[word]):
        store_eight(out, written, np.uint64(words.ids[np.uint64(place)]))
        written += steps.id_bytes
    return written


@inline
def _barrier(steps: Steps) -> Any:
    """The highest id that fits, which no token has."""
    return FIRST_BYTES[np.uint64(steps.id_bytes + 8)]


@inline
def _split_chunk(steps: Steps, buffers: Buffers, start: int, end: int) -> tuple[int, int]:
    """Scan a chunk of `new_text`. Returns the number of pre-tokens, and 0 or the scanner's fault.

    Words are put around a part of a clause, and show whether the clause can go on through its ends.
    """
    text, scanned = buffers.new_text, buffers.scanned
    scanned[0], scanned[1] = start, end
    if steps.has_clauses:
        text[start - 1], text[end], text[end + 1] = LETTER, BLANK, LETTER
        scanned[0], scanned[1] = start - 1, end + 2 if is_safe_between(steps.chunk_cuts, text, end) else end
    return scan_documents(steps.program, text, scanned, buffers.stack, buffers.pretoken_cuts, buffers.unused)


@inline
def _split_new_chunks(steps: Steps, table: Table, buffers: Buffers, text: np.ndarray, gaps: np.ndarray) -> int:
    """List their pre-tokens. Returns how many there are, or a fault."""
    cuts, words, chunk_end = buffers.pretoken_cuts, 0, 0
    for gap in gaps:
        if gap.chunk < 0:
            continue
        chunk_start, length = chunk_end + 1, buffers.chunk_cuts[gap.chunk + 1] - buffers.chunk_cuts[gap.chunk]
        chunk_end = chunk_start + length
        _copy(text, buffers.chunk_cuts[gap.chunk], buffers.new_text, chunk_start, length)
        _fetch_probed(table, gap.head, gap.neck)
        count, fault = _split_chunk(steps, buffers, chunk_start, chunk_end)
        if fault:
            buffers.state[FAULT_AT] = count
            return fault
        for number in range(count):
            start, end = max(cuts[number], chunk_start), min(cuts[number + 1], chunk_end)
            if end - start > MAX_PRETOKEN_BYTES:
                buffers.state[FAULT_AT] = number
                return TOO_LONG
            word = buffers.new_words[words]
            word.length, word.ends_clause, word.neck = end - start, steps.has_clauses & (cuts[number + 1] == end), 0
            if 0 < end - start < min(length, LONGEST_KEY):
                word.head, word.neck = _key(buffers.new_text, start, end - start, AS_PRETOKEN)
                _fetch_probed(table, word.head, word.neck)
            buffers.words.starts[words] = start
            words += (end > start) | (word.ends_clause != 0)
        gap.last_word = words
    return words


@inline
def _encode_new_words(steps: Steps, table: Table, buffers: Buffers, count: int) -> None:
    for number in range(count):
        word, start = buffers.new_words[number], buffers.words.starts[number]
        word.slot, buffers.words.sizes[number] = -1, word.length
        if word.neck:
            slot, is_known = _find(table, word.head, word.neck, buffers.new_text, start, signed(word.length))
            if is_known:
                word.slot, buffers.words.sizes[number] = slot, 0
    encode_in_place(steps.model, buffers.space, buffers.new_text, buffers.words, count)


@inline
def _fill_gaps(steps: Steps, table: Table, buffers: Buffers, text: np.ndarray, gaps: np.ndarray, written: int) -> int:
    """Write the copied ids and the new ones in their order, and remember the new."""
    out, may_write = buffers.ids, not exchange(table.state, LOCK, 1)
    read = number = 0
    for gap in gaps:
        _copy(buffers.copied, read, out, written, gap.place - read)
        read, written = gap.place, written + gap.place - read
        if gap.chunk < 0:
            buffers.ends[~gap.chunk] = written
            continue
        chunk_first = written
        while number < gap.last_word:
            word, first = buffers.new_words[number], written
            if word.slot >= 0:
                written = _recall(table, table.entries[word.slot], out, written)
            else:
                written = _write_ids(steps, buffers.words, number, out, written)
                if word.neck and may_write:
                    key = buffers.new_text, buffers.words.starts[number], signed(word.length)
                    _remember(table, word.head, word.neck, key, (out, first, written - first))
            store_eight(out, written, _barrier(steps))
            number, written = number + 1, written + word.ends_clause * steps.id_bytes
        if may_write:
            start, end = buffers.chunk_cuts[gap.chunk], buffers.chunk_cuts[gap.chunk + 1]
            _remember(table, gap.head, gap.neck, (text, start, end - start), (out, chunk_first, written - chunk_first))
    if may_write:
        exchange(table.state, LOCK, 0)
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
    if long_keys > BATCH // 16:  # as in most scripts but Latin
        for key in range(0, 3 * (stop - first), 3):
            entry = _likely_entry(table, batch[key + 2], batch[key], batch[key + 1])
            place = entry.low * (entry.high >> np.uint64(63))
            prefetch(table.spill, place)
            prefetch(table.spill, place + np.uint64(40))


@inline
def _copy_known(table: Table, batch: np.ndarray, row: int, stop: int, out: np.ndarray, written: int) -> tuple[int, int]:
    """The inner loop. It stops at the first chunk whose ids are not inside an entry of its home line."""
    while row < stop:
        place = np.uint64(3 * row)
        head, neck = batch[place], batch[place + np.uint64(1)]
        entry = _likely_entry(table, batch[place + np.uint64(2)], head, neck)
        found_neck = entry.neck
        fence()
        high = entry.high
        if (entry.head ^ head) | (found_neck ^ neck) | (high & SPILLED):
            break
        store_eight(out, written, entry.low)
        store_eight(out, written + 8, high)
        row, written = row + 1, written + signed(high >> LAST_BYTE)
    return row, written


@inline
def _look_up_chunks(table: Table, buffers: Buffers, text: np.ndarray, count: int, place: Any) -> tuple[int, int, int]:
    """Go on from a document and a chunk until there are enough gaps. Returns where it stopped, and their number."""
    cuts, batch, ends, copied = buffers.chunk_cuts, buffers.batch, buffers.ends, buffers.copied
    (document, chunk), written, gaps = place, 0, 0
    first = stop = chunk  # the batch holds the chunks from `first` to `stop`
    while document < buffers.state[DOCUMENTS] and gaps < MOST_GAPS:
        if chunk == stop:
            first, stop = chunk, min(chunk + BATCH, count)
            _take_batch(table, text, cuts, batch, first, stop)
        row, written = _copy_known(table, batch, chunk - first, min(stop, ends[document]) - first, copied, written)
        chunk, gap = first + row, buffers.gaps[np.uint64(gaps)]
        if chunk == ends[document]:
            gap.place, gap.chunk = written, ~document
            document, gaps = document + 1, gaps + 1
        elif chunk < stop:
            head, neck = batch[3 * row], batch[3 * row + 1]
            slot, is_known = _find(table, head, neck, text, cuts[chunk], cuts[chunk + 1] - cuts[chunk])
            if is_known:
                written = _recall(table, table.entries[slot], copied, written)
            else:
                gap.place, gap.chunk, gap.head, gap.neck = written, chunk, head, neck
                gaps += 1
            chunk += 1
    return document, chunk, gaps


@inline
def _encode_chunks(steps: Steps, table: Table, buffers: Buffers, text: np.ndarray, count: int) -> int:
    """Returns the bytes of ids that were written, or a fault."""
    document = chunk = written = signed(0)
    while document < buffers.state[DOCUMENTS]:
        document, chunk, gaps = _look_up_chunks(table, buffers, text, count, (document, chunk))
        words = _split_new_chunks(steps, table, buffers, text, buffers.gaps[:gaps])
        if words < 0:
            return words
        _encode_new_words(steps, table, buffers, words)
        written = _fill_gaps(steps, table, buffers, text, buffers.gaps[:gaps], written)
    return written


@kernel
def _encode(steps: Steps, table: Table, buffers: Buffers) -> int:
    """Encode the documents in `buffers`. Returns the bytes of ids that were written, or a fault."""
    documents = buffers.state[DOCUMENTS]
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
    written = _encode_chunks(steps, table, buffers, text, count)
    if not steps.has_clauses or written < 0:
        return written
    ends = buffers.ends[:documents]
    return merge_clauses(steps.later_merges, buffers.space, buffers.words, buffers.ids, ends, steps.id_bytes)


@kernel
def _move_entries(old: Table, table: Table, has_room: bool) -> bool:
    """Close the old table to writers for good, unless one is at work. Returns whether it did."""
    if exchange(old.state, LOCK, 1):
        return False
    for source in old.entries[: len(old.entries) * has_room]:
        slot = _home(table, source.head, source.neck)
        while source.neck and table.entries[slot].neck:
            slot = (slot + np.uint64(1)) & np.uint64(len(table.entries) - 1)
        if source.neck:
            table.entries[slot] = source
    return True


def _empty_table(entries: int) -> Table:
    shift, spill = np.uint64(65 - entries.bit_length()), zeroed(SPILL_BYTES_BY_ENTRY * entries, np.uint8)
    return Table(zeroed(entries, ENTRY), shift, spill, zeroed(3, np.int64))


class WordTable:
    """The table that the threads share. It grows up to MOST_ENTRIES, and then starts afresh whenever it is full."""

    def __init__(self) -> None:
        self._growing = Lock()
        self._use(_empty_table(FIRST_ENTRIES))

    def _use(self, table: Table) -> None:
        load = 0.7 if len(table.entries) == MOST_ENTRIES else 0.45
        self._limits = table, table.state.data, int(load * len(table.entries)), 7 * len(table.spill) // 8

    def with_room(self, text_bytes: int) -> Table:
        table, state, most_keys, most_spill_bytes = self._limits
        is_full = state[KEYS] > most_keys or state[SPILL_BYTES] > most_spill_bytes
        if is_full or len(table.entries) < min(text_bytes // BLOCK_BYTES_BY_ENTRY, MOST_ENTRIES):
            with self._growing:
                if table is self._limits[0]:
                    self._replace(table, max(4 * len(table.entries), text_bytes // BLOCK_BYTES_BY_ENTRY))
        return self._limits[0]

    def _replace(self, old: Table, entries: int) -> None:
        table = _empty_table(min(1 << (entries - 1).bit_length(), MOST_ENTRIES))
        has_room = len(table.entries) > len(old.entries)
        if _move_entries(old, table, has_room):
            if has_room:
                table.state[KEYS], table.state[SPILL_BYTES] = old.state[KEYS], old.state[SPILL_BYTES]
                table.spill[: old.state[SPILL_BYTES]] = old.spill[: old.state[SPILL_BYTES]]
            self._use(table)


def _buffers_for(text_bytes: int, documents: int) -> Buffers:
    size = text_bytes + documents + MOST_GAPS + 2 * len(PADDING)  # a byte is added to each document and each new chunk
    ids_size = 3 * 4 * size  # a byte may become an id between two barriers
    return Buffers(
        text=zeroed(size, np.uint8),
        offsets=zeroed(documents + 1, np.int64),
        marked_text=zeroed(size, np.uint8),
        marked_offsets=zeroed(documents + 1, np.int64),
        chunk_cuts=zeroed(size, np.int64),
        batch=np.empty(3 * BATCH, np.uint64),
        copied=sparse(ids_size, np.uint8),
        gaps=np.empty(MOST_GAPS, GAP),
        new_text=sparse(size, np.uint8),
        scanned=np.empty(2, np.int64),
        pretoken_cuts=sparse(size, np.int64),
        unused=sparse(size, np.int64),
        stack=sparse(FIRST_WAYS, WAY),
        new_words=sparse(size, WORD),
        words=Words(sparse(size, np.int64), sparse(size + 2 * MOST_RUNS, np.int64), sparse(size, np.int32)),
        space=workspace_for(size),
        ids=zeroed(ids_size, np.uint8),
        ends=zeroed(documents, np.int64),
        state=np.zeros(2, np.int64),
    )


class BlockEncoder:
    """One thread's buffers. The ids that it returns hold until it is next used."""

    def __init__(self, steps: Steps, shared: WordTable) -> None:
        self._steps, self._shared, self._dtype = steps, shared, np.dtype(f"<u{steps.id_bytes}")
        self._most_bytes, self._most_documents = SHORT_BYTES, 1
        self._use(shared.with_room(0), _buffers_for(self._most_bytes, self._most_documents))

    def _use(self, table: Table, buffers: Buffers) -> None:
        self._table, self._buffers, self._ids = table, buffers, buffers.ids.view(self._dtype)
        self._run = bound(_encode, self._steps, table, buffers)
        # Python reads and writes single numbers faster through these.
        self._text, self._offsets, self._state = buffers.text.data, buffers.offsets.data, buffers.state.data

    def _encoded(self, text_bytes: int, documents: int) -> np.ndarray:
        if (table := self._shared.with_room(text_bytes)) is not self._table:
            self._use(table, self._buffers)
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
            check_pretoken_lengths(buffers.new_text, cuts[:2])
        raise backtracks_too_much(buffers.new_text[cuts[0] : buffers.scanned[1]])

    def encode_short(self, text: bytes) -> np.ndarray:
        """One document of up to SHORT_BYTES."""
        self._text[: len(text)] = text
        self._offsets[1] = len(text)
        return self._encoded(0, 1)

    def encode(self, text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ids of the documents of a block, and where each document's ids end."""
        size, documents = int(offsets[-1]), len(offsets) - 1
        if size > self._most_bytes or documents > self._most_documents:
            self._most_bytes = max(self._most_bytes, size + size // 2)
            self._most_documents = max(self._most_documents, 2 * documents)
            self._use(self._table, _buffers_for(self._most_bytes, self._most_documents))
        self._buffers.text[:size], self._buffers.offsets[: documents + 1] = text[:size], offsets
        return self._encoded(size, documents), self._buffers.ends[:documents] // self._steps.id_bytes
