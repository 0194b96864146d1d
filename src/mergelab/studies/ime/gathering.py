"""Gathering the `ime` block of the findings."""

from pathlib import Path

from mergelab.files import read_json
from mergelab.studies.ime.findings import EpochFindings, Findings, TextLoss, best_of
from mergelab.studies.shared.findings import TrainingSummary


def gather_ime(
    epochs: list[Path], test: Path, manifests: list[Path], tokenizer: Path, overlap: Path, tuned_on: str | None
) -> Findings:
    measured = list(map(EpochFindings.read, epochs))
    return Findings(
        best_epoch=best_of(measured).epoch,
        tokenizer=TrainingSummary.read(tokenizer),
        benchmarks={manifest.parent.name: read_json(manifest) for manifest in manifests},
        heldout_overlap=read_json(overlap),
        epochs=measured,
        tuned_on=tuned_on,
        test=TextLoss.read(test),
    )
