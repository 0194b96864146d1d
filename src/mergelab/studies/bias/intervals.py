"""Estimates from several models. Each takes tokens' `ids`, and `values` with a row for each model's seed.

The regression runs on each token's mean over the seeds, and its interval covers how tokens differ. Student's margin
for how the seeds' own estimates differ is added to that in quadrature.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from mergelab.studies.bias.findings import Effect
from mergelab.studies.shared.window.findings import Interval, Jump
from mergelab.studies.shared.window.regression import LEAST_TOKENS_A_SIDE, common_slope_jump, interval, least_squares

LEAST_TOKENS_FOR_AN_INTERVAL = 50  # on each side. With fewer, a 95% interval can cover less than 90% of the time.
Estimate = TypeVar("Estimate", bound=Interval)


def _over_seeds(estimator: Callable[[np.ndarray], Estimate], values: np.ndarray, tokens_a_side: int) -> Estimate:
    pooled, seeds = estimator(values.mean(axis=0)), len(values)
    if pooled.estimate is None or pooled.upper is None or pooled.stderr is None:
        return pooled
    if seeds > 1:
        from scipy.special import stdtrit

        seed_error = float(np.array([estimator(row).estimate for row in values]).std(ddof=1) / np.sqrt(seeds))
        margin = float(np.hypot(pooled.upper - pooled.estimate, stdtrit(seeds - 1, 0.975) * seed_error))
        pooled.lower, pooled.upper = pooled.estimate - margin, pooled.estimate + margin
        pooled.stderr = float(np.hypot(pooled.stderr, seed_error))
    if tokens_a_side < LEAST_TOKENS_FOR_AN_INTERVAL:
        pooled.lower, pooled.upper = None, None
    return pooled


def jump(
    ids: np.ndarray, values: np.ndarray, cutoff: int, half_width: int, method: Callable[..., Jump] = common_slope_jump
) -> Jump:
    below, above = np.histogram(ids, [cutoff - half_width - 0.5, cutoff - 0.5, cutoff + half_width - 0.5])[0]
    return _over_seeds(lambda row: method(ids, row, cutoff, half_width), values, min(below, above))


def jump_effect(ids: np.ndarray, values: np.ndarray, cutoff: int, half_width: int) -> Effect:
    """The jump without its lines."""
    return Effect(**jump(ids, values, cutoff, half_width).model_dump(exclude={"lines"}))


def level(ids: np.ndarray, values: np.ndarray, at: int | None = None) -> Effect:
    """The tokens' mean value, or that of the line through them `at` an id."""

    def estimator(row: np.ndarray) -> Interval:
        if len(ids) < LEAST_TOKENS_A_SIDE:
            return interval()
        fit = least_squares([] if at is None else [(ids - at) / 1000], row)
        return interval(fit.coefficients[0], fit.variances[0])

    return Effect(**_over_seeds(estimator, values, len(ids)).model_dump(), tokens=len(ids))
