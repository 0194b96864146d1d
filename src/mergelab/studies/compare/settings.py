"""The `compare` section of the config."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from mergelab.lm.plans import ModelPlan, TextPlan, TrainingLength, UsesModels
from mergelab.lm.settings import ModelSettings
from mergelab.settings import InputPath, Language, Languages, Positive, Seed, Settings
from mergelab.studies.study import Context, CorpusStudy, Joining, SplitCorpus, training_split
from mergelab.tokenizer.specs import distinct_names

BYTES_A_TOKEN = 4


class TransformerSettings(Settings):
    """A transformer for each tokenizer and seed. All learn the same passages, in the same order and number of steps."""

    seeds: Annotated[int, Field(gt=0, le=100)] = 3
    """How many models each tokenizer gets, with the seeds from `model.seed` on. An interval needs at least two."""
    model: ModelSettings = ModelSettings()
    """The transformer and how it is trained."""
    epochs: Positive | None = None
    """How often a model reads the training split. By default, once."""
    steps: Positive | None = None
    """The number of training steps, in place of `epochs`."""
    context_bytes: Annotated[int, Field(ge=8)] | None = None
    """The text that a prediction can depend on, on average. By default 4 bytes for each token of `model.context`."""

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.epochs and self.steps:
            raise ValueError("give 'epochs' or 'steps', and not both")
        return self

    @property
    def length(self) -> TrainingLength:
        return TrainingLength(
            steps=self.steps,
            epochs=None if self.steps else self.epochs or 1,
            context_bytes=self.context_bytes or BYTES_A_TOKEN * self.model.context,
        )


class CompareSettings(CorpusStudy, UsesModels):
    """Tokenizers side by side on the test split. The language models learn the training split."""

    tokenizers: Annotated[list[InputPath], Field(min_length=1)]
    """Any tokenizers: recipes, those of other sections, public ones and paths. The first is the baseline. A recipe
    with a list of sizes stands for all of them."""
    languages: Languages | None = None
    """The languages to learn and to measure. By default, all that the corpus has."""
    reference: Language | None = None
    """The language that parallel text is set against. By default en, or else the first."""
    seed: Seed = 0
    """Seed of the resamples behind the intervals."""
    lm: TransformerSettings | None = None
    """Train transformers too. Without this, bits per byte come from a bigram model alone."""

    @property
    def named(self) -> dict[str, str]:
        """Each tokenizer by its name in the findings."""
        return dict(zip(distinct_names(self.tokenizers), self.tokenizers, strict=True))

    def curves(self, context: Context) -> dict[str, list[str]]:
        """For each of a grid's kinds that is compared at several sizes, their names from the smallest."""
        made = {name: each for name, each in context.tokenizers.items() if name in self.tokenizers}
        curves: dict[str, list[str]] = {}
        for name in sorted(made, key=lambda name: made[name].vocab_size or 0):
            if made[name].recipe:
                curves.setdefault(name.removesuffix(f"-{made[name].vocab_size}"), []).append(name)
        return {family: names for family, names in curves.items() if len(names) > 1}

    def text(self, part: str) -> Joining:
        return Joining(self.corpus, self.split, part, self.languages)

    def texts_joined(self) -> list[Joining]:
        return [self.text("test")]

    def tokenizers_used(self) -> list[str]:
        return self.tokenizers

    def model_plans(self) -> list[ModelPlan]:
        """For each tokenizer in turn, those of its seeds."""
        if not self.lm:
            return []
        plans = []
        for name, spec in self.named.items():
            folder = f"compare/tokenizers/{name}"
            text = TextPlan(f"{folder}/tokens", spec, self.corpus, self.split, self.languages)
            for seed in range(self.lm.model.seed, self.lm.model.seed + self.lm.seeds):
                model = self.lm.model.model_copy(update={"seed": seed})
                plans.append(ModelPlan(f"{folder}/seed-{seed}", text, model, self.lm.length))
        return plans

    def settle(self, context: Context) -> None:
        specs = self.tokenizers = context.each_tokenizer(self.tokenizers, "compare.tokenizers")
        self.corpus, self.split = training_split(self, specs, context)
        if not self.split:
            raise ValueError("compare measures the test split, so it cannot have 'split: none'. Give it a split")
        if self.reference and self.languages and self.reference not in self.languages:
            raise ValueError(f"compare.reference is '{self.reference}'. Name one of compare.languages")
        for spec in specs:
            if context.has_seen(spec, SplitCorpus(self.corpus, self.split)):
                raise ValueError(
                    f"compare would measure '{spec}' on text that it was trained or tuned on. Give both the same "
                    "corpus and split, or compare on other text"
                )
