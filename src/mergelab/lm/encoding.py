"""Encoding text into token shards, for `mergelab encode` and for our own models.

A long document is encoded in pieces, so that memory stays bounded. Each piece starts with the last characters of the
one before, whose tokens are then dropped. So it is encoded as it would be in the middle of the text, even by a
tokenizer that puts a space before every text.
"""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from mergelab.corpus.blocks import TextBlock, TextStream
from mergelab.errors import InputError
from mergelab.kernels.threads import map_in_order
from mergelab.lm.shard_writing import EncodedBatch, write_shards
from mergelab.lm.tokens import ARRAYS, INDEX, IdLayout, ShardIndex, array_path
from mergelab.tokenizer.tokenizer import Tokenizer

SHARD_TOKENS = 1 << 28
BATCHES_AT_ONCE = 2
PIECE_CHARACTERS = 1 << 18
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

    def take(self, count: int) -> "Pieces":
        """Split off the first `count` texts, and the sizes of the documents that end among them."""
        taken = Pieces(self.tokenizer)
        ending = count - len(self.overlaps.keys() - {0})
        taken.texts, taken.overlaps = self.texts[:count], self.overlaps
        taken.document_bytes = self.document_bytes[:ending]
        self.overlaps = {0: self.overlaps[count]} if count in self.overlaps else {}
        del self.texts[:count], self.document_bytes[:ending]
        return taken

    def encode(self, dtype: np.dtype) -> EncodedBatch:
        ids, offsets = self.tokenizer.encode_each(self.texts)
        going_on = [number for number in self.overlaps if number < len(self.texts)]
        dropped = np.zeros(len(self.texts), np.int64)
        dropped[going_on] = [self.overlaps[number] for number in going_on]
        kept = zip([0, *offsets[going_on] + dropped[going_on]], [*offsets[going_on], len(ids)], strict=True)
        ids = np.concatenate([ids[start:end] for start, end in kept], dtype=dtype, casting="unsafe")
        ends = np.delete(offsets[1:] - np.cumsum(dropped), [number - 1 for number in self.overlaps if number])
        return EncodedBatch(ids, ends, np.array(self.document_bytes, np.int64))


def _groups_of_pieces(tokenizer: Tokenizer, blocks: Iterable[TextBlock]) -> Iterator[Pieces]:
    waiting = Pieces(tokenizer)
    for block in blocks:
        waiting.add(block)
        if len(waiting.texts) > 1:
            yield waiting.take(len(waiting.texts) - 1)  # the next block may go on with the last
    if waiting.texts:
        yield waiting


def write_encoded(
    tokenizer: Tokenizer, blocks: Iterable[TextBlock], folder: Path, layout: IdLayout, shard_tokens: int | None = None
) -> ShardIndex:
    """Write the blocks' documents with the ids that `tokenizer.encode` gives them.

    The libraries share each batch among their own threads. Ours only keep them busy while we read and write.
    """
    tokenizer.encode("")  # builds the encoder once, before the threads need it
    with ThreadPoolExecutor(BATCHES_AT_ONCE) as pool:
        groups = _groups_of_pieces(tokenizer, blocks)
        batches = map_in_order(pool, lambda pieces: pieces.encode(layout.dtype), groups, BATCHES_AT_ONCE + 1)
        return write_shards(batches, folder, layout, shard_tokens)


def all_blocks(streams: Iterable[TextStream]) -> Iterator[TextBlock]:
    return (block for stream in streams for block in stream())


def _earlier_shards(folder: Path) -> int:
    """How many shards an earlier run left in `folder`. Another program's files of the same names are refused."""
    with suppress(FileNotFoundError, TypeError, ValueError):
        return ShardIndex.load(folder).shards
    for path in [folder / INDEX, *(file for array in ARRAYS for file in folder.glob(f"{array}-?????.npy"))]:
        if path.exists():
            raise InputError(f"{path} is not part of mergelab's token shards, and could be lost. Use another folder.")
    return 0


def encode_streams(
    tokenizer: Tokenizer, streams: Iterable[TextStream], folder: Path, shard_tokens: int = SHARD_TOKENS
) -> ShardIndex:
    """Write shards of about `shard_tokens` tokens, with the tokenizer's `bos` and `eos` where it has them."""
    earlier = _earlier_shards(folder)
    # Where one token is both, as in GPT-2, it stands once between documents.
    bos = None if tokenizer.bos_id == tokenizer.eos_id else tokenizer.bos_id
    layout = IdLayout(len(tokenizer), bos, tokenizer.eos_id)
    index = write_encoded(tokenizer, all_blocks(streams), folder, layout, shard_tokens)
    for shard, array in product(range(index.shards, earlier), ARRAYS):
        array_path(folder, array, shard).unlink(missing_ok=True)
    return index
