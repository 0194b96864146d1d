"""Looking numbers up in a sorted array."""

import numpy as np


def is_among(values: np.ndarray, rising: np.ndarray) -> np.ndarray:
    """As `np.isin`, which would sort both again on every call."""
    return np.searchsorted(rising, values, "right") > np.searchsorted(rising, values)
