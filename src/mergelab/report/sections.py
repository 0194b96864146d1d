"""The sections of the studies that ran."""

from collections.abc import Mapping
from typing import Any

from mergelab.report import bias, efficiency, fairness, ime, sentencepiece, window
from mergelab.report.parts import Section

STUDIES = {
    module.__name__.rpartition(".")[2]: module for module in (fairness, window, bias, sentencepiece, efficiency, ime)
}


def sections_of(findings: Mapping[str, Any]) -> dict[str, Section]:
    return {name: module.section(findings[name]) for name, module in STUDIES.items() if name in findings}
