"""Reranking the benchmarks after one epoch, with the pipeline's model or with a user's own."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mergelab.errors import InputError, suggestion
from mergelab.files import Contents, PathLike, replacing, write_json, write_json_lines
from mergelab.studies.ime.benchmark import load_benchmark
from mergelab.studies.ime.codec import Codec, Scorer, as_codec
from mergelab.studies.ime.findings import BenchmarkMetrics
from mergelab.studies.ime.reranking import ORDERS, ScoredCase, benchmark_metrics, best_rank_weight, score_cases
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.options import whole_number

PlainMetrics = dict[str, dict[str, dict[str, float | None]]]  # by order, group of cases and metric
FILES = ("metrics.json", "scores.jsonl")
EVALUATION = Contents("an epoch's scores", FILES, recognise=lambda _folder: set(FILES))


class Reranking(NamedTuple):
    metrics: dict[str, BenchmarkMetrics]  # by benchmark
    fallbacks: dict[str, dict[str, int]]  # by benchmark and reason
    rank_weight: float | None


def _plain(metrics: BenchmarkMetrics) -> PlainMetrics:
    return {order: {name: each.model_dump() for name, each in groups.items()} for order, groups in metrics.items()}


def _write_scores(path: Path, cases: Sequence[ScoredCase], orders: Sequence[str]) -> None:
    rows = (
        {
            **scored.case._asdict(),
            "scores": scored.scores,
            "orders": {order: scored.order(order) for order in orders},
            "fallback": scored.fallback,
        }
        for scored in cases
    )
    write_json_lines(path, rows)


def rerank_benchmarks(
    score: Scorer,
    codec: Codec,
    context: int,
    benchmarks: Mapping[str, PathLike],
    epoch: int,
    out: PathLike,
    provenance: Mapping[str, object],
    tune_on: str | None,
) -> Reranking:
    frozen = {name: load_benchmark(folder) for name, folder in benchmarks.items()}
    scored = {name: score_cases(benchmark.cases, score, codec, context) for name, benchmark in frozen.items()}
    rank_weight = None
    if tune_on:
        rank_weight = best_rank_weight(scored[tune_on])
        scored = {name: [case.mixed(rank_weight) for case in cases] for name, cases in scored.items()}
    orders = [order for order in ORDERS if tune_on or order != "mixed"]
    policy = {
        "primary": "mixed" if tune_on else "lm_context_sum",
        "policies": {order: ORDERS[order] for order in orders},
        "tokenization": "bos, then context and candidate jointly, without eos",
        "ties": "the converter's order",
        "tuned_on": tune_on,
        "rank_weight": rank_weight,
    }
    reranking = Reranking({}, {}, rank_weight)
    for name, cases in scored.items():
        reranking.metrics[name] = benchmark_metrics(cases, orders)
        reranking.fallbacks[name] = dict(sorted(Counter(case.fallback for case in cases if case.fallback).items()))
        record = {
            "epoch": epoch,
            "manifest": frozen[name].manifest,
            "provenance": dict(provenance),
            "metrics": _plain(reranking.metrics[name]),
            "scoring_policy": policy,
        }
        with replacing(Path(out, "epoch-evaluation", f"epoch-{epoch}", name), EVALUATION) as new:
            _write_scores(new / "scores.jsonl", cases, orders)
            write_json(new / "metrics.json", record)
    return reranking


def _check_benchmarks(benchmarks: Mapping[str, PathLike], tune_on: str | None) -> None:
    if not isinstance(benchmarks, Mapping):
        raise InputError("benchmarks must map each name to the folder of a frozen benchmark, as in {'dev': 'folder'}.")
    for name in benchmarks:
        if not isinstance(name, str) or name in ("", "..") or Path(name).name != name:
            raise InputError(f"the benchmark's name {name!r} becomes a folder's name. Choose a plain word.")
    if tune_on is not None and tune_on not in list(benchmarks):
        raise InputError(f"tune_on is {tune_on!r}, which is no benchmark. {suggestion(str(tune_on), benchmarks)}")


def evaluate_epoch(
    score: Scorer,
    codec: Codec | Tokenizer,
    context: int,
    benchmarks: Mapping[str, PathLike],
    epoch: int,
    out: PathLike,
    provenance: Mapping[str, object] | None = None,
    tune_on: str | None = None,
) -> dict[str, PlainMetrics]:
    """Rerank each frozen benchmark, write `OUT/epoch-evaluation/epoch-N/NAME/`, and return the metrics by name.

    `tune_on` names the development benchmark. With it, the order `mixed` is tuned there and measured on all.
    """
    _check_benchmarks(benchmarks, tune_on)
    try:
        record = dict(provenance or {})
        json.dumps(record, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"provenance is saved as JSON, so give a dict of plain values: {error}.") from None
    context, epoch = whole_number("context", context, 1), whole_number("epoch", epoch, 0)
    reranking = rerank_benchmarks(score, as_codec(codec), context, benchmarks, epoch, out, record, tune_on)
    return {name: _plain(metrics) for name, metrics in reranking.metrics.items()}
