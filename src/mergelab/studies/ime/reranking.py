"""Putting each case's candidates in the order of a language model's scores, and measuring how good an order is.

Every case counts, with or without a right candidate.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from statistics import fmean
from typing import NamedTuple, Self

from scipy.special import betaincinv

from mergelab.metrics.intervals import mcnemar
from mergelab.studies.ime.benchmark import Case
from mergelab.studies.ime.codec import Codec, Scorer, checked_scores
from mergelab.studies.ime.findings import BenchmarkMetrics, OrderMetrics

ORDERS = {
    "converter": "the converter's own order",
    "lm_context_sum": "the sum of log probabilities after the prefix that the context and all candidates share",
    "lm_context_mean": "their mean",
    "lm_sum": "the sum of log probabilities without the context",
    "fewest_tokens": "the fewest tokens after that prefix, which is the order of a model that knows nothing",
    "mixed": "lm_context_sum, less the rank weight times the natural logarithm of the converter's rank",
}
# From the model's own order to a weight that no score overcomes, which is the converter's order.
RANK_WEIGHTS = (0, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 1_000_000)


class EncodedCase(NamedTuple):
    """Each sequence starts with `bos`. A case with a `fallback`, the reason why it cannot be scored, has none."""

    with_context: list[list[int]] = []
    shared: int = 0  # how many tokens of `with_context` are not scored
    alone: list[list[int]] = []
    fallback: str | None = None


class ScoredCase(NamedTuple):
    case: Case
    scores: dict[str, list[float]]  # by order: each candidate's score, or none if the case falls back
    fallback: str | None

    def order(self, name: str) -> list[int]:
        """The candidates' positions, best first. Ties and fallbacks keep the converter's order."""
        positions = range(len(self.case.candidates))
        if name == "converter" or self.fallback:
            return list(positions)
        return sorted(positions, key=self.scores[name].__getitem__, reverse=True)

    def rank(self, name: str) -> float:
        """Of the first right candidate, from 1. Infinite if there is none."""
        candidates = (self.case.candidates[position] for position in self.order(name))
        return next((rank for rank, text in enumerate(candidates, 1) if text in self.case.answers), math.inf)

    def mixed(self, rank_weight: float) -> Self:
        """The case with scores for the order `mixed`."""
        scores = [score - rank_weight * math.log(rank) for rank, score in enumerate(self.scores["lm_context_sum"], 1)]
        return self._replace(scores={**self.scores, "mixed": scores})


def encode_case(case: Case, codec: Codec, context: int) -> EncodedCase:
    if not case.candidates:
        return EncodedCase(fallback="no candidates")
    texts = [case.context, *(case.context + candidate for candidate in case.candidates), *case.candidates]
    sequences = list(map(codec.after_bos, texts))
    if any(codec.decode(ids[1:]) != text for ids, text in zip(sequences, texts, strict=True)):
        return EncodedCase(fallback="does not round-trip")
    if max(map(len, sequences)) > context + 1:
        return EncodedCase(fallback="does not fit the context")
    joint = sequences[: len(case.candidates) + 1]
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*joint, strict=False))))
    return EncodedCase(joint[1:], shared, sequences[len(joint) :])


def score_cases(cases: Sequence[Case], score: Scorer, codec: Codec, context: int) -> list[ScoredCase]:
    """All cases go to `score` in one call, each distinct sequence once."""
    encoded = [encode_case(case, codec, context) for case in cases]
    distinct = dict.fromkeys(tuple(ids) for case in encoded for ids in case.with_context + case.alone)
    log_probs = dict(zip(distinct, checked_scores(score, list(map(list, distinct))), strict=True))
    scored = []
    for case, (with_context, shared, alone, fallback) in zip(cases, encoded, strict=True):
        tails = [log_probs[tuple(ids)][shared - 1 :] for ids in with_context]
        scores = {
            "lm_context_sum": [float(tail.sum()) for tail in tails],
            "lm_context_mean": [float(tail.mean()) for tail in tails],
            "lm_sum": [float(log_probs[tuple(ids)].sum()) for ids in alone],
            "fewest_tokens": [float(-len(tail)) for tail in tails],
        }
        scored.append(ScoredCase(case, scores, fallback))
    return scored


def best_rank_weight(development: Sequence[ScoredCase]) -> float:
    """The weight that puts a right candidate first most often. Of equals, the one that trusts the converter most."""

    def cases_right(weight: float) -> int:
        return sum(scored.mixed(weight).rank("mixed") == 1 for scored in development)

    return max(reversed(RANK_WEIGHTS), key=cases_right)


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
