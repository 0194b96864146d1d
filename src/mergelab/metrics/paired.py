"""Estimates with intervals, and tests of whether two tokenizers or rankings differ on the same text."""

import numpy as np
from numpy.typing import ArrayLike

from mergelab.metrics.intervals import LEVEL, RESAMPLES, TopicBootstrap, each_ratio, too_few_topics
from mergelab.records import Record


class Estimate(Record):
    """A figure and its 95% interval. The bounds are null where the topics or seeds are too few."""

    mean: float
    lower: float | None = None
    upper: float | None = None

    @property
    def shown_below_zero(self) -> bool:
        return self.upper is not None and self.upper < 0

    @property
    def shown_above_zero(self) -> bool:
        return self.lower is not None and self.lower > 0

    def text(self, form: str) -> str:
        interval = "" if self.lower is None else f" ({self.lower:{form}} to {self.upper:{form}})"
        return f"{self.mean:{form}}{interval}"


def ratio_estimates(
    numerators: np.ndarray, denominators: np.ndarray, seed: int = 0, resamples: int = RESAMPLES
) -> list[Estimate]:
    """`ratio_estimate` for each column, on the same resamples of the rows."""
    means = (numerators.sum(axis=0) / denominators.sum(axis=0)).tolist()
    estimates = [Estimate(mean=mean) for mean in means]
    if columns := [column for column, sizes in enumerate(denominators.T) if not too_few_topics(sizes)]:
        bootstrap = TopicBootstrap(numerators[:, columns], denominators[:, columns], seed, resamples)
        for column, lower, upper in zip(columns, *bootstrap.bounds(each_ratio), strict=True):
            estimates[column] = Estimate(mean=means[column], lower=lower, upper=upper)
    return estimates


def ratio_estimate(
    numerators: ArrayLike, denominators: ArrayLike, seed: int = 0, resamples: int = RESAMPLES
) -> Estimate:
    """The ratio of two sums over topics.

    For a paired comparison, take the difference in each topic first. With the tokens `a` and `b` of two tokenizers,
    `ratio_estimate(a - b, b)` is the share that the first costs more.
    """
    return ratio_estimates(np.c_[numerators], np.c_[denominators], seed, resamples)[0]


def seeded_estimates(
    numerators: np.ndarray, denominators: np.ndarray, seed: int = 0, resamples: int = RESAMPLES
) -> list[Estimate]:
    """`ratio_estimates` for numerators by training seed, topic and column, with intervals that cover seeds too.

    The bootstrap's margin for topics and Student's margin for seeds are added in quadrature. One seed says nothing
    of how seeds vary, and so gives no interval.
    """
    from scipy.special import stdtrit

    seeds = len(numerators)
    over_topics = ratio_estimates(numerators.mean(axis=0), denominators, seed, resamples)
    by_seed = numerators.sum(axis=1) / denominators.sum(axis=0)
    estimates = []
    for estimate, values in zip(over_topics, by_seed.T, strict=True):
        if estimate.upper is None or seeds < 2:
            estimates.append(Estimate(mean=estimate.mean))
            continue
        seed_margin = stdtrit(seeds - 1, (1 + LEVEL) / 2) * values.std(ddof=1) / np.sqrt(seeds)
        margin = np.hypot(estimate.upper - estimate.mean, seed_margin)
        estimates.append(Estimate(mean=estimate.mean, lower=estimate.mean - margin, upper=estimate.mean + margin))
    return estimates


class McNemar(Record):
    """McNemar's exact test of whether two systems are right equally often on the same cases."""

    only_first: int
    """The cases that only the first gets right."""
    only_second: int
    p_value: float
    """Two-sided."""


def mcnemar(first_right: ArrayLike, second_right: ArrayLike) -> McNemar:
    """Each argument says for each case whether a system got it right."""
    from scipy.special import bdtr

    first, second = np.asarray(first_right, bool), np.asarray(second_right, bool)
    only_first, only_second = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    tail = bdtr(min(only_first, only_second), only_first + only_second, 0.5)
    return McNemar(only_first=only_first, only_second=only_second, p_value=min(2 * tail, 1))
