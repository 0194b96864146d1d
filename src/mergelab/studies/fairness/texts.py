"""The fairness study's texts. A language's text is one string: its documents in split order, joined by newlines.

A prepared text is a folder, known by its index file. So are its word counts, known by the file of their units.
A training text that is only counted, from a corpus in several pieces, holds just its documents' edges: see edges.py.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from mmap import mmap
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock, TextStream, block_of
from mergelab.corpus.store import Corpus
from mergelab.corpus.store.joined import JoinedText, read_joined, write_joined
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.units import count_units
from mergelab.counting.word_counts import WordCounts, add_saved
from mergelab.files import read_json
from mergelab.records import Record
from mergelab.studies.fairness.word_ends import next_word_end

# Cuts before each space, as metaspace does, but adds and replaces nothing. Indentation stays in one piece.
BEFORE_SPACES = r" ?[^ ]+| +(?![^ ])"


class TextIndex(Record):
    languages: list[str]
    topics: list[str]


class Counted(NamedTuple):
    """One text, as training sees it."""

    languages: list[str]
    counts: Sequence[WordCounts]
    units: np.ndarray

    @classmethod
    def load(cls, units_file: Path) -> Self:
        units = read_json(units_file)
        counts = [WordCounts.load(_counts_path(units_file, lang)) for lang in units]
        return cls(list(units), counts, np.array(list(units.values())))


def _text_path(index: Path, lang: str) -> Path:
    return index.parent / f"text/{lang}.txt"


def _counts_path(units_file: Path, lang: str) -> Path:
    return units_file.with_name(f"{lang}.npz")


def join_text(corpus: Path, split: Path, result: Path, text: str, name: str, languages: list[str]) -> TextIndex:
    """`text` is a part of the split, or `target` for all of the corpus, which the config calls `name`."""
    selection = Corpus(corpus, split, None if text == "target" else text)
    write_joined(selection, name, languages, [_text_path(result, lang) for lang in languages])
    return TextIndex(languages=languages, topics=selection.topics())


def read_text(index: Path) -> dict[str, JoinedText]:
    return {lang: read_joined(_text_path(index, lang)) for lang in TextIndex.read(index).languages}


def common_names(topics: Sequence[list[str]]) -> Sequence[list[str]]:
    """Each language's topics, under names that match those of their translations.

    Under `documents: lines`, topics are named after each language's own file. Files of one length are split alike, so
    there the topics are matched by their order.
    """
    names = [name for each in topics for name in each]
    are_all_distinct = len(set(names)) == len(names)
    return [topics[0]] * len(topics) if are_all_distinct and len(set(map(len, topics))) == 1 else topics


def _blocks(data: bytes | mmap, start: int, end: int) -> Iterator[TextBlock]:
    """`data[start:end]` as one document."""
    position = start
    while position < end:
        cut = min(position + BLOCK_BYTES, end)
        while cut < end and data[cut] >> 6 == 0b10:  # inside a character
            cut += 1
        yield block_of([data[position:cut]], continues=position > start)
        position = cut


def save_counts(
    texts: Mapping[str, Sequence[TextStream]], design: str | None, normalization: str | None, result: Path, threads: int
) -> None:
    """Save each language's word counts beside `result`. No design means BEFORE_SPACES."""
    pre_tokenizer = PreTokenizer.named(design) if design else PreTokenizer.from_pattern(BEFORE_SPACES)
    for lang, streams in texts.items():
        count_words(streams, pre_tokenizer, normalization, threads).save(_counts_path(result, lang))


def count_shard(
    index: Path, result: Path, shard: int, shards: int, design: str | None, normalization: str | None, threads: int
) -> dict[str, int]:
    """Count one of `shards` stretches of each language's text."""
    stretches, units = {}, {}
    for lang, (data, *_) in read_text(index).items():
        start = next_word_end(data, len(data) * shard // shards) if shard else 0
        end = next_word_end(data, len(data) * (shard + 1) // shards)
        stretches[lang] = [partial(_blocks, data, start, end)]
        units[lang] = count_units(memoryview(data)[start:end])
    save_counts(stretches, design, normalization, result, threads)
    return units


def add_shards(shards: list[Path], result: Path) -> dict[str, int]:
    units = [read_json(shard) for shard in shards]
    for lang in units[0]:
        add_saved([_counts_path(shard, lang) for shard in shards]).save(_counts_path(result, lang))
    return {lang: sum(each[lang] for each in units) for lang in units[0]}
