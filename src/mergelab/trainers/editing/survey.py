"""One pass over the text, before it is counted: which characters it has, and a sample to hold out."""

import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise
from threading import Lock
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextBlock, TextStream
from mergelab.counting.classes import CODE_POINTS
from mergelab.errors import InputError
from mergelab.kernels.threads import SharedIterators, run_on_threads, thread_count
from mergelab.trainers.bpe.alphabet import count_characters

HELDOUT_SHARE = 1 / 20
MOST_HELDOUT_BYTES = 1 << 20
LONGEST_PASSAGE = 1 << 15
# Where a passage may start, by preference: at a line, at a word, at a character.
PASSAGE_STARTS = [re.compile(pattern) for pattern in (rb"(?<=\n)[^\n]", rb" ", rb"[^\x80-\xbf]")]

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
