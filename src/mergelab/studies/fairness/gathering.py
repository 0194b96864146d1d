"""The fairness study's block of the findings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mergelab.files import PathLike, read_json
from mergelab.studies.fairness.choosing import most_even


def _recommended(entries: Mapping[str, Any]) -> str | None:
    """The generalist to use, chosen on validation topics so that its test figures stay honest."""
    names = [name for name, entry in entries.items() if entry["kind"] == "generalist" and "validation" in entry]
    return (
        names[most_even([list(entries[name]["validation"]["fertility"].values()) for name in names])] if names else None
    )


def fairness_findings(
    entries: Mapping[str, Any], folders: Mapping[str, PathLike], sweep: Any, overlap: Any, summary: Mapping[str, Any]
) -> dict[str, Any]:
    topics = {name: read_json(Path(folder, "index.json"))["topics"] for name, folder in folders.items()}
    judged = summary["blocks"][0]
    ranked = [name for name, entry in entries.items() if entry["ranked"]]
    return {
        **summary,
        "tokenizers": list(entries),
        "recommended": _recommended(entries),
        "ranking": sorted(ranked, key=lambda name: entries[name][judged]["spread"]),
        **{f"heldout_topics_{part}": topics.get(part, []) for part in ("train", "validation", "test")},
        "heldout_overlap": overlap,
        "sweep": sweep,
        **entries,
    }
