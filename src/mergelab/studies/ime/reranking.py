"""Putting each case's candidates in the order of a language model's scores."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from mergelab.studies.ime.benchmark import Case
from mergelab.studies.ime.codec import Codec, Scorer, checked_scores

POLICIES = {
    "converter": "the converter's own order",
    "lm_context_sum": "the sum of log probabilities after the prefix that the context and all candidates share",
    "lm_context_mean": "their mean",
    "lm_sum": "the sum of log probabilities without the context",
}


class Encoded(NamedTuple):
    """Each sequence starts with `bos`. A case with a `fallback`, the reason why it cannot be scored, has none."""

    with_context: list[list[int]] = []
    shared: int = 0  # how many tokens of `with_context` are not scored
    alone: list[list[int]] = []
    fallback: str | None = None


class Ranked(NamedTuple):
    scores: dict[str, list[float]]  # by policy, in the converter's order
    orders: dict[str, list[int]]  # by policy: the candidates' positions, best first
    fallback: str | None


def encode_case(case: Case, codec: Codec, context: int) -> Encoded:
    if not case.candidates:
        return Encoded(fallback="no candidates")
    texts = [case.context, *(case.context + candidate for candidate in case.candidates), *case.candidates]
    sequences = [[codec.bos, *codec.encode(text)] for text in texts]
    if any(codec.decode(ids[1:]) != text for ids, text in zip(sequences, texts, strict=True)):
        return Encoded(fallback="does not round-trip")
    if max(map(len, sequences)) > context + 1:
        return Encoded(fallback="does not fit the context")
    joint = sequences[: len(case.candidates) + 1]
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*joint, strict=False))))
    return Encoded(joint[1:], shared, sequences[len(joint) :])


def rerank(cases: Sequence[Case], score: Scorer, codec: Codec, context: int) -> list[Ranked]:
    """All cases go to `score` in one call, each distinct sequence once."""
    encoded = [encode_case(case, codec, context) for case in cases]
    distinct = dict.fromkeys(tuple(ids) for case in encoded for ids in case.with_context + case.alone)
    log_probs = dict(zip(distinct, checked_scores(score, list(map(list, distinct))), strict=True))
    rankings = []
    for case, (with_context, shared, alone, fallback) in zip(cases, encoded, strict=True):
        tails = [log_probs[tuple(ids)][shared - 1 :] for ids in with_context]
        scores = {
            "lm_context_sum": [float(tail.sum()) for tail in tails],
            "lm_context_mean": [float(tail.mean()) for tail in tails],
            "lm_sum": [float(log_probs[tuple(ids)].sum()) for ids in alone],
        }
        orders = {policy: list(range(len(case.candidates))) for policy in POLICIES}
        if not fallback:
            for policy, values in scores.items():
                orders[policy] = sorted(orders[policy], key=values.__getitem__, reverse=True)  # stable
        rankings.append(Ranked(scores, orders, fallback))
    return rankings
