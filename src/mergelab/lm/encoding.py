"""Encoding text into token shards, for `mergelab encode` and for our own models.

One thread reads and writes, while the others encode a block each. A long document is cut where the encoder allows it,
so that memory stays bounded. What follows a cut starts with the last bytes before it, whose tokens are then dropped. So
it is encoded as it would be in the middle of the text, even by a tokenizer that puts a space before every text.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextBlock, TextStream
from mergelab.counting.seams import OpenText, in_slices
from mergelab.kernels.threads import map_in_order, thread_count
from mergelab.lm.shard_writing import EncodedBatch, write_shards
from mergelab.lm.tokens import IdLayout, ShardIndex
from mergelab.tokenizer.encoders import Encoder
from mergelab.tokenizer.tokenizer import Tokenizer

SHARD_TOKENS = 1 << 28
MOST_BLOCK_BYTES = 4 << 20
MOST_THREADS = 16  # the one that reads and writes can keep no more busy


class _Batch(NamedTuple):
    """Texts that can be encoded apart. All but the first and the last are whole documents."""

    block: TextBlock
    overlap: bytes  # what its first text repeats of the batch before
    document_bytes: np.ndarray  # of the documents that end in it, whole

    def encoded(self, encoder: Encoder, dtype: np.dtype) -> EncodedBatch:
        ids, offsets = encoder.encode_block(self.block, dtype)
        dropped = len(encoder.encode(self.overlap.decode()))
        return EncodedBatch(ids[dropped:], offsets[1 : len(self.document_bytes) + 1] - dropped, self.document_bytes)


def _after(waiting: OpenText, data: np.ndarray, offsets: np.ndarray) -> TextBlock:
    """Texts of which the first goes on from `waiting`."""
    if not waiting.size:
        return TextBlock(data[: offsets[-1]], offsets)
    return TextBlock(np.concatenate([*waiting.pieces, data[: offsets[-1]]]), np.append(0, offsets[1:] + waiting.size))


def _batches(encoder: Encoder, blocks: Iterable[TextBlock]) -> Iterator[_Batch]:
    waiting, overlap, bytes_so_far = OpenText(), b"", 0  # of the document that the block before has left open
    for block, following in pairwise(chain(in_slices(iter(blocks), MOST_BLOCK_BYTES), [None])):
        assert block
        data, offsets, _ = block
        sizes = np.diff(offsets)
        sizes[0] += bytes_so_far
        if not (following and following.continues):
            yield _Batch(_after(waiting, data, offsets), overlap, sizes)
            waiting, overlap, bytes_so_far = OpenText(), b"", 0
            continue
        last, bytes_so_far = data[offsets[-2] :], sizes[-1]
        overlap_start, cut = encoder.last_cut(last) or (0, 0)
        if cut or len(sizes) > 1:
            ends = np.append(offsets[:-1], offsets[-2] + cut) if cut else offsets[:-1]
            yield _Batch(_after(waiting, data, ends), overlap, sizes[:-1])
            waiting, overlap = OpenText(), last[overlap_start:cut].tobytes()
        waiting.extend(last[overlap_start:].copy())


def _encoded_batches(
    tokenizer: Tokenizer, blocks: Iterable[TextBlock], dtype: np.dtype, threads: int | None
) -> Iterator[EncodedBatch]:
    encoder, threads = tokenizer.encoder, min(thread_count(threads), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        batches = _batches(encoder, blocks)
        yield from map_in_order(pool, lambda batch: batch.encoded(encoder, dtype), batches, 2 * threads + 1)


def write_encoded(
    tokenizer: Tokenizer,
    blocks: Iterable[TextBlock],
    folder: Path,
    layout: IdLayout,
    shard_tokens: int | None = None,
    threads: int | None = 1,
) -> ShardIndex:
    """Write the blocks' documents with the ids that `tokenizer.encode` gives them."""
    return write_shards(_encoded_batches(tokenizer, blocks, layout.dtype, threads), folder, layout, shard_tokens)


def all_blocks(streams: Iterable[TextStream]) -> Iterator[TextBlock]:
    return (block for stream in streams for block in stream())


def count_tokens(tokenizer: Tokenizer, streams: Iterable[TextStream], threads: int | None = None) -> int:
    """The tokens of the streams' documents, without `bos` and `eos`."""
    batches = _encoded_batches(tokenizer, all_blocks(streams), np.dtype(np.uint32), threads)
    return sum(len(batch.ids) for batch in batches)


def encode_streams(
    tokenizer: Tokenizer,
    streams: Iterable[TextStream],
    folder: Path,
    shard_tokens: int = SHARD_TOKENS,
    threads: int | None = None,
) -> ShardIndex:
    """Write shards of about `shard_tokens` tokens, with the tokenizer's `bos` and `eos` where it has them."""
    # Where one token is both, as in GPT-2, it stands once between documents.
    bos = None if tokenizer.bos_id == tokenizer.eos_id else tokenizer.bos_id
    layout = IdLayout(len(tokenizer), bos, tokenizer.eos_id)
    return write_encoded(tokenizer, all_blocks(streams), folder, layout, shard_tokens, threads)
