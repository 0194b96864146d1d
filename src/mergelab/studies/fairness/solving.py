"""Solving for the tokenizer that costs its languages most evenly.

Weighted BPE spends each merge where it saves the most weighted tokens, so at the right weights it is both even and
efficient. The weights are found first. A few finishing merges then close the gaps that their steps leave.
"""

import logging
from collections.abc import Sequence

import numpy as np

from mergelab.studies.fairness.choosing import most_even
from mergelab.studies.fairness.fitting import Fit, Size, fit_finished
from mergelab.studies.fairness.texts import Counted

MOST_ROUNDS = 10
CLOSE_ENOUGH = 0.005  # spread, as a share of the worst fertility
FINISHING_SHARES = (0.01, 0.03, 0.06, 0.12, 0.25)  # of the merges
WEIGHT_UNIT = 1000  # the lightest language's weight
LARGEST_LOG_STEP = 1.5
LARGEST_LOG_WEIGHT = np.log(1e5)

log = logging.getLogger(__name__)


def _weight_search(training: Counted, judging: Counted, size: Size) -> list[Fit]:
    """Multiply each weight by a power of its language's relative fertility, damping a language that overshoots."""
    log_weights = -np.log(training.units)
    gains = np.full(len(log_weights), 5.0)
    previous = np.zeros(len(log_weights))
    fits = []
    for _ in range(MOST_ROUNDS):
        log_weights = np.minimum(log_weights - log_weights.min(), LARGEST_LOG_WEIGHT)
        weights = np.rint(np.exp(log_weights) * WEIGHT_UNIT).astype(int).tolist()
        fits.append(fit := fit_finished(training, judging, weights, 0, size))
        log.info("weights %s give fertilities %s", weights, fit.fertility.round(4).tolist())
        if np.ptp(fit.fertility) <= CLOSE_ENOUGH * fit.fertility.max():
            break
        excess = np.log(fit.fertility) - np.log(fit.fertility).mean()
        gains *= np.where(excess * previous < 0, 0.5, np.where(abs(excess) > abs(previous) / 2, 1.3, 1.0))
        log_weights += np.clip(gains * excess, -LARGEST_LOG_STEP, LARGEST_LOG_STEP)
        previous = excess
    return fits


def _best(fits: Sequence[Fit]) -> Fit:
    return fits[most_even([fit.fertility.tolist() for fit in fits])]


def solve(training: Counted, judging: Counted, size: Size) -> Fit:
    """Merges come from `training` alone. `judging`, which may be the same text, only says who is worst off."""
    fits = _weight_search(training, judging, size)
    best = _best(fits)
    for finishing in sorted({round(share * len(best.vocabulary.merges)) for share in FINISHING_SHARES} - {0}):
        fits.append(fit_finished(training, judging, best.weights, finishing, size))
        log.info("%d finishing merges give fertilities %s", finishing, fits[-1].fertility.round(5).tolist())
    return _best(fits)
