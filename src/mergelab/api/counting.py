"""Word counts of strings and of files."""

from collections.abc import Iterable
from typing import Any

from mergelab.corpus.options import Reading
from mergelab.corpus.readers.finding import Inputs
from mergelab.corpus.reading import text_streams
from mergelab.counting.checks import streams_of_texts
from mergelab.counting.counter import count_words
from mergelab.counting.patterns import DEFAULT_DESIGN
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.progress import streams_with_progress


def chosen_pre_tokenizer(design: str | None, pattern: str | None) -> PreTokenizer:
    if pattern is None:
        return PreTokenizer.named(DEFAULT_DESIGN if design is None else design)
    if design is not None:
        raise InputError("both a design and a pattern are given. A design is a named pattern, so leave one out.")
    return PreTokenizer.from_pattern(pattern).check()


def count_texts(
    texts: Iterable[str],
    design: str | None = None,
    threads: int | None = None,
    *,
    pattern: str | None = None,
    normalization: str | None = None,
) -> WordCounts:
    """The word counts of some documents, which are taken exactly as they are."""
    return count_words(streams_of_texts(texts), chosen_pre_tokenizer(design, pattern), normalization, threads)


def count_files(
    files: Inputs,
    design: str | None = None,
    *,
    pattern: str | None = None,
    normalization: str | None = None,
    threads: int | None = None,
    **reading: Any,
) -> WordCounts:
    """The word counts of files, folders or patterns, of any size. `reading` says how to read them."""
    pre_tokenizer = chosen_pre_tokenizer(design, pattern)
    streams = text_streams(files, Reading.from_keywords(reading))
    return count_words(streams_with_progress(streams, "counting"), pre_tokenizer, normalization, threads)
