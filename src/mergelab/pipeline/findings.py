"""findings.json: the recommended tokenizer, each study's block, and their provenance."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from mergelab.files import read_json, sha256_of
from mergelab.records import Record
from mergelab.studies.compare.findings import Findings as CompareFindings
from mergelab.studies.fairness.findings import Findings as FairnessFindings
from mergelab.studies.shared.findings import Recommended
from mergelab.tokenizer.specs import commit_of

FORMAT = 1


class InputChecksum(Record):
    file: str
    sha256: str
    commit: str | None = None
    """Of a tokenizer from the Hub."""


class CorpusSummary(Record):
    documents: int
    skipped_empty: int
    """Null and blank documents."""
    skipped_invalid: int = 0
    """Documents that are not UTF-8, and files that are not text, under `skip_invalid`."""
    passed_over: dict[str, int] = {}
    """All else that was not read, such as a README or a chat's images: how often, by what it is."""
    bytes: dict[str, int]
    """The size of the text in each language."""
    inputs: list[InputChecksum]
    credits: list[str]


class Provenance(Record):
    """What the findings were made from."""

    config: dict[str, Any]
    """The config with its defaults, less all that says where or in how many jobs the study ran."""
    corpora: dict[str, CorpusSummary]
    inputs: list[InputChecksum]
    """Every input that is not part of a corpus."""
    versions: dict[str, str]


def findings_class(study: str) -> Any:
    """The class of a study's block."""
    return resolve_name(f"mergelab.studies.{study}.findings:Findings")


def _recommended(blocks: Mapping[str, Any]) -> Recommended | None:
    """The choice of `compare`, in which `balanced` contends; or else `balanced` itself."""
    if "compare" in blocks and (chosen := CompareFindings.model_validate(blocks["compare"]).recommendation):
        return chosen
    return FairnessFindings.model_validate(blocks["fairness"]).recommendation if "fairness" in blocks else None


def gather_findings(
    studies: list[str],
    blocks: list[Path],
    corpora: list[str],
    summaries: list[Path],
    input_names: Mapping[str, str],
    config: dict[str, Any],
    versions: dict[str, str],
) -> dict[str, object]:
    """`blocks` go with `studies`, and `summaries` with `corpora`. `input_names` names the other inputs, by file."""
    described = {}
    for name, summary in zip(corpora, summaries, strict=True):
        credits = dict.fromkeys(source["credit"] for source in config["corpora"][name] if source.get("credit"))
        described[name] = CorpusSummary(**read_json(summary), credits=list(credits))
    inputs = [
        InputChecksum(file=name, sha256=sha256_of(file), commit=commit_of(Path(file)))
        for file, name in input_names.items()
    ]
    by_study = dict(zip(studies, map(read_json, blocks), strict=True))
    return {
        "format": FORMAT,
        "recommended": _recommended(by_study),
        **by_study,
        "provenance": Provenance(config=config, corpora=described, inputs=inputs, versions=versions),
    }
