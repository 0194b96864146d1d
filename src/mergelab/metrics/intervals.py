"""Confidence intervals for ratios of sums over topics, such as tokens over units, by the studentised bootstrap.

Numerators and denominators have a row for each topic and a column for each ratio. A resample draws whole rows, so
what makes a topic costly in every column does not widen the interval of a difference between columns. Columns that
share no topic, as unrelated languages do, are resampled apart, so that each keeps its number of topics. An interval is
the estimate, give or take its standard error times a critical value. That value is the 95th percentile, over the
resamples, of a resample's distance from the estimate in the resample's own standard errors. With a few
topics of unequal sizes that alone covers too seldom, so the value is never less than Student's for those sizes.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mergelab.records import Record

LEVEL = 0.95
RESAMPLES = 1000
# tests/metrics/test_coverage.py shows that intervals cover at least 90% of the time down to these two limits.
FEWEST_TOPICS = 6
FEWEST_EFFECTIVE_TOPICS = 3
FEWEST_TOPICS_IN_A_MIX = 2  # effective ones, for a language to keep its share in a figure over all languages
MOST_ROWS = 1000  # more topics are pooled into this many groups, which hardly changes an interval
LEAST_ERROR_SHARE = 0.2  # of the estimate's error. A resample of identical topics has none, and would be infinitely far
CELLS_AT_ONCE = 1 << 19
CONTENDING_ERRORS = 3  # a ratio within this many standard errors of the highest may be the highest in truth


class Ratios(NamedTuple):
    """The ratios of some samples of topics."""

    values: np.ndarray  # by sample and column
    influences: np.ndarray  # by sample, topic and column: how far the ratio moves without that topic


class Figures(NamedTuple):
    """Some figures and their jackknife standard errors, by sample and figure."""

    values: np.ndarray
    errors: np.ndarray


class Bounds(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray


def each_ratio(ratios: Ratios) -> Figures:
    return Figures(ratios.values, np.linalg.norm(ratios.influences, axis=1))


def mean_ratio(ratios: Ratios) -> Figures:
    return each_ratio(Ratios(ratios.values.mean(axis=1, keepdims=True), ratios.influences.mean(axis=2, keepdims=True)))


def pairwise_differences(ratios: Ratios) -> Figures:
    """Each column less each other one. A column less itself is included, so that a single column has a spread."""
    first, second = np.triu_indices(ratios.values.shape[1])
    covariance = ratios.influences.transpose(0, 2, 1) @ ratios.influences
    variance = covariance[:, first, first] + covariance[:, second, second] - 2 * covariance[:, first, second]
    return Figures(ratios.values[:, first] - ratios.values[:, second], np.sqrt(np.maximum(variance, 0)))


def relative_differences(ratios: Ratios, first: np.ndarray, second: np.ndarray) -> Figures:
    """How much the columns `first` exceed the columns `second`, as a share of those. The two are broadcast."""
    first, second = np.broadcast_arrays(first, second)
    quotients = ratios.values[:, first] / ratios.values[:, second]
    covariance = ratios.influences.transpose(0, 2, 1) @ ratios.influences
    unpaired = covariance[:, first, first] + quotients**2 * covariance[:, second, second]
    variance = unpaired - 2 * quotients * covariance[:, first, second]
    variance[variance < 1e-12 * unpaired] = 0  # less is rounding
    return Figures(quotients - 1, np.sqrt(variance) / ratios.values[:, second])


def _effective_topics(sizes: np.ndarray) -> np.ndarray:
    """How many topics of equal size would say as much as each column's (Kish's effective sample size)."""
    return sizes.sum(axis=0, dtype=float) ** 2 / np.square(sizes, dtype=float).sum(axis=0)


def _student_value(freedom: float) -> float:
    """Student's critical value by Fisher's expansion, which saves every job the import of SciPy."""
    z = NormalDist().inv_cdf((1 + LEVEL) / 2)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def too_few_topics(sizes: np.ndarray) -> str | None:
    """Why topics of these sizes give no interval, if they give none."""
    topics = np.count_nonzero(sizes)
    if topics < FEWEST_TOPICS:
        return f"a 95% interval needs {FEWEST_TOPICS} topics, and the text has {topics}"
    if _effective_topics(sizes) < FEWEST_EFFECTIVE_TOPICS:
        return f"the largest of the {topics:,} topics holds {sizes.max() / sizes.sum():.0%} of the text"
    return None


def _pooled(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= MOST_ROWS:
        return rows.astype(float)
    return np.array([rows[group::MOST_ROWS].sum(axis=0) for group in range(MOST_ROWS)], float)


def _families(denominators: np.ndarray) -> list[np.ndarray]:
    """The rows of each set of columns that are linked by sharing topics."""
    family = np.full(len(denominators), -1)
    for column, has_topic in enumerate(denominators.T > 0):
        family[has_topic | np.isin(family, family[has_topic & (family >= 0)])] = column
    return [np.flatnonzero(family == number) for number in np.unique(family[family >= 0])]


def _times_drawn(denominators: np.ndarray, seed: int, resamples: int) -> np.ndarray:
    """By resample and topic."""
    generator, topics = np.random.default_rng(seed), len(denominators)
    draws = np.hstack([generator.choice(rows, (resamples, len(rows))) for rows in _families(denominators)])
    draws += topics * np.arange(resamples)[:, None]
    return np.bincount(draws.ravel(), minlength=resamples * topics).reshape(resamples, topics).astype(float)


class TopicBootstrap:
    """The same seed and topics give the same resamples, whichever tokenizer the numerators come from."""

    def __init__(self, numerators: np.ndarray, denominators: np.ndarray, seed: int, resamples: int = RESAMPLES) -> None:
        self._numerators, self._denominators = _pooled(numerators), _pooled(denominators)
        self._times_drawn = _times_drawn(self._denominators, seed, resamples)
        self.observed = self._ratios(np.ones_like(self._times_drawn[:1]))

    def _ratios(self, times_drawn: np.ndarray) -> Ratios:
        totals = times_drawn @ self._denominators
        values = times_drawn @ self._numerators / totals
        influences = self._numerators - values[:, None] * self._denominators
        influences /= np.maximum(totals[:, None] - self._denominators, 1)
        influences *= np.sqrt(times_drawn)[:, :, None]
        return Ratios(values, influences)

    def _resampled(self) -> Iterator[Ratios]:
        topics, columns = self._numerators.shape
        step = max(CELLS_AT_ONCE // (columns * max(topics, columns)), 1)
        for start in range(0, len(self._times_drawn), step):
            yield self._ratios(self._times_drawn[start : start + step])

    def bounds(self, figures_of: Callable[[Ratios], Figures], simultaneous: bool = False, freedom: float = 0) -> Bounds:
        """An interval for each figure.

        Simultaneous ones hold at once along the figures' last axis, since they go by the largest distance there.
        `freedom` is for figures that rest on more topics than their smallest column has.
        """
        (estimates,), (errors,) = figures_of(self.observed)
        varies = errors > 1e-9 * np.abs(estimates)  # less is rounding
        distances = []
        with np.errstate(invalid="ignore", divide="ignore"):  # a resample may miss a language that is in few topics
            for resampled in map(figures_of, self._resampled()):
                distance = np.abs(resampled.values - estimates) / np.fmax(resampled.errors, LEAST_ERROR_SHARE * errors)
                distance = np.where(varies & np.isfinite(distance), distance, 0)
                distances.append(distance.max(axis=-1, keepdims=True) if simultaneous else distance)
        freedom = max(_effective_topics(self._denominators).min() - 1, freedom, 1)
        critical = np.quantile(np.vstack(distances), LEVEL, axis=0, method="weibull")
        margins = np.maximum(critical, _student_value(freedom)) * errors
        return Bounds(estimates - margins, estimates + margins)

    def worst(self) -> tuple[float, float]:
        """The interval of the highest ratio."""
        lower, upper = self.bounds(each_ratio, simultaneous=True)
        return max(float(lower.max()), 0), float(upper.max())

    def contenders(self, columns: np.ndarray) -> np.ndarray:
        """Those of the columns that may have the highest ratio."""
        highest = columns[self.observed.values[0, columns].argmax()]
        (shortfalls,), (errors,) = relative_differences(self.observed, columns, highest)
        return columns[shortfalls >= -CONTENDING_ERRORS * errors]

    def spread(self) -> tuple[float, float]:
        """The interval of the highest ratio less the lowest. Resampling that range itself would overstate it."""
        lower, upper = self.bounds(pairwise_differences, simultaneous=True)
        return float(np.maximum(lower, -upper).max()) + 0, float(np.maximum(upper, -lower).max()) + 0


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

    def reversed(self) -> "Estimate":
        """Of a difference as a share of the second cost: the second less the first, as a share of the first."""
        turned = {"mean": self.mean, "lower": self.upper, "upper": self.lower}
        return Estimate(**{key: 1 / max(1 + share, 1e-9) - 1 for key, share in turned.items() if share is not None})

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


def worst_estimate(costs: np.ndarray, denominators: np.ndarray, seed: int = 0, resamples: int = RESAMPLES) -> Estimate:
    """The highest ratio of any column."""
    estimate = Estimate(mean=(costs.sum(axis=0) / denominators.sum(axis=0)).max())
    if not any(map(too_few_topics, denominators.T)):
        estimate.lower, estimate.upper = TopicBootstrap(costs, denominators, seed, resamples).worst()
    return estimate


def worst_difference(
    costs: np.ndarray, other_costs: np.ndarray, denominators: np.ndarray, seed: int = 0, resamples: int = RESAMPLES
) -> Estimate:
    """How much one tokenizer's worst cost exceeds another's on the same topics, as a share of the other's.

    The highest of several nearly equal costs is too high, in the text and again in each resample, and a balanced
    tokenizer's costs are nearly equal. So the resamples set each language that may be the worst under one tokenizer
    against each that may be under the other, and the bounds hold whichever of them it is.
    """
    languages = denominators.shape[1]
    bootstrap = TopicBootstrap(np.hstack([costs, other_costs]), np.tile(denominators, 2), seed, resamples)
    worst, other_worst = bootstrap.observed.values.reshape(2, languages).max(axis=1)
    estimate = Estimate(mean=worst / other_worst - 1)
    if any(map(too_few_topics, denominators.T)):
        return estimate
    own, other = map(bootstrap.contenders, np.arange(2 * languages).reshape(2, languages))
    by_own = bootstrap.bounds(partial(relative_differences, first=own[:, None], second=other), simultaneous=True)
    by_other = bootstrap.bounds(partial(relative_differences, first=own, second=other[:, None]), simultaneous=True)
    estimate.lower = float(by_other.lower.max(axis=1).min())
    estimate.upper = float(by_own.upper.min(axis=1).max())
    return estimate


def _mixing(sizes: np.ndarray) -> np.ndarray:
    """A matrix that adds up the columns with too few topics of their own, and keeps each other one as it is.

    If together they still have too few, they join the smallest other column.
    """
    groups = np.arange(sizes.shape[1])
    is_thin = _effective_topics(sizes) < FEWEST_TOPICS_IN_A_MIX
    if is_thin.any():
        groups[is_thin] = is_thin.argmax()
        if not is_thin.all() and _effective_topics(sizes[:, is_thin].sum(axis=1)) < FEWEST_TOPICS_IN_A_MIX:
            groups[is_thin] = np.where(is_thin, np.inf, sizes.sum(axis=0)).argmin()
    return (groups[:, None] == np.unique(groups)).astype(float)


def mixed_estimates(
    costs: np.ndarray, sizes: np.ndarray, pairs: Sequence[tuple[int, int]], seed: int = 0, resamples: int = RESAMPLES
) -> tuple[list[Estimate], list[Estimate]]:
    """Each tokenizer's cost over all languages, and for each pair how much the first's exceeds the second's.

    `costs` is by tokenizer, topic and language. Each language keeps its share of `sizes` in every resample. If the
    mix varied, an interval would show how the languages differ, and not how well their costs are known.
    """
    first, second = np.array(pairs, int).reshape(-1, 2).T
    means = costs.sum(axis=(1, 2)) / sizes.sum()
    estimates = [Estimate(mean=mean) for mean in (*means, *(means[first] / means[second] - 1))]
    if not too_few_topics(sizes.sum(axis=1)):
        mixing = _mixing(sizes)
        shares = sizes.sum(axis=0) @ mixing / sizes.sum()
        bootstrap = TopicBootstrap(np.hstack(costs @ mixing), np.tile(sizes @ mixing, len(costs)), seed, resamples)

        def figures_of(ratios: Ratios) -> Figures:
            values = np.where(np.isnan(ratios.values), bootstrap.observed.values, ratios.values)  # of a missed language
            by_language = values, np.nan_to_num(ratios.influences)
            mixed = Ratios(*(each.reshape(*each.shape[:-1], len(costs), -1) @ shares for each in by_language))
            return Figures(
                *map(np.hstack, zip(each_ratio(mixed), relative_differences(mixed, first, second), strict=True))
            )

        freedom = _effective_topics(sizes.sum(axis=1)) - len(_families(sizes @ mixing))
        for estimate, *bounds in zip(estimates, *bootstrap.bounds(figures_of, freedom=float(freedom)), strict=True):
            estimate.lower, estimate.upper = map(float, bounds)
    return estimates[: len(costs)], estimates[len(costs) :]


def over_seeds(estimate: Estimate, by_seed: np.ndarray) -> Estimate:
    """An estimate from the mean over training seeds, with an interval that covers the figures `by_seed` too.

    The bootstrap's margin for topics and Student's margin for seeds are added in quadrature. One seed says nothing
    of how seeds vary, and so gives no interval.
    """
    from scipy.special import stdtrit

    seeds = len(by_seed)
    if estimate.upper is None or seeds < 2:
        return Estimate(mean=estimate.mean)
    seed_margin = stdtrit(seeds - 1, (1 + LEVEL) / 2) * by_seed.std(ddof=1) / np.sqrt(seeds)
    margin = np.hypot(estimate.upper - estimate.mean, seed_margin)
    return Estimate(mean=estimate.mean, lower=estimate.mean - margin, upper=estimate.mean + margin)


def seeded_estimates(
    numerators: np.ndarray, denominators: np.ndarray, seed: int = 0, resamples: int = RESAMPLES
) -> list[Estimate]:
    """`ratio_estimates` for numerators by training seed, topic and column, with intervals that cover seeds too."""
    over_topics = ratio_estimates(numerators.mean(axis=0), denominators, seed, resamples)
    return list(map(over_seeds, over_topics, (numerators.sum(axis=1) / denominators.sum(axis=0)).T))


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
