"""Making an edit, and measuring what it gains or loses on text that it did not learn from.

Without text to measure on, one pass over the text takes a sample, and a twin of the edit learns from all the rest.
"""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Lock
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextBlock, TextStream, blocks_of, whole_documents
from mergelab.counting.classes import CODE_POINTS
from mergelab.counting.pretokens import padded
from mergelab.counting.table import CountTable
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.threads import SharedIterators, run_on_threads, thread_count
from mergelab.tokenizer.models import BPE, Unigram
from mergelab.tokenizer.special_tokens import BYTE_TOKENS
from mergelab.tokenizer.symbols import NONE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.alphabet import count_characters
from mergelab.trainers.editing.counting import Count, counter_for, encode_counted, is_cut_into_words
from mergelab.trainers.editing.edited import HeldoutTokens

HELDOUT_SHARE = 1 / 20
MOST_HELDOUT_BYTES = 1 << 20
LONGEST_PASSAGE = 1 << 15
# Where a passage may start, by preference: at a line, at a word, at a character.
PASSAGE_STARTS = [re.compile(pattern) for pattern in (rb"(?<=\n)[^\n]", rb" ", rb"[^\x80-\xbf]")]
# Beside this many repeated words, those that occur once take most of a twin's time and memory, and barely change it.
MANY_WORDS = 100_000

Passage = list[bytes]  # documents, of which the first may lack its start


class TextSurvey(NamedTuple):
    character_counts: np.ndarray  # by code point
    heldout: list[bytes]  # documents, or their ends


def _last_passage(block: TextBlock) -> Passage:
    """The end of a block. One long stretch shares fewer words with the rest than scattered lines would."""
    start = len(block.data) - min(int(len(block.data) * HELDOUT_SHARE), LONGEST_PASSAGE)
    later_starts = block.offsets[block.offsets >= start] - start
    tail = block.data[start:].tobytes()
    documents = [tail[begin:end] for begin, end in pairwise(later_starts)]
    cut_document = tail[: later_starts[0]]
    if found := next(filter(None, (pattern.search(cut_document) for pattern in PASSAGE_STARTS)), None):
        documents.insert(0, cut_document[found.start() :])
    return documents


def _thinned(passages: Iterable[Passage]) -> list[Passage]:
    """A sample of bounded size, chosen by checksum, so that it does not depend on the order of reading."""
    kept, size = [], 0
    for passage in sorted(passages, key=lambda passage: (zlib.crc32(b"".join(passage)), passage)):
        if size >= MOST_HELDOUT_BYTES:
            break
        kept.append(passage)
        size += sum(map(len, passage))
    return kept


def survey_text(streams: Sequence[TextStream], threads: int | None) -> TextSurvey:
    blocks, lock = SharedIterators(iter(stream()) for stream in streams), Lock()
    totals = np.zeros(CODE_POINTS, np.int64)
    sample: list[Passage] = []

    def work(_: int) -> None:
        counts, passages = np.zeros(CODE_POINTS, np.int64), []
        with blocks.share() as share:
            for block in share:
                count_characters(block.data, block.offsets[[0, -1]], np.ones(1, np.int64), counts)
                passages.append(_last_passage(block))
                if len(passages) % 256 == 0:
                    passages = _thinned(passages)
        with lock:
            np.add(totals, counts, out=totals)
            sample.extend(passages)

    run_on_threads(work, thread_count(threads))
    if not totals.any():
        raise InputError("there is no text to learn from. Give files that hold some.")
    return TextSurvey(totals, [document for passage in _thinned(sample) for document in passage if document])


def _is_told_by_counts(tokenizer: Tokenizer) -> bool:
    """Whether word counts tell a text's tokens exactly. They then spare building an encoder."""
    if len(tokenizer.added_tokens) > len(tokenizer.special_tokens):
        return False
    if isinstance(tokenizer.model, BPE):
        return tokenizer.model.alphabet == "bytes"
    return is_cut_into_words(tokenizer) and BYTE_TOKENS[0] not in tokenizer.ids


def _tokens(tokenizer: Tokenizer, text: Sequence[TextStream], threads: int | None) -> int:
    if _is_told_by_counts(tokenizer):
        ids, offsets, counts = encode_counted(tokenizer, counter_for(tokenizer)(text, threads))
        is_token = np.ones(len(ids), bool)
        if isinstance(tokenizer.model, Unigram):  # unknown characters side by side are one <unk>
            is_token[1:] = (ids[1:] != NONE) | (ids[:-1] != NONE)
            is_token[offsets[:-1]] = True
        return int(np.repeat(counts, np.diff(offsets)) @ is_token)
    blocks = blocks_of(whole_documents(text))
    return sum(len(tokenizer.encode_each(map(bytes.decode, block.texts())).ids) for block in blocks)


def _compared(
    base: Tokenizer, edited: Tokenizer, text: Sequence[TextStream], is_sampled: bool, threads: int | None
) -> HeldoutTokens | None:
    if not (before := _tokens(base, text, threads)):
        return None
    size = sum(len(block.data) for stream in text for block in stream())
    return HeldoutTokens(size, before, _tokens(edited, text, threads), is_sampled)


def _without(counts: WordCounts, sample: WordCounts) -> WordCounts:
    """A passage can start inside a pre-token, and so a few of the sample's words are not among the counts."""
    table, numbers = CountTable(len(counts)), np.empty(len(sample), np.int32)
    table.add(counts.data, counts.offsets)
    table.add(sample.data, sample.offsets, numbers=numbers)
    is_counted, remaining = numbers < len(counts), counts.counts.copy()
    remaining[numbers[is_counted]] -= sample.counts[is_counted]
    return replace(counts, counts=np.maximum(remaining, 0))


def _without_single_words(counts: WordCounts) -> WordCounts:
    is_kept, lengths = counts.counts > 1, np.diff(counts.offsets)
    data = counts.data[: counts.offsets[-1]][np.repeat(is_kept, lengths)]
    offsets = np.concatenate([[0], np.cumsum(lengths[is_kept])])
    return replace(counts, data=padded(data.tobytes()), offsets=offsets, counts=counts.counts[is_kept])


@dataclass(frozen=True)
class Edit:
    """An edit of `base`, which `make` learns from what `count` gives."""

    base: Tokenizer
    count: Count
    make: Callable[[WordCounts], Tokenizer]

    def measure_twin(
        self, counts: WordCounts, sample: list[bytes], heldout: Sequence[TextStream] | None = None
    ) -> HeldoutTokens | None:
        """A quick copy of the edit, on `heldout`. Without that, it leaves out the `sample` and is measured there."""
        text = heldout or [lambda: blocks_of(sample)]
        if not heldout:
            counts = _without(counts, self.count(text, 1))
        if np.count_nonzero(counts.counts > 1) > MANY_WORDS:
            counts = _without_single_words(counts)
        return _compared(self.base, self.make(counts), text, is_sampled=not heldout, threads=1)

    def run(
        self,
        streams: Sequence[TextStream],
        sample: list[bytes],
        heldout: Sequence[TextStream] | None,
        threads: int | None,
    ) -> tuple[Tokenizer, HeldoutTokens | None]:
        """The edit, which always learns from all of `streams`, and its measurement."""
        counts = self.count(streams, threads)
        if heldout is None:
            with ThreadPoolExecutor(min(thread_count(threads), 2)) as pool:
                measured, edited = pool.submit(self.measure_twin, counts, sample), pool.submit(self.make, counts)
                return edited.result(), measured.result()
        tokenizer = self.make(counts)
        if tokens := _compared(self.base, tokenizer, heldout, is_sampled=False, threads=threads):
            return tokenizer, tokens
        raise InputError("the held-out text is empty. Give other files, or none.")
