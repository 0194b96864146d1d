"""The diagnostics after one epoch, for the pipeline's model or for a user's own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mergelab.files import PathLike, write_json, write_json_lines
from mergelab.studies.ime.benchmark import load_benchmark
from mergelab.studies.ime.codec import Codec, Scorer
from mergelab.studies.ime.metrics import benchmark_metrics
from mergelab.studies.ime.reranking import POLICIES, rerank

SCORING_POLICY = {
    "primary": "lm_context_sum",
    "policies": POLICIES,
    "tokenization": "bos, then context and candidate jointly, without eos",
    "ties": "the converter's order",
}


def evaluate_epoch(
    score: Scorer,
    codec: Codec,
    context: int,
    benchmarks: Mapping[str, PathLike],
    epoch: int,
    out: PathLike,
    provenance: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Rerank each frozen benchmark, write `OUT/epoch-evaluation/epoch-N/NAME/`, and return the metrics by name."""
    results = {}
    for name, frozen in benchmarks.items():
        manifest, cases = load_benchmark(frozen)
        rankings = rerank(cases, score, codec, context)
        results[name] = metrics = benchmark_metrics(cases, rankings)
        folder = Path(out, "epoch-evaluation", f"epoch-{epoch}", name)
        rows = ({**case._asdict(), **ranked._asdict()} for case, ranked in zip(cases, rankings, strict=True))
        write_json_lines(folder / "scores.jsonl", rows)
        record = {"epoch": epoch, "manifest": manifest, "provenance": dict(provenance or {}), "metrics": metrics}
        write_json(folder / "metrics.json", {**record, "scoring_policy": SCORING_POLICY})
    return results
