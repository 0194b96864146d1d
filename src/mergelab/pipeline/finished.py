"""A finished study, read back from its findings."""

from dataclasses import dataclass
from functools import cached_property
from json import JSONDecodeError
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from mergelab.errors import InputError
from mergelab.files import PathLike, read_json
from mergelab.pipeline.findings import FORMAT, Provenance, findings_class
from mergelab.pipeline.ledger import OUTDATED_FILE
from mergelab.report.parts import Recommendation, Section, Table
from mergelab.studies.shared.findings import Recommended

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class FinishedStudy:
    findings: dict[str, Any]  # each study's typed block, by its name
    provenance: Provenance
    recommended: Recommended | None = None

    @cached_property
    def sections(self) -> dict[str, Section]:
        """The report's sections, which are made from the findings alone."""
        return {
            name: resolve_name(f"mergelab.studies.{name}.section:section")(block)
            for name, block in self.findings.items()
        }

    @property
    def recommendation(self) -> Recommendation | None:
        """`recommended` in words. It is the last section's that has one."""
        return next((each.recommendation for each in reversed(self.sections.values()) if each.recommendation), None)

    @property
    def answers(self) -> dict[str, str]:
        return {name: section.answer for name, section in self.sections.items()}

    @cached_property
    def tables(self) -> dict[str, "DataFrame"]:
        """Every table of the report, unrounded, by the name of its files."""
        parts = (part for section in self.sections.values() for part in section.parts)
        return {part.name: part.frame() for part in parts if isinstance(part, Table)}


def read_findings(path: PathLike) -> FinishedStudy:
    try:
        saved = dict(read_json(path))
        if saved.pop("format") != FORMAT:
            raise InputError(f"{path} comes from a later release. Upgrade mergelab to read it.")
        provenance = Provenance.model_validate(saved.pop("provenance"))
        chosen = saved.pop("recommended", None)
        recommended = Recommended.model_validate(chosen) if chosen else None
        blocks = {name: findings_class(name).model_validate(block) for name, block in saved.items()}
    except (OSError, KeyError, TypeError, ValidationError, ImportError, JSONDecodeError) as error:
        raise InputError(f"{path} cannot be read as mergelab's findings: {error}") from None
    return FinishedStudy(blocks, provenance, recommended)


def load_study(results: PathLike = "results") -> FinishedStudy:
    """The study in a results folder, or in a findings.json."""
    if not Path(results).is_dir():
        return read_findings(results)
    if Path(results, OUTDATED_FILE).is_file():
        raise InputError(
            f"the last run in {results} did not finish, so its findings are out of date. Run the study again, "
            f"or open {Path(results, 'findings.json')} to see the earlier ones."
        )
    return read_findings(Path(results, "findings.json"))
