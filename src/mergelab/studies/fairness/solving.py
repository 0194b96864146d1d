"""Solving for the tokenizer whose languages have the most even fertility.

Weighted BPE spends each merge where it saves the most weighted tokens, so at the right weights it is both even and
efficient. The weights are found first. A few finishing merges then close the gaps that their steps leave.
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mergelab.studies.fairness.findings import Training
from mergelab.studies.fairness.texts import Counted
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.finishing import train_finished
from mergelab.trainers.options import TrainingOptions, TrainingText

MOST_ROUNDS = 10
CLOSE_ENOUGH = 0.005  # spread, as a share of the worst fertility
WORST_TOLERANCE = 0.005
FINISHING_SHARES = (0.01, 0.03, 0.06, 0.12, 0.25)  # of the merges
WEIGHT_UNIT = 1000  # the lightest language's weight
LARGEST_LOG_STEP = 1.5
LARGEST_LOG_WEIGHT = np.log(1e5)

log = logging.getLogger(__name__)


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
