"""The word counts of a joined text, on which the fertility tokenizers are trained, and the fertilities that follow.

A language's text is counted as one string, so a pre-token can span the line end between two documents.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock, TextStream, block_of
from mergelab.corpus.store.joined import JoinedText
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.units import count_units
from mergelab.counting.word_counts import WordCounts
from mergelab.files import read_json
from mergelab.metrics.catalogue import fertility_summary
from mergelab.studies.fairness.findings import Curve, FertilitySummary
from mergelab.studies.shared.joining_jobs import read_text
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.replay import tokens_by_size

CURVE_POINTS = 24


class Counted(NamedTuple):
    """One text, as training sees it. It is known by the file of its units, beside which lie its word counts."""

    languages: list[str]
    counts: Sequence[WordCounts]
    units: np.ndarray

    @classmethod
    def load(cls, units_file: Path) -> Self:
        units = read_json(units_file)
        counts = [WordCounts.load(units_file.with_name(f"{lang}.npz")) for lang in units]
        return cls(list(units), counts, np.array(list(units.values())))


def _as_one_document(text: JoinedText) -> list[TextStream]:
    """A stream for each block, so that threads can take them in turn."""

    def character_start(position: int) -> int:
        while text.data[position] >> 6 == 0b10:
            position -= 1
        return position

    def stream(start: int, end: int) -> Iterator[TextBlock]:
        yield block_of([text.data[start:end]], continues=start > 0)

    cuts = [*map(character_start, range(0, len(text.data), BLOCK_BYTES)), len(text.data)]
    return [partial(stream, start, end) for start, end in pairwise(cuts)]


def count_joined(index: Path, design: str, normalization: str | None, result: Path, threads: int) -> dict[str, int]:
    """Save each language's word counts, and give its units."""
    pre_tokenizer = PreTokenizer.named(design)
    units = {}
    for lang, text in read_text(index).items():
        count_words(_as_one_document(text), pre_tokenizer, normalization, threads).save(result.with_name(f"{lang}.npz"))
        units[lang] = count_units(text.data)
    return units


def _fertility_by_merges(tokenizer: Tokenizer, text: Counted) -> dict[str, np.ndarray]:
    columns = zip(text.languages, text.counts, text.units, strict=True)
    return {lang: tokens_by_size(counts, tokenizer) / units for lang, counts, units in columns}


def summary_on(tokenizer: Tokenizer, text: Counted) -> FertilitySummary:
    fertility = {lang: float(curve[-1]) for lang, curve in _fertility_by_merges(tokenizer, text).items()}
    return FertilitySummary(**fertility_summary(fertility))


def truncated_curve(tokenizer: Tokenizer, text: Counted, block: str) -> Curve:
    """Fertility from the bare alphabet to the whole vocabulary, at sizes that lie closer where it falls fastest."""
    all_merges = len(tokenizer.merge_strings())
    merges = np.unique(np.arange(CURVE_POINTS + 1) ** 2 * all_merges // CURVE_POINTS**2)
    return Curve(
        on=block,
        vocab=(len(tokenizer) - all_merges + merges).tolist(),
        fertility={
            lang: each[merges].round(4).tolist() for lang, each in _fertility_by_merges(tokenizer, text).items()
        },
    )
