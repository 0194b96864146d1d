"""The jump of a quantity at the cutoff."""

import numpy as np


def jump_statistic(ids: np.ndarray, values: np.ndarray, cutoff: int) -> float | None:
    """The t statistic of `treat` in `value ~ id + treat` with HC1 errors, or None where the data cannot give one."""
    treat = ids < cutoff
    if min(treat.sum(), (~treat).sum()) < 2:
        return None
    design = np.column_stack([np.ones(len(ids)), (ids - cutoff) / 1000, treat])
    influence = np.linalg.pinv(design)
    coefficients = influence @ values
    residuals = values - design @ coefficients
    variance = ((influence[2] * residuals) ** 2).sum() * len(ids) / (len(ids) - 3)
    if variance < 1e-20:  # a perfect fit
        return 0.0 if abs(coefficients[2]) < 1e-9 else None
    return float(coefficients[2] / np.sqrt(variance))
