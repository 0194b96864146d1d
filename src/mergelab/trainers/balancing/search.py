"""The search for the tokenizer whose worst-off language pays least.

A trainer spends each token where it saves the most weighted text, so at the right weights the languages' costs are
equal and no token is wasted. The search refits with more weight on the dearer languages. BPE's costs move in steps as
the weights change, so it is also fitted with merges that go to whichever language is worst off.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.costs import judges_of, train_judged
from mergelab.trainers.balancing.record import BalancedFit, ComparedFit, CostChoice
from mergelab.trainers.balancing.validation import ValidationText
from mergelab.trainers.options import TrainingOptions, TrainingText

WORST_TOLERANCE = 0.005  # worst costs within this share of the least are as good as it
MOST_ROUNDS = {"bpe": 3}  # its finishing merges close the gaps that further rounds would
MOST_ROUNDS_OTHERWISE = 6
FINISHING_SHARES = {"last tenth to the worst off": 0.1, "all to the worst off": 1.0}  # of the vocabulary

WEIGHT_UNIT = 100  # the lightest language's weight, as trainers take whole numbers
LARGEST_LOG_WEIGHT = np.log(1e5)
LARGEST_LOG_STEP = 2.0
# A language's elasticity is the share by which its cost falls when its weight rises by a small share.
USUAL_ELASTICITY, LEAST_ELASTICITY, MOST_ELASTICITY = 0.12, 0.03, 0.4
TRUST_IN_ELASTICITY = 0.05  # an estimate counts as much as a step whose square is this

log = logging.getLogger(__name__)


class Balanced(NamedTuple):
    tokenizer: Tokenizer
    plain: Tokenizer  # the same method, with every text counted once
    fit: BalancedFit


def best_fit(fits: Sequence[ComparedFit]) -> ComparedFit:
    """The least mean cost, among the fits whose worst cost is near the least found. The first on a tie."""
    bound = min(fit.worst for fit in fits) * (1 + WORST_TOLERANCE)
    return min((fit for fit in fits if fit.worst <= bound), key=lambda fit: fit.mean)


def whole_weights(log_weights: np.ndarray) -> list[int]:
    ratios = np.exp(np.minimum(log_weights - log_weights.min(), LARGEST_LOG_WEIGHT))
    weights = np.rint(ratios * WEIGHT_UNIT).astype(np.int64)
    return (weights // np.gcd.reduce(weights)).tolist()


def equal_shares(text: TrainingText) -> np.ndarray:
    """The logarithms of the weights at which every language has as many bytes."""
    return -np.log([counts.weighted_size() for counts in text.counts])


def _centred_logs(by_language: dict[str, float]) -> np.ndarray:
    logs = np.log(list(by_language.values()))
    return logs - logs.mean()


class _Search:
    """The fits so far, and the means to add one."""

    def __init__(
        self, method: str, text: TrainingText, validation: ValidationText, options: TrainingOptions, cost: CostChoice
    ) -> None:
        self.method, self.text, self.options = method, text, options
        self.languages = list(validation.lines)
        self.judges, self.cost = judges_of(method, text, validation, options, cost)
        self.fits: list[ComparedFit] = []
        self.tokenizers: dict[str, Tokenizer] = {}

    def add(self, name: str, log_weights: np.ndarray, finishing_share: float = 0.0) -> ComparedFit:
        weights = whole_weights(log_weights)
        text = replace(self.text, weights=weights)
        finishing = round(finishing_share * self.options.vocab_size)
        tokenizer, costs = train_judged(self.method, text, self.judges, self.options, finishing)
        fit = ComparedFit(
            name=name,
            weights={lang: weight / min(weights) for lang, weight in zip(self.languages, weights, strict=True)},
            finishing_share=finishing_share,
            costs=dict(zip(self.languages, costs, strict=True)),
        )
        log.info("%s: worst cost %.4f, mean cost %.4f", name, fit.worst, fit.mean)
        self.fits.append(fit)
        self.tokenizers[name] = tokenizer
        return fit

    def even_out(self, rounds: int) -> None:
        """Step to the weights at which all costs would meet, and learn each language's elasticity from each step."""
        latest, before = sorted(self.fits, key=lambda fit: fit.worst)
        elasticities = np.full(len(self.languages), USUAL_ELASTICITY)
        for number in range(1, rounds + 1):
            if latest.worst <= min(latest.costs.values()) * (1 + WORST_TOLERANCE):
                return
            log_weights, log_costs = _centred_logs(latest.weights), _centred_logs(latest.costs)
            raised, saved = log_weights - _centred_logs(before.weights), _centred_logs(before.costs) - log_costs
            elasticities = (TRUST_IN_ELASTICITY * elasticities + raised * saved) / (TRUST_IN_ELASTICITY + raised**2)
            elasticities = elasticities.clip(LEAST_ELASTICITY, MOST_ELASTICITY)
            common_cost = np.average(log_costs, weights=1 / elasticities)
            steps = ((log_costs - common_cost) / elasticities).clip(-LARGEST_LOG_STEP, LARGEST_LOG_STEP)
            before, latest = latest, self.add(f"reweighted {number}", log_weights + steps)


def train_balanced(
    method: str, text: TrainingText, validation: ValidationText, options: TrainingOptions, cost: CostChoice = "auto"
) -> Balanced:
    """Tokens are learned from `text` alone, whose own weights are ignored. `validation` only says who is worst off."""
    search = _Search(method, text, validation, options, cost)
    search.add("plain", np.zeros(len(text.counts)))
    if len(text.counts) > 1:
        search.add("equal shares", equal_shares(text))
        search.even_out(MOST_ROUNDS.get(method, MOST_ROUNDS_OTHERWISE))
        if method == "bpe":
            log_weights = _centred_logs(best_fit(search.fits).weights)
            for name, share in FINISHING_SHARES.items():
                search.add(name, log_weights, share)
    chosen = best_fit(search.fits)
    fit = BalancedFit(
        **dict(search.cost),
        chosen_on=validation.part,
        lines={lang: len(lines) for lang, lines in validation.lines.items()},
        chosen=chosen,
        fits=search.fits,
    )
    return Balanced(search.tokenizers[chosen.name], search.tokenizers["plain"], fit)
