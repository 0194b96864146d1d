"""How good an order of candidates is. Every case counts, with or without a right candidate."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean

from scipy.special import betaincinv

from mergelab.metrics.intervals import mcnemar
from mergelab.studies.ime.findings import BenchmarkMetrics, OrderMetrics
from mergelab.studies.ime.reranking import ScoredCase


@lru_cache(1 << 16)
def edit_distance(one: str, other: str) -> int:
    row = list(range(len(other) + 1))
    for number, character in enumerate(one, 1):
        above, row = row, [number]
        for place, theirs in enumerate(other):
            row.append(min(above[place] + (character != theirs), above[place + 1] + 1, row[-1] + 1))
    return row[-1]


def share_interval(hits: int, cases: int) -> tuple[float, float]:
    """The exact 95% interval of Clopper and Pearson."""
    lower = betaincinv(hits, cases - hits + 1, 0.025) if hits else 0
    upper = betaincinv(hits + 1, cases - hits, 0.975) if hits < cases else 1
    return float(lower), float(upper)


def _error_rate(scored: ScoredCase, order: str) -> float:
    case = scored.case
    first = case.candidates[scored.order(order)[0]] if case.candidates else ""
    return min(edit_distance(first, answer) / len(answer) for answer in case.answers)


def _order_metrics(group: Sequence[ScoredCase], order: str) -> OrderMetrics:
    if not group:
        return OrderMetrics(cases=0)
    ranks = [scored.rank(order) for scored in group]
    right = [rank == 1 for rank in ranks]
    against_converter = mcnemar(right, [scored.rank("converter") == 1 for scored in group])
    against_fewest = mcnemar(right, [scored.rank("fewest_tokens") == 1 for scored in group])
    lower, upper = share_interval(sum(right), len(group))
    return OrderMetrics(
        cases=len(group),
        top1=fmean(right),
        top1_lower=lower,
        top1_upper=upper,
        top5=fmean(rank <= 5 for rank in ranks),
        pool_recall=fmean(rank < math.inf for rank in ranks),
        mrr=fmean(1 / rank for rank in ranks),
        min_cer=fmean(_error_rate(scored, order) for scored in group),
        corrected=against_converter.only_first,
        made_worse=against_converter.only_second,
        fallbacks=0 if order == "converter" else sum(scored.fallback is not None for scored in group),
        p_against_converter=against_converter.p_value,
        p_against_fewest_tokens=against_fewest.p_value,
    )


def benchmark_metrics(cases: Sequence[ScoredCase], orders: Sequence[str]) -> BenchmarkMetrics:
    groups = {
        "all": cases,
        "with_context": [scored for scored in cases if scored.case.context],
        "without_context": [scored for scored in cases if not scored.case.context],
    }
    return {order: {name: _order_metrics(group, order) for name, group in groups.items()} for order in orders}
