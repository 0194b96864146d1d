"""Figures that follow from counts."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

RENYI_ORDER = 2.5
DRAWS_AT_ONCE = 1 << 20


def fertility_summary(fertility: Mapping[str, float]) -> dict[str, Any]:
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


def bootstrap_intervals(
    languages: Sequence[str], tokens: np.ndarray, units: np.ndarray, seed: int, resamples: int
) -> dict[str, Any] | None:
    """95% percentile intervals. `tokens` and `units` have a row for each topic and a column for each language.

    A resample draws whole rows, so what makes a topic costly in all languages does not widen the spread's interval.
    """
    topics = len(units)
    if not resamples or np.count_nonzero(units, axis=0).min() < 2:
        return None
    generator = np.random.default_rng(seed)
    columns = np.hstack([tokens, units]).astype(float)  # whole numbers, so their sums are exact in any order
    sums = []
    step = max(DRAWS_AT_ONCE // topics, 1)
    for done in range(0, resamples, step):
        rows = min(step, resamples - done)
        draws = generator.integers(topics, size=(rows, topics)) + topics * np.arange(rows)[:, None]
        sums.append(np.bincount(draws.ravel(), minlength=rows * topics).reshape(rows, topics).astype(float) @ columns)
    token_sums, unit_sums = np.hsplit(np.vstack(sums), 2)
    complete = unit_sums.all(axis=1)  # a resample may miss a language that is in few topics
    if not complete.any():
        return None
    fertility = token_sums[complete] / unit_sums[complete]
    figures = np.column_stack([fertility, np.ptp(fertility, axis=1), fertility.mean(axis=1), fertility.max(axis=1)])
    *by_language, spread, mean, worst = np.quantile(figures, [0.025, 0.975], axis=0).T.tolist()
    return {
        "level": 0.95,
        "seed": seed,
        "resamples": len(fertility),
        "topics": topics,
        "fertility": dict(zip(languages, by_language, strict=True)),
        "spread": spread,
        "mean": mean,
        "worst": worst,
    }
