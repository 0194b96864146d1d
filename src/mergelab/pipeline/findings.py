"""Gathering each study's block, and their provenance, into findings.json."""

import platform
from collections.abc import Mapping
from typing import Any

from mergelab.files import PathLike, read_json, sha256_of
from mergelab.fingerprint import LIBRARIES, library_version

FORMAT = 1


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: library_version(name) for name in ("mergelab", *LIBRARIES)}}


def gather_findings(
    blocks: Mapping[str, PathLike],
    summaries: Mapping[str, PathLike],
    inputs: Mapping[str, str],
    config: Mapping[str, Any],
) -> dict[str, Any]:
    """`blocks` are by study and `summaries` by corpus. `inputs` names the other input files."""
    corpora = {}
    for name, summary in summaries.items():
        credits = dict.fromkeys(source["credit"] for source in config["corpora"][name] if source.get("credit"))
        corpora[name] = {**read_json(summary), "credits": list(credits)}
    return {
        "format": FORMAT,
        **{name: read_json(block) for name, block in blocks.items()},
        "provenance": {
            "config": config,
            "corpora": corpora,
            "inputs": [{"file": name, "sha256": sha256_of(file)} for file, name in inputs.items()],
            "versions": versions(),
        },
    }
