"""Counting the pre-tokens in streams of documents, on several threads.

Running text repeats itself. So it is first cut into chunks at spaces and punctuation where that is safe, which is
cheap, and each thread counts its chunks. Normalisation and the pattern then run once over each distinct chunk.
tests/reference.py has the plain version.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from mergelab.corpus.blocks import TextStream
from mergelab.counting.checks import check_normalization, check_pretoken_lengths, check_type_count
from mergelab.counting.cutting import cut_into_chunks
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import PADDING
from mergelab.counting.seams import Passages, Seams
from mergelab.counting.shared_table import SharedCountTable
from mergelab.counting.table import CountTable
from mergelab.counting.word_counts import WordCounts
from mergelab.kernels.memory import zeroed
from mergelab.kernels.threads import SharedIterators, run_on_threads, thread_count

MOST_THREADS = 32  # more would add memory and wait for Python's global lock
SLICE_BYTES_BY_THREAD = 400_000  # small slices of text stay in the cache, and large ones spare many threads that wait
# A thread's chunks are cut into pre-tokens and forgotten at these sizes, so that memory follows the types alone.
MOST_CHUNKS = 350_000
MOST_CHUNK_BYTES = 24 << 20
MANY_CHUNKS = 20_000  # a block with more is taken to start a long text, whose table starts large
LONG_CHUNK_BYTES = 64  # text whose chunks are longer on average, such as Japanese, seldom repeats one
# Chunks are split in batches. With more threads a batch is dealt out to more tables, each time at a higher cost in
# waiting for the global lock, so its size grows as their square.
BATCH_BYTES = 1 << 15
MOST_BATCH_BYTES = 1 << 22


class _ThreadCounter:
    """One thread's share of the counting."""

    def __init__(self, pre_tokenizer: PreTokenizer, normalization: str | None, types: SharedCountTable) -> None:
        self.pre_tokenizer = pre_tokenizer
        self.normalization = normalization
        self.safe_cuts = pre_tokenizer.safe_cuts(normalizes=bool(normalization))
        self.types = types  # common to all threads
        self.chunks = CountTable()
        self.text = np.empty(0, np.uint8)
        self.cuts = np.empty(0, np.int64)

    def add(self, passages: Passages) -> None:
        size = int(passages.offsets[-1])
        if not size:
            return
        if len(self.text) < size + len(PADDING):
            room = size + size // 2 + len(PADDING)
            self.text, self.cuts = zeroed(room, np.uint8), zeroed(room, np.int64)
        np.concatenate(passages.pieces, out=self.text[:size])
        count = cut_into_chunks(self.safe_cuts, self.text, passages.offsets, self.cuts)
        cuts = self.cuts[: count + 1]
        if size > count * LONG_CHUNK_BYTES and size > BATCH_BYTES:
            self._add_types(self.text, cuts, np.ones(count, np.int64))
            return
        if count > MANY_CHUNKS and not self.chunks.size:
            self.chunks.reserve(MOST_CHUNKS // 2)
        self.chunks.add(self.text, cuts)
        if self.chunks.size > MOST_CHUNKS or self.chunks.key_bytes > MOST_CHUNK_BYTES:
            self.hand_in()

    def hand_in(self) -> None:
        self.types.reserve(self.chunks.size)
        self._add_types(*self.chunks.drain())

    def _add_types(self, chunks: np.ndarray, chunk_offsets: np.ndarray, chunk_counts: np.ndarray) -> None:
        batch_bytes = min(BATCH_BYTES * len(self.types.tables) ** 2, MOST_BATCH_BYTES)
        firsts = np.searchsorted(chunk_offsets, range(0, chunk_offsets[-1], batch_bytes)).tolist()
        for first, last in pairwise(sorted({*firsts, len(chunk_counts)})):
            text, offsets = chunks, chunk_offsets[first : last + 1]
            if self.normalization:
                from mergelab.counting.normalizing import normalize

                text, offsets = normalize(text, offsets, self.normalization)
            text, cuts, chunk_of = self.pre_tokenizer.split_each(text, offsets)
            check_pretoken_lengths(text, cuts)
            self.types.add(text, cuts, chunk_counts[first:last].take(chunk_of))
            check_type_count(sum(table.size for table in self.types.tables))


def count_words(
    streams: Iterable[TextStream],
    pre_tokenizer: PreTokenizer,
    normalization: str | None = None,
    threads: int | None = None,
) -> WordCounts:
    """The word counts of the documents in `streams`, each pre-tokenised apart. Their order depends on the threads.

    A document may run on from one stream into the next.
    """
    check_normalization(normalization)
    threads = min(thread_count(threads), MOST_THREADS)
    seams = Seams(pre_tokenizer.safe_cuts(normalizes=bool(normalization)), SLICE_BYTES_BY_THREAD * threads)
    passages = SharedIterators(seams.mended(number, stream) for number, stream in enumerate(streams))
    types = SharedCountTable(threads)

    def count_share(shared: Iterable[Passages]) -> None:
        counter = _ThreadCounter(pre_tokenizer, normalization, types)
        for passage in shared:
            counter.add(passage)
        counter.hand_in()

    def work(_: int) -> None:
        with passages.share() as shared:
            count_share(shared)

    run_on_threads(work, threads)
    count_share([seams.rest()])
    return WordCounts(pre_tokenizer, *types.take(), normalization)
