"""Fertilities of the study's own tokenizers from word counts alone, and the choice among the sweep's."""

from pathlib import Path

import numpy as np

from mergelab.files import write_json
from mergelab.metrics.catalogue import fertility_summary
from mergelab.studies.fairness.findings import Curve, FertilitySummary, SweepEntry, Training
from mergelab.studies.fairness.texts import Counted
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.replay import tokens_by_size

CURVE_POINTS = 24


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


def choose_from_sweep(
    folders: list[str],
    candidates: list[Path],
    trainings: list[Path],
    blocks: list[str],
    counted: list[Path],
    chosen_on: str,
    sweep: Path,
    tokenizer: Path,
) -> Training:
    """Measure each candidate on each block's counts, and keep the one of least spread on `chosen_on`."""
    texts = dict(zip(blocks, map(Counted.load, counted), strict=True))
    entries = []
    for folder, candidate, training in zip(folders, map(load_tokenizer, candidates), trainings, strict=True):
        summaries = {block: summary_on(candidate, text) for block, text in texts.items()}
        entries.append(SweepEntry.model_validate({**dict(Training.read(training)), "folder": folder, **summaries}))
    write_json(sweep, entries)
    winner = min(range(len(entries)), key=lambda number: entries[number].blocks[chosen_on].spread)
    load_tokenizer(candidates[winner]).save(tokenizer.parent)
    return Training.read(trainings[winner])
