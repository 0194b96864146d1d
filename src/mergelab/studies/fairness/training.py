"""Training the fertility tokenizers: at given weights, parity-aware, and solved to even out fertility.

Weighted BPE spends each merge where it saves the most weighted tokens, so at the right weights it is both even and
efficient. The solver finds the weights first. A few finishing merges then close the gaps that their steps leave.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import lcm
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from mergelab.counting.word_counts import add_dictionaries
from mergelab.files import write_json
from mergelab.studies.fairness.counts import Counted, summary_on
from mergelab.studies.fairness.findings import SweepEntry, Training
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.costs import train_finished
from mergelab.trainers.bpe.loop import Claimant
from mergelab.trainers.bpe.training import BpeTrainer, train_bpe
from mergelab.trainers.options import TrainingOptions, TrainingText

ParityCost = Literal["fertility", "tokens"]

MOST_ROUNDS = 10
CLOSE_ENOUGH = 0.005  # spread, as a share of the worst fertility
WORST_TOLERANCE = 0.005
FINISHING_SHARES = (0.01, 0.03, 0.06, 0.12, 0.25)  # of the merges
WEIGHT_UNIT = 1000  # the lightest language's weight
LARGEST_LOG_STEP = 1.5
LARGEST_LOG_WEIGHT = np.log(1e5)

log = logging.getLogger(__name__)


def fit_weighted(training: Counted, weights: Sequence[float], options: TrainingOptions) -> Tokenizer:
    """BPE as if each language's text were repeated by its weight."""
    exact = [Fraction(str(weight)) for weight in weights]
    scale = lcm(*(weight.denominator for weight in exact))
    pooled = add_dictionaries(training.counts, [int(weight * scale) for weight in exact])
    return train_bpe(pooled, options.vocab_size, options.min_frequency * scale, options.limit_alphabet)


def fit_parity_aware(
    training: Counted, judging: Counted, options: TrainingOptions, cost: ParityCost = "fertility"
) -> Tokenizer:
    """Parity-aware BPE (Foroutan et al. 2025): every merge is the best pair of the language then worst off."""
    languages = len(training.languages)
    lanes = [*training.counts, *judging.counts]
    trainer = BpeTrainer(lanes, options.vocab_size, options.limit_alphabet, training=languages)
    units = judging.units if cost == "fertility" else np.ones(languages)
    trainer.run(1, [Claimant(i, languages + i, units[i]) for i in range(languages)])
    return trainer.tokenizer()


def train_weighted(
    training: Path, tokenizer: Path, weights: list[float], min_frequency: int, options: TrainingOptions
) -> Training:
    text = Counted.load(training)
    trained = fit_weighted(text, weights, replace(options, min_frequency=min_frequency))
    trained.save(tokenizer.parent)
    return Training(vocab=len(trained), trained_languages=text.languages, weights=weights)


def train_parity_aware(
    training: Path, judging: Path, tokenizer: Path, cost: ParityCost, options: TrainingOptions
) -> Training:
    text = Counted.load(training)
    trained = fit_parity_aware(text, Counted.load(judging), options, cost)
    trained.save(tokenizer.parent)
    return Training(vocab=len(trained), trained_languages=text.languages, cost=cost)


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


class SolverFit(NamedTuple):
    tokenizer: Tokenizer
    weights: Sequence[int]
    finishing: int  # how many of the last merges went to whichever language was worst off
    fertility: list[float]  # on the judging text


def most_even(fertilities: Sequence[Sequence[float]]) -> int:
    """Which has the least spread, among those whose worst fertility is near the least found. The first on a tie.

    Spread alone would reward making the best language worse.
    """
    bound = min(map(max, fertilities)) * (1 + WORST_TOLERANCE)
    near = [number for number, values in enumerate(fertilities) if max(values) <= bound]
    return min(near, key=lambda number: max(fertilities[number]) - min(fertilities[number]))


def _fit(
    training: Counted, judging: Counted, weights: Sequence[int], finishing: int, options: TrainingOptions
) -> SolverFit:
    text = TrainingText(training.counts, weights)
    tokenizer, fertility = train_finished(text, judging.counts, judging.units.tolist(), finishing, options)
    log.info("weights %s and %d finishing merges give fertilities %s", weights, finishing, np.round(fertility, 5))
    return SolverFit(tokenizer, weights, finishing, fertility)


def _weight_search(training: Counted, judging: Counted, options: TrainingOptions) -> list[SolverFit]:
    """Multiply each weight by a power of its language's relative fertility, damping a language that overshoots."""
    log_weights = -np.log(training.units)
    gains = np.full(len(log_weights), 5.0)
    previous = np.zeros(len(log_weights))
    fits = []
    for _ in range(MOST_ROUNDS):
        log_weights = np.minimum(log_weights - log_weights.min(), LARGEST_LOG_WEIGHT)
        weights = np.rint(np.exp(log_weights) * WEIGHT_UNIT).astype(int).tolist()
        fits.append(_fit(training, judging, weights, 0, options))
        fertility = fits[-1].fertility
        if np.ptp(fertility) <= CLOSE_ENOUGH * max(fertility):
            break
        excess = np.log(fertility) - np.log(fertility).mean()
        has_overshot, is_slow = excess * previous < 0, abs(excess) > abs(previous) / 2
        gains *= np.select([has_overshot, is_slow], [0.5, 1.3], default=1.0)
        log_weights += np.clip(gains * excess, -LARGEST_LOG_STEP, LARGEST_LOG_STEP)
        previous = excess
    return fits


def _best(fits: Sequence[SolverFit]) -> SolverFit:
    return fits[most_even([fit.fertility for fit in fits])]


def solve(training: Counted, judging: Counted, options: TrainingOptions) -> SolverFit:
    """Merges come from `training` alone. `judging`, which may be the same text, only says who is worst off."""
    fits = _weight_search(training, judging, options)
    best = _best(fits)
    merges = len(best.tokenizer.merge_strings())
    for finishing in sorted({round(share * merges) for share in FINISHING_SHARES} - {0}):
        fits.append(_fit(training, judging, best.weights, finishing, options))
    return _best(fits)


def train_solved(training: Path, judging: Path, tokenizer: Path, options: TrainingOptions) -> Training:
    text = Counted.load(training)
    fit = solve(text, text if judging == training else Counted.load(judging), options)
    fit.tokenizer.save(tokenizer.parent)
    return Training(
        vocab=len(fit.tokenizer),
        trained_languages=text.languages,
        weights=[weight / WEIGHT_UNIT for weight in fit.weights],
        finishing_merges=fit.finishing,
    )
