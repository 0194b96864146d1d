"""The sentences that SentencePiece is given: none that it would skip, and no more than it is asked to take."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

from mergelab.corpus.blocks import TextStream
from mergelab.corpus.readers.text import lines_by_block
from mergelab.corpus.store import LineBatch
from mergelab.errors import InputError, listing
from mergelab.trainers.sentencepiece.settings import TrainingSettings

RESERVED = "▅".encode()  # SentencePiece skips a row that holds this character


@dataclass(frozen=True)
class SentenceCounts:
    read: int  # lines
    split: int  # lines that were too long
    after_splitting: int
    sampled: int
    bytes_read: int
    read_by_language: dict[str, int]


class Sample(NamedTuple):
    langs: list[str]
    sentences: list[bytes]


def _as_one_text(streams: Sequence[TextStream]) -> Iterator[bytes]:
    """The blocks of some streams, with a line break before each document."""
    for stream in streams:
        for block in stream():
            text = b"\n".join(block.texts())
            yield text if block.continues else b"\n" + text


def line_batches(streams: Mapping[str, Sequence[TextStream]]) -> Iterator[LineBatch]:
    """The lines of each language that are not empty."""
    for lang, its_streams in streams.items():
        for lines in lines_by_block(("the training text", text) for text in _as_one_text(its_streams)):
            if filled := list(filter(None, lines)):
                yield LineBatch(lang, filled)


def split_long_line(line: bytes, limit: int, keep_space: bool) -> Iterator[bytes]:
    """Parts of at most `limit` bytes, cut at a space or else between characters.

    Without `keep_space` the space at a cut is dropped, for the dummy prefix to put back.
    """
    start = 0
    while len(line) - start > limit:
        end = line.rfind(b" ", start + 1, start + limit + 1)
        if end < 0:
            end = next(end for end in range(start + limit, start, -1) if line[end] & 0xC0 != 0x80)
        yield line[start:end]
        start = end + (line[end] == ord(" ") and not keep_space)
    if start < len(line):
        yield line[start:]


def sample_sentences(batches: Iterable[LineBatch], settings: TrainingSettings) -> tuple[Sample, SentenceCounts]:
    sample = Sample([], [])
    read: Counter[str] = Counter()
    limit, most = settings.max_sentence_length, settings.input_sentence_size
    split, sentences, size = 0, 0, 0
    choose = random.Random(settings.seed)
    for lang, lines in batches:
        read[lang] += len(lines)
        parts, lengths = lines, list(map(len, lines))
        size += sum(lengths)
        if max(lengths, default=0) > limit:
            split += sum(length > limit for length in lengths)
            parts = [part for line in lines for part in split_long_line(line, limit, not settings.add_dummy_prefix)]
        fitting = parts[: max(most - sentences, 0)]
        sample.langs.extend([lang] * len(fitting))
        sample.sentences.extend(fitting)
        if settings.shuffle_input_sentence:
            for number in range(len(fitting), len(parts)):  # reservoir sampling
                if (place := choose.randrange(sentences + number + 1)) < most:
                    sample.langs[place], sample.sentences[place] = lang, parts[number]
        sentences += len(parts)
    if not sentences:
        raise InputError("there is no training text for SentencePiece. Give it text with a line that is not empty.")
    if missing := [lang for lang in settings.weights if lang not in read]:
        raise InputError(
            f"'weights' names {listing(missing)}, but the training text is in {listing(sorted(read), 30)}. "
            "Correct the code, or leave it out."
        )
    by_language = dict(sorted(read.items()))
    return sample, SentenceCounts(read.total(), split, sentences, len(sample.sentences), size, by_language)


def training_rows(sample: Sample, settings: TrainingSettings) -> Iterator[bytes]:
    """Rows of `sentence<TAB>weight`. Each sentence is let go of as it is copied, so that the text is in memory once."""
    weights = {lang: settings.weights.get(lang, 1) for lang in set(sample.langs)}
    common = gcd(*weights.values())  # unigram training takes time for each repeat
    endings = {lang: b"\t%d" % (weight // common) for lang, weight in weights.items()}
    sample.sentences.reverse()
    for lang in sample.langs:
        yield sample.sentences.pop().replace(b"\t", b" ").replace(RESERVED, b" ") + endings[lang]
    if not settings.add_dummy_prefix:
        yield b" \t1"  # text without a space must still give the space a piece
