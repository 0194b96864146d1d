"""Encoding text into token shards, for `mergelab encode` and for our own models.

A long document is encoded in pieces, so that memory stays bounded. Each piece starts with the last characters of the
one before, whose tokens are then dropped. So it is encoded as it would be in the middle of the text, even by a
tokenizer that puts a space before every text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.lm.shard_writing import EncodedBatch, write_shards
from mergelab.lm.tokens import IdLayout, ShardIndex

if TYPE_CHECKING:
    from mergelab.tokenizer.tokenizer import Tokenizer

PIECE_CHARACTERS = 1 << 17
OVERLAP_CHARACTERS = 256
END_OF_WORD = re.compile(r"(?<=\w)\W")


def _next_cut(tokenizer: Tokenizer, text: str, earliest: int) -> tuple[int, int] | None:
    """The end of a word at which what follows changes no token before it, and the number of tokens in its overlap."""
    while word_end := END_OF_WORD.search(text, earliest, len(text) - OVERLAP_CHARACTERS):
        cut = word_end.start()
        before = tokenizer.encode(text[cut - OVERLAP_CHARACTERS : cut])
        across = tokenizer.encode(text[cut - OVERLAP_CHARACTERS : cut + OVERLAP_CHARACTERS])
        if np.array_equal(before, across[: len(before)]):
            return cut, len(before)
        earliest = cut + OVERLAP_CHARACTERS
    return None


class Pieces:
    """Texts that wait to be encoded. Most are whole documents."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.texts: list[str] = []
        self.overlaps: dict[int, int] = {}  # for each text that goes on from the one before, the tokens to drop
        self.document_bytes: list[int] = []

    def add(self, block: TextBlock) -> None:
        data, sizes = block.data.data, np.diff(block.offsets)
        if not len(sizes):
            return
        texts = [str(data[start:end], "utf-8") for start, end in pairwise(block.offsets.tolist())]
        self.document_bytes += sizes.tolist()
        if block.continues:
            texts[0] = self.texts.pop() + texts[0]
            self.document_bytes[-len(sizes) - 1] += self.document_bytes[-len(sizes)]
            del self.document_bytes[-len(sizes)]
        added = 0
        for long in sorted({0, *np.flatnonzero(sizes > PIECE_CHARACTERS).tolist()}):
            self.texts += texts[added:long]
            self._add_in_pieces(texts[long])
            added = long + 1
        self.texts += texts[added:]

    def _add_in_pieces(self, text: str) -> None:
        start = 0
        while found := _next_cut(self.tokenizer, text, start + PIECE_CHARACTERS):
            cut, overlap = found
            self.texts.append(text[start:cut])
            self.overlaps[len(self.texts)] = overlap
            start = cut - OVERLAP_CHARACTERS
        self.texts.append(text[start:])

    def encode(self, count: int) -> EncodedBatch:
        """Encode and remove the first `count` texts."""
        ids, offsets = self.tokenizer.encode_each(self.texts[:count])
        going_on = [number for number in self.overlaps if number < count]
        if going_on:
            dropped = np.zeros(count + 1, np.int64)
            dropped[np.add(going_on, 1)] = [self.overlaps[number] for number in going_on]
            starts = [0, *(offsets[number] + self.overlaps[number] for number in going_on)]
            ids = np.concatenate([ids[a:b] for a, b in zip(starts, [*offsets[going_on], len(ids)], strict=True)])
            offsets = offsets - np.cumsum(dropped)
        ends = np.delete(offsets, [0, *self.overlaps])
        batch = EncodedBatch(ids, ends, np.array(self.document_bytes[: len(ends)], np.int64))
        self.overlaps = {0: self.overlaps[count]} if count in self.overlaps else {}
        del self.texts[:count], self.document_bytes[: len(ends)]
        return batch


def encoded_batches(tokenizer: Tokenizer, blocks: Iterable[TextBlock]) -> Iterator[EncodedBatch]:
    """The ids of the blocks' documents, exactly as `tokenizer.encode` gives them."""
    pieces = Pieces(tokenizer)
    for block in blocks:
        pieces.add(block)
        if len(pieces.texts) > 1:
            yield pieces.encode(len(pieces.texts) - 1)  # the next block may go on with the last
    if pieces.texts:
        yield pieces.encode(1)


def write_encoded(
    tokenizer: Tokenizer, blocks: Iterable[TextBlock], folder: Path, layout: IdLayout, shard_tokens: int | None = None
) -> ShardIndex:
    return write_shards(encoded_batches(tokenizer, blocks), folder, layout, shard_tokens)
