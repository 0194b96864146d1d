"""The whole config."""

from typing import Annotated, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from mergelab.corpus.settings import Source
from mergelab.settings import Name, Settings, SplitChoice, SplitSettings
from mergelab.studies.adapt.settings import AdaptSettings
from mergelab.studies.bias.settings import BiasSettings
from mergelab.studies.compare.settings import CompareSettings
from mergelab.studies.efficiency.settings import EfficiencySettings
from mergelab.studies.fairness.settings import FairnessSettings
from mergelab.studies.ime.settings import ImeSettings
from mergelab.studies.sentencepiece.settings import SentencePieceSettings
from mergelab.studies.study import Context, Study
from mergelab.studies.tokenizers.settings import Recipes
from mergelab.studies.window.settings import WindowSettings


class Config(Settings):
    """A study. A section that is absent is not run."""

    note: str | None = None
    """A few sentences on what the study is, which the report and the terminal show first."""
    results: str = "results"
    """The folder for all outputs."""
    data: str = "data"
    """The folder that `{data}` stands for in paths."""
    corpora: dict[Name, Annotated[list[Source], Field(min_length=1)]] = Field(default_factory=dict)
    """Each corpus's name and its list of sources."""
    split: SplitChoice = SplitSettings()
    """The split of every study that has none of its own, or `none` to train on everything."""
    shards: Annotated[int, Field(gt=0, le=10_000)] | None = None
    """The fewest jobs for a pass over a corpus. By default one for each shard or GiB. No result depends on it."""

    # A study's name is that of its folder in studies/ and of its rule file. They settle, and are reported, in order.
    fairness: FairnessSettings | None = None
    tokenizers: Recipes | None = None
    window: WindowSettings | None = None
    bias: BiasSettings | None = None
    sentencepiece: SentencePieceSettings | None = None
    compare: CompareSettings | None = None  # after those that make tokenizers, whose splits it checks
    efficiency: EfficiencySettings | None = None
    ime: ImeSettings | None = None
    adapt: AdaptSettings | None = None

    @property
    def studies(self) -> dict[str, Study]:
        return {name: getattr(self, name) for name in STUDIES if getattr(self, name) is not None}

    @property
    def context(self) -> Context:
        corpora = dict(self.corpora)
        for study in self.studies.values():
            corpora |= study.corpora_derived(self.corpora)
        return Context(corpora, self.studies, "split" in self.model_fields_set)

    @field_validator("*", mode="before")
    @classmethod
    def _not_left_empty(cls, section: object, info: ValidationInfo) -> object:
        if section is None and info.field_name in STUDIES:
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
        if not self.studies:
            raise ValueError(f"there is nothing to run. Add one of the sections {', '.join(STUDIES)}")
        for study in self.studies.values():
            study.inherit_split(self.split)
        for study in self.studies.values():
            study.settle(self.context)
        return self


STUDIES = [
    name
    for name, field in Config.model_fields.items()
    if any(isinstance(kind, type) and issubclass(kind, Study) for kind in get_args(field.annotation))
]
