"""The `bias` section of the config."""

import re
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self, cast

from pydantic import AfterValidator, Field, PrivateAttr, ValidationInfo, model_validator

from mergelab.errors import InputError
from mergelab.fingerprint import digest_of
from mergelab.lm.plans import ModelPlan, TextPlan, TrainingLength, UsesModels
from mergelab.lm.settings import ModelSettings
from mergelab.settings import (
    CorpusName,
    InputPath,
    Positive,
    Settings,
    SplitChoice,
    SplitSettings,
    VocabSize,
    distinct,
    existing_file,
)
from mergelab.studies.bias.findings import Findings
from mergelab.studies.shared.window.settings import WindowSection, check_window
from mergelab.studies.study import Context, SplitCorpus, Study

TRAINING_KEYS = {"corpus", "split", "model", "seeds", "steps", "max_steps", "evaluations", "direct_check"}


@dataclass(frozen=True)
class WindowSpec:
    """What the study's jobs are told of a counterfactual."""

    name: str  # of the counterfactual
    cutoff: int
    half_width: int
    size: int  # how many of its ids the model has: the cutoff, or for the direct check the whole window too
    is_imported: bool = False


def file_name(tokenizer: str) -> str:
    """A tokenizer's name in file names. A path or a name on the Hub cannot be used as it is."""
    if re.fullmatch(r"\w[\w.+-]{0,99}", tokenizer):
        return tokenizer
    return "-".join([*re.findall(r"\w{1,30}", tokenizer)[-3:], digest_of(tokenizer)[:8]])


class Counterfactual(NamedTuple):
    """A tokenizer that goes on past the cutoff. The model's tokenizer is its first ids."""

    name: str
    window_file: str | None  # for one of the window study's grid, from the results folder
    is_imported: bool  # whether it may hold tokens that no text is encoded to


class BiasSettings(Settings, Study, UsesModels):
    """The causal effect of being in the vocabulary on a token's log probability."""

    tokenizers: Annotated[list[str], Field(min_length=1), AfterValidator(distinct)] = ["m000"]
    """The counterfactuals: names from the window study's grid, or any BPE tokenizers larger than the window's end."""
    cutoff: VocabSize | None = None
    """The size of the model's tokenizer. By default, the window study's."""
    half_width: Positive | None = None
    """How many ids the regression takes on each side of the cutoff. By default, the window study's."""
    min_occurrences: Positive = 1
    """Tokens that occur less often in the scored text are left out. `std` and `iqr` take at least 2."""
    corpus: CorpusName | None = None
    """The corpus whose training split the model learns and whose test split it scores. By default, the tokenizers'."""
    split: SplitChoice = None
    """By default, the split that the tokenizers were trained with, or else the top-level one."""
    model: ModelSettings = ModelSettings()
    seeds: Annotated[int, Field(ge=1, le=100)] = 1
    """How many models are trained, with seeds from `model.seed` on. With several, intervals cover how they differ."""
    steps: Positive | None = None
    """A fixed number of training steps. By default, training goes on until the validation loss levels off."""
    max_steps: Positive = 10_000
    """The most steps that training takes while it waits for that."""
    evaluations: Annotated[int, Field(ge=1, le=20)] = 4
    """How often the estimate is made after step 0: at the last step, at about half of it, at a quarter, and so on."""
    direct_check: bool = False
    """Whether a second model, whose vocabulary takes in the whole window, measures the effect directly."""
    log_probs: InputPath | None = None
    """A parquet file of your own model's log probabilities, in place of training. `{name}` is the tokenizer."""
    special_ids: list[Annotated[int, Field(ge=0)]] = []
    """Ids in `log_probs` that stand for no text, such as your end-of-text token."""

    _counterfactuals: dict[str, Counterfactual] = PrivateAttr(default_factory=dict)
    _top_level_split: SplitSettings | None = None

    @property
    def counterfactuals(self) -> dict[str, Counterfactual]:
        """By the name of each one's folder."""
        return self._counterfactuals

    def window_spec(self, folder: str, role: str) -> WindowSpec:
        """The role is `model`, or `direct` for the direct check's model."""
        assert self.cutoff and self.half_width
        name, _, is_imported = self.counterfactuals[folder]
        size = self.cutoff + self.half_width if role == "direct" else self.cutoff
        return WindowSpec(name, self.cutoff, self.half_width, size, is_imported)

    def supplied(self, name: str) -> list[str]:
        return [self.log_probs.replace("{name}", file_name(name))] if self.log_probs else []

    def _length(self, role: str) -> TrainingLength:
        snapshots = self.evaluations if role == "model" else 0
        if self.steps:
            return TrainingLength(steps=self.steps, snapshots=snapshots)
        if self.split and self.split.validation:
            return TrainingLength(max_steps=self.max_steps, snapshots=snapshots)
        return TrainingLength(epochs=1, snapshots=snapshots)

    def plans(self, folder: str, role: str) -> list[ModelPlan]:
        """A model for each seed. The first decides how long all of one counterfactual's models train."""
        if self.log_probs or (role == "direct" and not self.direct_check):
            return []
        assert self.corpus
        place, length = f"bias/{folder}/{role}", self._length(role)
        name = self.counterfactuals[folder].name
        text = TextPlan(f"{place}/tokens", name, self.corpus, self.split, tokenizer_file=f"{place}/tokenizer.json")
        seeds = range(self.model.seed, self.model.seed + self.seeds)
        models = (self.model.model_copy(update={"seed": seed}) for seed in seeds)
        plans = [ModelPlan(f"{place}/seed-{model.seed}", text, model, length) for model in models]
        if not length.max_steps:
            return plans
        leader = plans[0] if role == "model" else self.plans(folder, "model")[0]
        return [plan if plan is leader else plan._replace(as_long_as=leader.record) for plan in plans]

    def model_plans(self) -> list[ModelPlan]:
        roles = ("model", "direct")
        return [plan for folder in self.counterfactuals for role in roles for plan in self.plans(folder, role)]

    @model_validator(mode="after")
    def _trains_or_reads(self, info: ValidationInfo) -> Self:
        if self.log_probs:
            if unused := sorted(TRAINING_KEYS & self.model_fields_set):
                raise ValueError(f"with log_probs no model is trained, so leave out {', '.join(unused)}")
            if len(self.tokenizers) > 1 and "{name}" not in self.log_probs:
                raise ValueError("put {name} in log_probs, as each tokenizer has a model of its own")
            for name in self.tokenizers:
                existing_file(self.supplied(name)[0], info)
        elif self.special_ids:
            raise ValueError("special_ids describes the file in log_probs, and there is none")
        elif self.steps and "max_steps" in self.model_fields_set:
            raise ValueError("give steps for a fixed length, or max_steps to train until the loss levels off")
        return self

    def texts_read(self) -> list[SplitCorpus]:
        return [SplitCorpus(self.corpus, self.split)] if self.corpus else []

    def files_read(self) -> list[str]:
        return [file for name in self.tokenizers for file in self.supplied(name)]

    def tokenizers_used(self) -> list[str]:
        return [each.name for each in self.counterfactuals.values() if not each.window_file]

    def inherit_split(self, split: SplitSettings | None) -> None:
        self._top_level_split = split

    def settle(self, context: Context) -> None:
        window = cast(WindowSection | None, context.sections.get("window"))
        if window is None and not ("tokenizers" in self.model_fields_set and self.cutoff and self.half_width):
            raise ValueError("bias needs a window section, or its own tokenizers, cutoff and half_width")
        if window:
            self.cutoff, self.half_width = self.cutoff or window.cutoff, self.half_width or window.half_width
        names = context.each_tokenizer(self.tokenizers, "bias.tokenizers")
        counterfactuals = [self._counterfactual(name, window, context) for name in names]
        self.tokenizers = [counterfactual.name for counterfactual in counterfactuals]
        self._counterfactuals = {file_name(each.name): each for each in counterfactuals}
        if not self.log_probs:
            self._settle_text(window, context)

    def _counterfactual(self, name: str, window: WindowSection | None, context: Context) -> Counterfactual:
        if name in Findings.model_fields:
            raise ValueError(f"bias.tokenizers: '{name}' is also a key of the findings. Rename the tokenizer")
        if window and name in window.grid:
            counterfactual = Counterfactual(
                name, f"window/{name}/counterfactual/tokenizer.json", bool(window.tokenizers)
            )
            size = None if window.tokenizers else window.counterfactual_size
        else:
            made = context.tokenizers.get(name)
            counterfactual = Counterfactual(name, None, is_imported=not made or bool(made.base))
            size = made.vocab_size if made else None
        assert self.cutoff and self.half_width
        try:
            check_window(self.cutoff, self.half_width, size or self.cutoff + self.half_width + 1)
        except InputError as error:
            raise ValueError(f"bias, with {name}: {error}") from None
        return counterfactual

    def _settle_text(self, window: WindowSection | None, context: Context) -> None:
        """Choose the text, such that neither the model nor the tokenizer is trained on what is scored."""
        texts = [text for name in self.tokenizers for made in context.lineage(name) for text in made.trained_on]
        texts += window.texts_read() if window else []
        if self.corpus is None and not texts:
            raise ValueError("bias needs a corpus or log_probs, because this config trains its tokenizers on no corpus")
        self.corpus = self.corpus or texts[0].corpus
        if "split" not in self.model_fields_set:
            self.split = next((text.split for text in texts if text.corpus == self.corpus), self._top_level_split)
        if self.split is None:
            raise ValueError("bias scores the test split, so its corpus cannot have 'split: none'")
        if "max_steps" in self.model_fields_set and not self.split.validation:
            raise ValueError("bias.max_steps needs validation topics in the split. Give it some, or set bias.steps")
        for name in self.tokenizers:
            if context.has_seen(name, SplitCorpus(self.corpus, self.split)):
                raise ValueError(
                    f"{name} is trained on a corpus that shares files with bias.corpus, or with another split, so the "
                    "tokenizer would learn the scored text. Give both the same corpus and split"
                )
