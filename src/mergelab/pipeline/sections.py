"""The sections of the studies that ran."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from mergelab.report.parts import Section

ORDER = ("fairness", "window", "bias", "sentencepiece", "efficiency", "ime")


def sections_of(findings: Mapping[str, Any]) -> dict[str, Section]:
    present = [name for name in ORDER if name in findings]
    return {name: import_module(f"mergelab.studies.{name}.section").section(findings[name]) for name in present}
