"""The whole config."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from mergelab.corpus.settings import Source
from mergelab.settings import Name, Settings, SplitChoice, SplitSettings
from mergelab.studies.bias.settings import BiasSettings
from mergelab.studies.efficiency.settings import EfficiencySettings
from mergelab.studies.fairness.settings import FairnessSettings
from mergelab.studies.ime.settings import ImeSettings
from mergelab.studies.sentencepiece.settings import SentencePieceSettings
from mergelab.studies.window.settings import WindowSettings

STUDIES = ("fairness", "window", "sentencepiece", "efficiency", "bias", "ime")


class Config(Settings):
    """A study. A section that is absent is not run."""

    results: str = "results"
    """The folder for all outputs."""
    data: str = "data"
    """The folder that `{data}` stands for in paths."""
    corpora: dict[Name, Annotated[list[Source], Field(min_length=1)]] = Field(default_factory=dict)
    """Each corpus's name and its list of sources."""
    split: SplitChoice = SplitSettings()
    """The split of every study that has none of its own, or `none` to train on everything."""
    shards: Annotated[int, Field(gt=0, le=10_000)] | None = None
    """How many jobs count a corpus. By default, one for each GiB of its files. The counts do not depend on it."""
    fairness: FairnessSettings | None = None
    window: WindowSettings | None = None
    sentencepiece: SentencePieceSettings | None = None
    efficiency: EfficiencySettings | None = None
    bias: BiasSettings | None = None
    ime: ImeSettings | None = None

    @property
    def studies(self) -> list[str]:
        return [name for name in STUDIES if getattr(self, name) is not None]

    @field_validator(*STUDIES, mode="before")
    @classmethod
    def _not_left_empty(cls, section: object) -> object:
        if section is None:
            raise ValueError("this section is empty. Indent its keys below it, write {} for the defaults, or remove it")
        return section

    @field_validator("results")
    @classmethod
    def _plain_folder(cls, results: str) -> str:
        if not results.strip() or set(results) & set("{}"):
            raise ValueError("name a folder without braces, which Snakemake would read as wildcards")
        return results

    @model_validator(mode="after")
    def _settle_sections(self) -> Self:
        """Hand down the split, then let each section check itself against the others in its `settle(config)`."""
        if not self.studies:
            raise ValueError(f"there is nothing to run. Add one of the sections {', '.join(STUDIES)}")
        sections = [getattr(self, name) for name in self.studies]
        for section in sections:
            if "split" in type(section).model_fields.keys() - section.model_fields_set:
                section.__dict__["split"] = self.split  # still unset, so that a section can tell it is inherited
        for section in sections:
            if hasattr(section, "settle"):
                section.settle(self)
        return self
