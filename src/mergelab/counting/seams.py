"""Mending documents that blocks and streams have cut, so that each part can be pre-tokenised by itself.

A reader cuts a long document anywhere. Here the text after a block's last safe cut is held back, and goes in front of
the next block. Streams are read in any order, so the two ends of each wait in `Seams` until its neighbours are done.
"""

from collections.abc import Iterator
from threading import Lock
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextBlock, TextStream
from mergelab.counting.cutting import NO_CUT, SafeCuts, find_cut
from mergelab.errors import InputError
from mergelab.limits import MAX_LINE_BYTES


class Passages(NamedTuple):
    """Texts that can be pre-tokenised apart. Passage `i` is at `offsets[i]:offsets[i + 1]` of the pieces joined."""

    pieces: list[np.ndarray]
    offsets: np.ndarray


class OpenText:
    """Pieces of a document, with no safe cut found among them."""

    def __init__(self) -> None:
        self.pieces: list[np.ndarray] = []
        self.size = 0

    def extend(self, *pieces: np.ndarray) -> None:
        self.pieces += pieces
        self.size += sum(map(len, pieces))
        if self.size > MAX_LINE_BYTES:
            raise InputError(
                f"over {MAX_LINE_BYTES >> 20} MiB of one document pass with no place where a pre-token is sure to "
                "start. Make each line a document, or break the text with spaces."
            )

    def passages(self) -> Passages:
        return Passages(self.pieces, np.array([0, self.size], np.int64))


class StreamEnds(NamedTuple):
    head: OpenText  # what goes on from the stream before, up to the first safe cut
    tail: OpenText | None  # what follows the last safe cut. None if the stream is all head


def in_slices(blocks: Iterator[TextBlock], most_bytes: int) -> Iterator[TextBlock]:
    """The same text in blocks of `most_bytes` at most, each with a document in it."""
    for data, offsets, continues in blocks:
        start = 0
        while len(data) - start > most_bytes:
            end = start + most_bytes
            while data[end] & 0xC0 == 0x80:
                end -= 1
            inside = offsets[np.searchsorted(offsets, start) : np.searchsorted(offsets, end)]
            yield _slice(data, inside, start, end, continues)
            start, continues = end, True
        if len(offsets) > 1:
            yield _slice(data, offsets[np.searchsorted(offsets, start) : -1], start, len(data), continues)


def _slice(data: np.ndarray, document_starts: np.ndarray, start: int, end: int, continues: bool) -> TextBlock:
    """After a cut, the first document is the rest of the one before, which may be nothing."""
    first = np.array([start] if start else [], np.int64)
    return TextBlock(data[start:end], np.concatenate([first, document_starts, [end]]) - start, continues)


class Seams:
    def __init__(self, safe: SafeCuts, slice_bytes: int) -> None:
        self.safe = safe
        self.slice_bytes = slice_bytes  # a larger block is passed on in parts
        self.lock = Lock()
        self.waiting: dict[int, StreamEnds] = {}  # by the stream's number
        self.joined_streams = 0
        self.open_text = OpenText()  # at the end of the joined streams

    def mended(self, number: int, stream: TextStream) -> Iterator[Passages]:
        """The passages in a stream, and then those at the seams that it completes."""
        head, tail = OpenText(), None
        for block in in_slices(stream(), self.slice_bytes):
            if tail is None:
                cut = self._first_cut(block)
                head.extend(block.data[: len(block.data) if cut == NO_CUT else cut].copy())
                if cut == NO_CUT:
                    continue
                block = TextBlock(block.data[cut:], np.maximum(block.offsets - cut, 0), continues=False)
                tail = OpenText()
            cut = self._last_cut(block)
            if cut == NO_CUT:
                tail.extend(block.data.copy())
                continue
            starts = block.offsets[1 if block.continues else 0 : -1]
            offsets = np.concatenate([[0], starts + tail.size, [cut + tail.size]])
            yield Passages([*tail.pieces, block.data[:cut]], offsets)
            tail = OpenText()
            tail.extend(block.data[cut:].copy())
        yield from self._join(number, StreamEnds(head, tail))

    def _first_cut(self, block: TextBlock) -> int:
        if not block.continues:
            return 0
        end = int(block.offsets[1])
        cut = find_cut(self.safe, block.data, 0, end, False)
        return end if cut == NO_CUT and len(block.offsets) > 2 else cut

    def _last_cut(self, block: TextBlock) -> int:
        start = int(block.offsets[-2])
        cut = find_cut(self.safe, block.data, start, len(block.data), True)
        starts_a_document = len(block.offsets) > 2 or not block.continues
        return start if cut == NO_CUT and starts_a_document else cut

    def _join(self, number: int, ends: StreamEnds) -> list[Passages]:
        complete = []
        with self.lock:
            self.waiting[number] = ends
            while self.joined_streams in self.waiting:
                head, tail = self.waiting.pop(self.joined_streams)
                self.joined_streams += 1
                self.open_text.extend(*head.pieces)
                if tail is not None:
                    complete.append(self.open_text.passages())
                    self.open_text = tail
        return complete

    def rest(self) -> Passages:
        """The end of the last document, once every stream has been read."""
        return self.open_text.passages()
