"""The `ime` block of the findings."""

from collections.abc import Mapping, Sequence
from typing import Any

from mergelab.files import PathLike, read_json


def ime_findings(
    epochs: Sequence[PathLike], manifests: Mapping[str, PathLike], tokenizer: PathLike, overlap: PathLike
) -> dict[str, Any]:
    """The best epoch is chosen on validation text, and never on a benchmark."""
    measured = list(map(read_json, epochs))
    return {
        "best_epoch": min(measured, key=lambda epoch: epoch["validation"]["bits_per_character"])["epoch"],
        "tokenizer": read_json(tokenizer),
        "benchmarks": {name: read_json(manifest) for name, manifest in manifests.items()},
        "heldout_overlap": read_json(overlap),
        "epochs": measured,
    }
