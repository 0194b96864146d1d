"""Figures that follow from counts."""

from collections.abc import Collection, Mapping
from typing import TypedDict

import numpy as np

RENYI_ORDER = 2.5


class FertilityFields(TypedDict):
    """Keyword arguments for the findings classes that summarise fertility."""

    fertility: dict[str, float]
    spread: float
    score: float | None
    mean: float
    worst: float


def fertility_summary(fertility: Mapping[str, float]) -> FertilityFields:
    values = list(fertility.values())
    spread = max(values) - min(values)
    return {
        "fertility": dict(fertility),
        "spread": spread,
        "score": 1000 / spread if spread else None,
        "mean": sum(values) / len(values),
        "worst": max(values),
    }


def gini(costs: Collection[float]) -> float:
    """Half the mean absolute difference between two costs, over the mean cost."""
    total = sum(costs)
    return sum(abs(one - other) for one in costs for other in costs) / (2 * len(costs) * total) if total else 0.0


def renyi_efficiency(counts: np.ndarray, vocab_size: int) -> float:
    """The Renyi entropy of the tokens' distribution, over that of a uniform one on the vocabulary."""
    used = counts[counts > 0]
    if len(used) < 2:
        return 0.0
    return float(np.log(np.sum((used / used.sum()) ** RENYI_ORDER)) / (1 - RENYI_ORDER) / np.log(vocab_size))
