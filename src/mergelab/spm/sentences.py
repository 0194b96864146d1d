"""The sentences that SentencePiece is given: none that it would skip, and no more than it is asked to take."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from math import gcd
from typing import Any

from mergelab.corpus.store import Line
from mergelab.errors import InputError, listing
from mergelab.spm.settings import TrainingSettings

RESERVED = "▅".encode()  # SentencePiece skips a row that holds this character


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


def sample_sentences(lines: Iterable[Line], settings: TrainingSettings) -> tuple[list[Line], dict[str, Any]]:
    """The sentences, and how many sentences were read, split and sampled."""
    rows: list[Line] = []
    read: Counter[str] = Counter()
    limit, most = settings.max_sentence_length, settings.input_sentence_size
    split = sentences = size = 0
    choose = random.Random(settings.seed)
    for lang, line in lines:
        read[lang] += 1
        size += len(line)
        parts: Iterable[bytes] = (line,)
        if len(line) > limit:
            split += 1
            parts = split_long_line(line, limit, not settings.add_dummy_prefix)
        for part in parts:
            row = Line(lang, part)
            sentences += 1
            if sentences <= most:
                rows.append(row)
            elif (place := choose.randrange(sentences)) < most:  # reservoir sampling
                rows[place] = row
    if not rows:
        raise InputError("there is no training text for SentencePiece. Check 'languages' and 'split'.")
    if missing := [lang for lang in settings.weights if lang not in read]:
        raise InputError(
            f"'weights' names {listing(missing)}, but the training text is in {listing(sorted(read), 30)}. "
            "Correct the code, or leave it out."
        )
    counts = {"read": read.total(), "split": split, "after_splitting": sentences, "sampled": len(rows)}
    return rows, {**counts, "bytes_read": size, "read_by_language": dict(sorted(read.items()))}


def training_rows(sentences: list[Line], settings: TrainingSettings) -> Iterator[bytes]:
    """Rows of `sentence<TAB>weight`. Each sentence is let go of as it is copied, so that the text is in memory once."""
    weights = {lang: settings.weights.get(lang, 1) for lang in {lang for lang, _ in sentences}}
    common = gcd(*weights.values())  # unigram training takes time for each repeat
    sentences.reverse()
    while sentences:
        lang, sentence = sentences.pop()
        yield b"%b\t%d" % (sentence.replace(b"\t", b" ").replace(RESERVED, b" "), weights[lang] // common)
    if not settings.add_dummy_prefix:
        yield b" \t1"  # text without a space must still give the space a piece
