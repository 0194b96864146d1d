"""Text on its way from a reader to whatever counts or encodes it: many documents in one buffer."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

BLOCK_BYTES = 1 << 20


class TextBlock(NamedTuple):
    """Document `i` is `data[offsets[i]:offsets[i + 1]]`. A long document is cut between any two characters."""

    data: np.ndarray  # uint8, perhaps read-only. It is valid UTF-8 from offsets[0], which is 0, to its end
    offsets: np.ndarray  # int64
    continues: bool = False  # the first document goes on from the last one of the block, or the stream, before

    def texts(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise(self.offsets.tolist())]


# A file, some row groups or a range of bytes. Different streams can be read on different threads at once.
TextStream = Callable[[], Iterator[TextBlock]]


def block_of(documents: list[bytes], continues: bool = False) -> TextBlock:
    offsets = np.cumsum([0, *map(len, documents)], dtype=np.int64)
    return TextBlock(np.frombuffer(b"".join(documents), np.uint8), offsets, continues)


def blocks_of(documents: Iterable[bytes]) -> Iterator[TextBlock]:
    """Gather documents of valid UTF-8 into blocks."""
    batch: list[bytes] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document) + 1
        if size >= BLOCK_BYTES:
            yield block_of(batch)
            batch, size = [], 0
    if batch:
        yield block_of(batch)


def _concatenated(blocks: list[TextBlock]) -> TextBlock:
    if len(blocks) == 1:
        return blocks[0]
    lengths = np.concatenate([[0], *(np.diff(block.offsets) for block in blocks)])
    return TextBlock(np.concatenate([block.data for block in blocks]), np.cumsum(lengths), blocks[0].continues)


def without_small_blocks(blocks: Iterable[TextBlock]) -> Iterator[TextBlock]:
    """Put together the blocks of small files, as each block costs its user some time."""
    batch: list[TextBlock] = []
    size = 0
    for block in blocks:
        if batch and block.continues:
            yield _concatenated(batch)
            batch, size = [], 0
        batch.append(block)
        size += len(block.data)
        if size >= BLOCK_BYTES // 4:
            yield _concatenated(batch)
            batch, size = [], 0
    if batch:
        yield _concatenated(batch)


def whole_documents(streams: Iterable[TextStream]) -> Iterator[bytes]:
    """Each document in order, whole. One is in memory at a time."""
    begun: list[bytes] = []
    for stream in streams:
        for block in stream():
            for number, text in enumerate(block.texts()):
                if begun and (number or not block.continues):
                    yield b"".join(begun)
                    begun = []
                begun.append(text)
    if begun:
        yield b"".join(begun)
