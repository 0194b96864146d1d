"""Counting the pre-tokens of a stream of documents, on several threads.

Running text repeats itself, so it is first cut at spaces, which is cheap, and those chunks are counted. The full
pattern then runs once over each distinct chunk.
"""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import PADDING, as_metaspace, cut_at_spaces, cut_by_pattern, design_classes, padded
from mergelab.counting.table import CountTable
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.memory import zeroed
from mergelab.limits import MAX_LINE_BYTES, MAX_PRETOKEN_BYTES

BATCH_BYTES = 1 << 19
# A thread's chunks are cut into pre-tokens and forgotten at these sizes, so that memory follows the types alone.
MOST_CHUNKS = 350_000
MOST_CHUNK_BYTES = 24 << 20
CHUNKS_AT_ONCE = 1 << 13


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(documents: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document)
        if size >= BATCH_BYTES:
            if len(document) > 2 * MAX_LINE_BYTES:
                raise InputError(f"a cell holds over {2 * MAX_LINE_BYTES >> 20} MiB of text. Spread it over more rows.")
            yield batch
            batch, size = [], 0
    yield batch


class _Counter:
    """One thread's share of the counting. The types are common to all threads, under `lock`."""

    def __init__(self, design: str, types: CountTable, lock: Lock) -> None:
        self.metaspace = design == "metaspace"
        self.classes = design_classes(design)
        self.chunks, self.types, self.lock = CountTable(), types, lock
        self.cuts = np.empty(0, np.int64)

    def add(self, documents: list[bytes]) -> None:
        if self.metaspace:
            documents = list(map(as_metaspace, documents))
        offsets = np.cumsum([0, *map(len, documents)], dtype=np.int64)
        text = np.frombuffer(b"".join([*documents, PADDING]), np.uint8)
        if len(self.cuts) < len(text):
            self.cuts = zeroed(len(text) + BATCH_BYTES, np.int64)
        count = cut_at_spaces(text, offsets, self.classes, self.metaspace, self.cuts)
        self.chunks.add(text, self.cuts[: count + 1])
        if self.chunks.size > MOST_CHUNKS or self.chunks.key_bytes > MOST_CHUNK_BYTES:
            self.hand_in(self.chunks.size)

    def hand_in(self, room: int = 0) -> None:
        text, all_offsets, all_counts = self.chunks.take(room)
        for first in range(0, len(all_counts), CHUNKS_AT_ONCE):
            offsets, counts = (
                all_offsets[first : first + CHUNKS_AT_ONCE + 1],
                all_counts[first : first + CHUNKS_AT_ONCE],
            )
            if not self.metaspace:
                cuts, chunk_of = np.empty((2, offsets[-1] - offsets[0] + 1), np.int64)
                count = cut_by_pattern(text, offsets, self.classes, cuts, chunk_of)
                offsets, counts = cuts[: count + 1], counts[chunk_of[:count]]
            _check_lengths(text, offsets)
            with self.lock:
                self.types.add(text, offsets, counts)


def _check_lengths(text: np.ndarray, offsets: np.ndarray) -> None:
    if offsets[-1] - offsets[0] > MAX_PRETOKEN_BYTES and (lengths := np.diff(offsets)).max() > MAX_PRETOKEN_BYTES:
        start = text[offsets[lengths.argmax()] :][:30].tobytes().decode(errors="ignore")
        raise InputError(
            f"the pre-token that starts {start!r} is longer than the limit of {MAX_PRETOKEN_BYTES >> 20} MiB. "
            "Make each line a document, or break the text with spaces."
        )


def count_documents(documents: Iterable[bytes], design: str, threads: int | None = None) -> WordCounts:
    """The dictionary of documents in valid UTF-8, each pre-tokenised apart. Its order depends on the threads."""
    batches, reading = _batches(documents), Lock()
    types, adding = CountTable(), Lock()

    def work() -> None:
        counter = _Counter(design, types, adding)
        try:
            while True:
                with reading:
                    batch = next(batches, None)
                if batch is None:
                    return counter.hand_in()
                counter.add(batch)
        finally:
            with reading:
                batches.close()  # type: ignore[attr-defined]  # after an error or Ctrl-C, the other threads stop too

    helpers = (threads or available_cores()) - 1
    with ThreadPoolExecutor(max(helpers, 1)) as pool:
        results = [pool.submit(work) for _ in range(helpers)]
        work()
        for result in results:
            result.result()
    return WordCounts(PreTokenizer.named(design), *types.take())


def count_words(
    streams: Iterable[Any], pre_tokenizer: PreTokenizer, normalization: str | None = None, threads: int | None = None
) -> WordCounts:
    """The word counts of the documents in `streams`."""
    documents = _whole_documents(streams)
    if normalization:
        documents = (unicodedata.normalize(normalization, text.decode()).encode() for text in documents)
    if pre_tokenizer.name in ("gpt2", "marks", "metaspace"):
        return replace(count_documents(documents, pre_tokenizer.name, threads), normalization=normalization)
    types = CountTable()
    for document in documents:
        types.add(padded(document), pre_tokenizer.split(document))
    return WordCounts(pre_tokenizer, *types.take(), normalization)


def _whole_documents(streams: Iterable[Any]) -> Iterator[bytes]:
    pieces: list[bytes] = []
    for stream in streams:
        for data, offsets, continues in stream():
            for number, (start, end) in enumerate(pairwise(offsets)):
                if number or not continues:
                    yield b"".join(pieces)
                    pieces = []
                pieces.append(bytes(memoryview(data)[start:end]))
    yield b"".join(pieces)
