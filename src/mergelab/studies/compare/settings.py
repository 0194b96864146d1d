"""The `compare` section of the config."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from mergelab.lm.plans import ModelPlan, TextPlan, TrainingLength, UsesModels
from mergelab.lm.settings import ModelSettings
from mergelab.settings import InputPath, Language, Languages, Positive, Seed, Settings
from mergelab.studies.shared.recipes import CostPlan, Criterion, Recipe, RecipePlan, UsesRecipes
from mergelab.studies.study import Context, CorpusStudy, Joining, SplitCorpus, training_split
from mergelab.tokenizer.specs import distinct_names

BYTES_A_TOKEN = 4


class Contestant(NamedTuple):
    """A compared tokenizer that the config makes, and that can therefore be recommended."""

    file: str  # from the results folder
    vocab_size: int | None  # as the config asks for it


class TrainedOn(NamedTuple):
    """Some training text, by its places in a list of line hashes."""

    first: int
    stop: int
    languages: Sequence[str] | None


class ComparedModelSettings(ModelSettings):
    """A decoder-only transformer and how it is trained, more gently than in other sections, so that seeds agree."""

    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.25
    """The share of all steps over which the rate rises. If they are only a few dozen, some seeds fall behind."""
    layer_rate: Annotated[float, Field(gt=0, le=1)] = 0.25
    """The share of `learning_rate` at which the layers learn. The embeddings learn at all of it."""


class TransformerSettings(Settings):
    """A transformer for each tokenizer and seed. All learn the same passages, in the same order and number of steps."""

    seeds: Annotated[int, Field(gt=0, le=100)] = 3
    """How many models each tokenizer gets, with the seeds from `model.seed` on. An interval needs at least two."""
    model: ComparedModelSettings = ComparedModelSettings()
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


class CompareSettings(CorpusStudy, UsesModels, UsesRecipes):
    """Tokenizers side by side. One is chosen on the validation topics, and all are measured on the test topics."""

    tokenizers: Annotated[list[InputPath], Field(min_length=1)]
    """Any tokenizers: recipes, those of other sections, public ones and paths. The first is the baseline. A
    grid's name stands for all of it. The `balanced` of a fairness study on this corpus is added."""
    languages: Languages | None = None
    """The languages to learn and to measure. By default, all that the corpus has."""
    reference: Language | None = None
    """The language that parallel text is set against. By default en, or else the first."""
    choose_by: Criterion | None = None
    """What the recommendation goes by. By default `worst_language` if the fairness study has this corpus, and
    otherwise `bits_per_byte`."""
    weights: dict[Language, Annotated[float, Field(gt=0)]] | Literal["equal"] | None = None
    """How much each language counts in overall tokens and bits. By default as its bytes, and 1 if it is not listed."""
    seed: Seed = 0
    """Seed of the resamples behind the intervals."""
    lm: TransformerSettings | None = None
    """Train transformers too. Without this, bits per byte come from a bigram model alone."""
    bound: bool = False
    """Prove how few tokens the training split can take, and give the gap of each tokenizer that the config makes."""

    _contestants: list[str] = []  # the tokenizers that the config makes
    _judge: RecipePlan | None = None  # the balanced tokenizer whose cost `worst_language` goes by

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

    def contestants(self, context: Context) -> dict[str, Contestant]:
        """By name. A tokenizer that is listed twice contends once."""
        first_names = {spec: name for name, spec in reversed(self.named.items())}
        made = context.tokenizers
        return {first_names[spec]: Contestant(made[spec].file, made[spec].vocab_size) for spec in self._contestants}

    @property
    def chooses(self) -> bool:
        return bool(self._contestants and self.split and self.split.validation)

    @property
    def texts(self) -> dict[str, Joining]:
        """Those that are measured, by part."""
        parts = ["test", "validation"] if self.chooses else ["test"]
        return {part: Joining(self.corpus, self.split, part, self.languages) for part in parts}

    def parts_of(self, name: str) -> list[str]:
        """Only a contestant is measured on the validation topics."""
        return list(self.texts) if self.named[name] in self._contestants else ["test"]

    def texts_joined(self) -> list[Joining]:
        return list(self.texts.values())

    def cost_plan(self) -> CostPlan | None:
        return CostPlan("compare", self._judge, self.texts) if self._judge else None

    def tokenizers_used(self) -> list[str]:
        return self.tokenizers

    def models_of(self, name: str) -> list[ModelPlan]:
        """One for each seed."""
        if not self.lm:
            return []
        folder, plans = f"compare/tokenizers/{name}", []
        text = TextPlan(f"{folder}/tokens", self.named[name], self.corpus, self.split, self.languages)
        for seed in range(self.lm.model.seed, self.lm.model.seed + self.lm.seeds):
            model = self.lm.model.model_copy(update={"seed": seed})
            plans.append(ModelPlan(f"{folder}/seed-{seed}", text, model, self.lm.length))
        return plans

    def model_plans(self) -> list[ModelPlan]:
        return [plan for name in self.named for plan in self.models_of(name)]

    def _fairness_recipe(self, context: Context) -> Recipe | None:
        """That of `balanced`, where the fairness study has this corpus."""
        recipes = (section.balancing() for section in context.sections.values() if isinstance(section, UsesRecipes))
        return next((recipe for recipe in recipes if recipe and recipe.corpus == self.corpus), None)

    def _judging_plan(self, fairness: Recipe | None, context: Context) -> RecipePlan:
        """As the fairness study's `balanced`, or else a plain recipe's, at the largest size that contends."""
        recipe = fairness or Recipe(corpus=self.corpus, weights="balanced")
        shared = [lang for lang in recipe.languages or () if lang in (self.languages or [lang])]
        sizes = [context.tokenizers[spec].vocab_size or 0 for spec in self._contestants]
        own = {"split": self.split, "languages": shared or self.languages, "vocab_size": max(sizes) or None}
        return recipe.model_copy(update=own).plans("judge", "compare")["judge"]

    def settle(self, context: Context) -> None:
        specs = self.tokenizers = context.each_tokenizer(self.tokenizers, "compare.tokenizers")
        fairness = self._fairness_recipe(context)
        balanced = ["balanced"] if fairness and "balanced" in context.tokenizers and "balanced" not in specs else []
        self.corpus, self.split = training_split(self, specs + balanced, context)
        specs += [spec for spec in balanced if not context.has_seen(spec, SplitCorpus(self.corpus, self.split))]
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
        weighted = self.weights if isinstance(self.weights, dict) else {}
        if self.languages and (others := [lang for lang in weighted if lang not in self.languages]):
            raise ValueError(f"compare.weights has '{others[0]}'. Name only those in compare.languages")
        self._contestants = [spec for spec in dict.fromkeys(specs) if spec in context.tokenizers]
        self.choose_by = self.choose_by or ("worst_language" if fairness else "bits_per_byte")
        if self.chooses and self.choose_by == "worst_language":
            self._judge = self._judging_plan(fairness, context)
