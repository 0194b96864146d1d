"""How good an order of candidates is. Every case counts, with or without a right candidate."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any

from mergelab.studies.ime.benchmark import Case
from mergelab.studies.ime.reranking import POLICIES, Ranked


@lru_cache(1 << 16)
def edit_distance(one: str, other: str) -> int:
    row = list(range(len(other) + 1))
    for number, character in enumerate(one, 1):
        above, row = row, [number]
        for place, theirs in enumerate(other):
            row.append(min(above[place] + (character != theirs), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


def _rank(case: Case, order: Sequence[int]) -> float:
    """Of the first right candidate, from 1. Infinite if there is none."""
    right = (rank for rank, position in enumerate(order, 1) if case.candidates[position] in case.answers)
    return next(right, float("inf"))


def _error_rate(case: Case, order: Sequence[int]) -> float:
    first = case.candidates[order[0]] if order else ""
    return min(edit_distance(first, answer) / len(answer) for answer in case.answers)


def _group_metrics(group: Sequence[tuple[Case, Ranked]], policy: str) -> dict[str, Any]:
    ranks = [_rank(case, ranked.orders[policy]) for case, ranked in group]
    changes = [
        (rank == 1) - (_rank(case, r.orders["converter"]) == 1) for rank, (case, r) in zip(ranks, group, strict=True)
    ]
    shares: dict[str, Sequence[float]] = {
        "top1": [rank == 1 for rank in ranks],
        "top5": [rank <= 5 for rank in ranks],
        "pool_recall": [rank < float("inf") for rank in ranks],
        "mrr": [1 / rank for rank in ranks],
        "min_cer": [_error_rate(case, ranked.orders[policy]) for case, ranked in group],
    }
    return {
        "cases": len(group),
        **{name: fmean(values) if group else None for name, values in shares.items()},
        "corrected": changes.count(1),
        "made_worse": changes.count(-1),
        "fallbacks": sum(ranked.fallback is not None for _, ranked in group) if policy != "converter" else 0,
    }


def benchmark_metrics(cases: Sequence[Case], rankings: Sequence[Ranked]) -> dict[str, Any]:
    """By policy, and then by group of cases."""
    pairs = list(zip(cases, rankings, strict=True))
    groups = {
        "all": pairs,
        "with_context": [pair for pair in pairs if pair[0].context],
        "without_context": [pair for pair in pairs if not pair[0].context],
    }
    return {policy: {name: _group_metrics(group, policy) for name, group in groups.items()} for policy in POLICIES}
