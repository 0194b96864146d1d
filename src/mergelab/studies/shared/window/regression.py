"""Regression discontinuity estimates. A jump is the value just below the cutoff less the value just above it."""

from collections.abc import Iterable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mergelab.studies.shared.window.findings import Interval, Jump, Line

Z_95 = NormalDist().inv_cdf(0.975)
LEAST_TOKENS_A_SIDE = 3


class LeastSquares(NamedTuple):
    coefficients: np.ndarray
    variances: np.ndarray  # HC1


def least_squares(columns: list[np.ndarray], values: np.ndarray, weights: np.ndarray | float = 1.0) -> LeastSquares:
    """Fit an intercept, which comes first, and `columns`."""
    design = np.column_stack([np.ones(len(values)), *columns])
    weighted = design.T * weights
    # einsum adds up on one thread, where BLAS would let the number of threads change the last digits.
    influence = np.einsum("ij,jn->in", np.linalg.inv(np.einsum("in,nj->ij", weighted, design)), weighted)
    coefficients = (influence * values).sum(axis=1)
    residuals = values - (design * coefficients).sum(axis=1)
    count, size = design.shape
    return LeastSquares(coefficients, ((influence * residuals) ** 2).sum(axis=1) * count / (count - size))


def interval(estimate: float | None = None, variance: float = 0.0) -> Interval:
    if estimate is None:
        return Interval()
    margin = Z_95 * variance**0.5
    return Interval(estimate=estimate, stderr=variance**0.5, lower=estimate - margin, upper=estimate + margin)


def _lines(below: Iterable[float], above: Iterable[float]) -> dict[str, Line]:
    sides = {"observed": below, "oov": above}
    return {side: Line(at_cutoff=level, slope=slope) for side, (level, slope) in sides.items()}


def common_slope_jump(ids: np.ndarray, values: np.ndarray, cutoff: int, half_width: int) -> Jump:
    """The estimate of Lesci et al.: `treat` in `value ~ id/1000 + treat`."""
    inside = (cutoff - half_width <= ids) & (ids < cutoff + half_width)
    distance, values = (ids[inside] - cutoff) / 1000, values[inside]
    treat = distance < 0
    if min(treat.sum(), (~treat).sum()) < LEAST_TOKENS_A_SIDE:
        return Jump(tokens=len(values))
    fit = least_squares([distance, treat], values)
    level, slope, jump = fit.coefficients
    lines = _lines((level + jump, slope), (level, slope))
    return Jump(**dict(interval(jump, fit.variances[2])), tokens=len(values), lines=lines)


def local_linear_jump(ids: np.ndarray, values: np.ndarray, cutoff: int, bandwidth: int) -> Jump:
    """A line for each side, fitted with weights that fall from 1 at the cutoff to 0 at `bandwidth` from it."""
    weights = 1 - np.abs(ids - cutoff) / bandwidth
    sides = [(weights > 0) & side for side in (ids < cutoff, ids >= cutoff)]
    tokens = int((weights > 0).sum())
    if min(side.sum() for side in sides) < LEAST_TOKENS_A_SIDE:
        return Jump(tokens=tokens)
    below, above = (least_squares([(ids[side] - cutoff) / 1000], values[side], weights[side]) for side in sides)
    jump = interval(below.coefficients[0] - above.coefficients[0], below.variances[0] + above.variances[0])
    return Jump(**dict(jump), tokens=tokens, lines=_lines(below.coefficients, above.coefficients))
