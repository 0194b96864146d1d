"""The `bias` section of the config."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from mergelab.errors import InputError, suggestion
from mergelab.lm.settings import ModelSettings
from mergelab.settings import (
    CorpusName,
    InputPath,
    Positive,
    Settings,
    SplitChoice,
    VocabSize,
    distinct,
    existing_file,
)
from mergelab.studies.study import Context, SplitCorpus, Study
from mergelab.studies.window.bounds import check_window

TRAINING_KEYS = {"corpus", "split", "model", "steps", "evaluations", "direct_check"}


class BiasSettings(Settings, Study):
    """The causal effect of being in the vocabulary on a token's log probability. It needs a `window` section."""

    tokenizers: Annotated[list[str], Field(min_length=1), AfterValidator(distinct)] = ["m000"]
    """Which tokenizers of the window study's grid get a model and an estimate."""
    cutoff: VocabSize | None = None
    """The size of the model's tokenizer. By default, the window study's."""
    half_width: Positive | None = None
    """How many ids the regression takes on each side of the cutoff. By default, the window study's."""
    min_occurrences: Positive = 1
    """Tokens that occur less often in the scored text are left out. `std` and `iqr` take at least 2."""
    corpus: CorpusName | None = None
    """The corpus whose training split the model learns and whose test split it scores. By default, the window's."""
    split: SplitChoice = None
    """By default, the window study's. Only another corpus can have another split."""
    model: ModelSettings = ModelSettings()
    steps: Positive | None = None
    """The number of training steps. By default, one pass over the training split."""
    evaluations: Annotated[int, Field(ge=1, le=20)] = 4
    """How often the estimate is made after step 0: at the last step, at half of it, at a quarter, and so on."""
    direct_check: bool = False
    """Whether a second model, whose vocabulary takes in the whole window, measures the effect directly."""
    log_probs: InputPath | None = None
    """A parquet file of your own model's log probabilities, in place of training. `{name}` is the tokenizer."""
    special_ids: list[Annotated[int, Field(ge=0)]] = []
    """Ids in `log_probs` that stand for no text, such as your end-of-text token."""

    def vocabulary_size(self, role: str) -> int:
        """Of the `model`, or of the `direct` check's model, without `bos` and `eos`."""
        assert self.cutoff and self.half_width
        return self.cutoff + self.half_width * (role == "direct")

    def supplied(self, name: str) -> list[str]:
        return [self.log_probs.replace("{name}", name)] if self.log_probs else []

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
        return self

    def texts_read(self) -> list[SplitCorpus]:
        return [SplitCorpus(self.corpus, self.split)] if self.corpus else []

    def files_read(self) -> list[str]:
        return [file for name in self.tokenizers for file in self.supplied(name)]

    def settle(self, context: Context) -> None:
        window: Any = context.sections.get("window")
        if window is None:
            raise ValueError("bias needs a window section, whose tokenizers it studies")
        for name in self.tokenizers:
            if name not in window.grid:
                raise ValueError(f"bias.tokenizers: the window study has no '{name}'. {suggestion(name, window.grid)}")
        self.cutoff, self.half_width = self.cutoff or window.cutoff, self.half_width or window.half_width
        if not window.tokenizers:
            try:
                check_window(self.cutoff, self.half_width, window.counterfactual_size)
            except InputError as error:
                raise ValueError(f"bias: {error}") from None
        if not self.log_probs:
            self._settle_text(context)

    def _settle_text(self, context: Context) -> None:
        """Choose the text, such that neither the model nor the tokenizer is trained on what is scored."""
        window: Any = context.sections.get("window")
        self.corpus = self.corpus or window.corpus
        if self.corpus is None:
            raise ValueError("bias needs a corpus or log_probs, because the window study has only a dictionary")
        if self.corpus == window.corpus:
            if "split" in self.model_fields_set and self.split != window.split:
                raise ValueError("bias.split differs from window.split, so the tokenizer would learn the scored text")
            self.split = window.split
        elif window.corpus and context.share_text(self.corpus, window.corpus):
            raise ValueError(
                "bias.corpus and window.corpus share files, so the tokenizer would learn the scored text. "
                "Give both the same corpus"
            )
        if self.split is None:
            raise ValueError("bias scores the test split, so its corpus cannot have 'split: none'")
