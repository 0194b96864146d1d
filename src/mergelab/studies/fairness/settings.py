"""The `fairness` section of the config."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from mergelab.counting.patterns import DESIGNS, Alphabet
from mergelab.fingerprint import digest_of
from mergelab.report.names import credit
from mergelab.settings import (
    CorpusName,
    InputPath,
    Language,
    Languages,
    Positive,
    Seed,
    Settings,
    VocabSize,
    distinct,
)
from mergelab.studies.fairness.names import (
    BALANCED,
    ENTRY_KEYS,
    GENERALISTS,
    PLAIN,
    SPECIALISTS,
    STUDY_KEYS,
    TEST_BLOCK,
    Method,
)
from mergelab.studies.shared.recipes import CostPlan, Recipe, RecipePlan, SpecialTokenSettings, UsesRecipes
from mergelab.studies.study import Context, CorpusStudy, Joining, MadeTokenizer, SplitCorpus
from mergelab.tokenizer.specs import named
from mergelab.trainers.balancing.record import CostChoice
from mergelab.trainers.methods import METHODS

STANDARD_LANGUAGES = ["en", "hi", "te", "mr"]
STANDARD_WEIGHTS = [[1, 1, 1, 1], [1, 2, 4, 3], [1, 2, 6, 4], [1, 3, 8, 5], [1, 3, 10, 6], [1, 4, 12, 8]]
LONGEST_FOLDER_NAME = 200
PERIODIC = re.compile(r"(.+)\1{19}$")  # Snakemake refuses a wildcard that ends in twenty repeats


def _folder_name(weights: list[float]) -> str:
    name = "-".join(map(str, weights))
    return f"weights-{digest_of(name)}" if len(name) > LONGEST_FOLDER_NAME or PERIODIC.search(name) else name


def _weight(weight: float) -> float:
    if round(weight, 3) != weight:
        raise ValueError(f"the weight {weight} has more than three decimals")
    return int(weight) if weight == int(weight) else weight


Weight = Annotated[float, Field(gt=0, le=1e12), AfterValidator(_weight)]


class Target(Settings):
    """Pages that the specialists are trained on, and that every tokenizer is measured on."""

    corpus: CorpusName
    """The corpus of pages. All of it is used."""
    languages: Languages | None = None
    """The pages' languages. By default, those of the study."""


class FairnessSettings(CorpusStudy, UsesRecipes):
    """Tokenizers that cost several languages evenly, and how well that holds on held-out text."""

    languages: Languages
    """The languages to train on, in the order of the weights."""
    test_languages: Languages | None = None
    """The languages to measure on the test topics. By default, `languages`."""
    reference: Language | None = None
    """The language that token counts on parallel text are set against. By default, the first."""
    target: Target | None = None
    method: Literal[tuple(METHODS)] = "bpe"  # type: ignore[valid-type]
    """How the tokens of `balanced` and `plain_bpe` are chosen."""
    cost: CostChoice = "auto"
    """What `balanced` evens out. `auto` is tokens a line on parallel text, and else overhead."""
    special_tokens: SpecialTokenSettings = SpecialTokenSettings()
    """Those of `balanced` and `plain_bpe`."""
    design: Literal[tuple(DESIGNS)] | None = None  # type: ignore[valid-type]
    """How text is cut into pre-tokens. By default as in a recipe, and `metaspace` for the fertility tokenizers."""
    alphabet: Alphabet | None = None
    """The symbols that the tokens of `balanced` and `plain_bpe` are made of. By default, as in a recipe."""
    normalization: Literal["NFC", "NFD", "NFKC", "NFKD"] | None = None
    """A Unicode normalisation that the tokenizers apply. By default text is left as it is."""
    vocab_size: VocabSize = 10_000
    """The size of every tokenizer that is trained."""
    limit_alphabet: Positive | None = 1_000
    """The most characters that get a token. It holds for `balanced` and `plain_bpe` only if it is written."""
    min_frequency: Positive = 2
    """The least weight that the sweep and `before_equalising` merge. The others merge any pair that occurs."""
    weights: Annotated[list[list[Weight]], Field(min_length=1), AfterValidator(distinct)] | None = None
    """The weight vectors to sweep. By default six for en, hi, te, mr, and equal weights for other languages."""
    select_on: Literal["validation", "target"] = "validation"
    """The text on which the sweep's winner is chosen."""
    parity_cost: Literal["fertility", "tokens"] = "fertility"
    """What `parity_aware` evens out: tokens a unit, or, for parallel text, tokens."""
    tokenizers: Annotated[list[Method], Field(min_length=1), AfterValidator(distinct)] | None = None
    """Which tokenizers to build. By default all, the last two only with a target."""
    baselines: Annotated[list[InputPath], AfterValidator(distinct)] = []
    """Other tokenizers to measure beside these: another section's, public ones, or paths."""
    seed: Seed = 0
    """Seed of the bootstrap intervals."""

    @property
    def methods(self) -> list[Method]:
        return self.tokenizers or GENERALISTS + (SPECIALISTS if self.target else [])

    @property
    def own_tokenizers(self) -> list[str]:
        """Those that the study builds. `balanced` brings the plain fit that it is set against."""
        return [name for method in self.methods for name in ([BALANCED, PLAIN] if method == BALANCED else [method])]

    @property
    def fertility_tokenizers(self) -> list[str]:
        return [name for name in self.methods if name != BALANCED]

    def _recipe(self, **balancing: Any) -> Recipe:
        keys = {"corpus", "split", "languages", "method", "design", "alphabet", "normalization", "vocab_size"}
        keys |= {"special_tokens", *({"limit_alphabet"} & self.model_fields_set)}
        return Recipe(**{key: getattr(self, key) for key in keys}, **balancing)

    def balancing(self) -> Recipe:
        return self._recipe(weights="balanced", cost=self.cost)

    def recipe_plans(self) -> dict[str, RecipePlan]:
        if BALANCED not in self.methods:
            return {}
        return self.balancing().plans(BALANCED, "fairness") | self._recipe().plans(PLAIN, "fairness")

    def cost_plan(self) -> CostPlan | None:
        """Costs are compared on the trained languages that the test topics are measured in."""
        if BALANCED not in self.methods or not set(self.languages) & set(self.texts.get("test", [])):
            return None
        texts: dict[str, Joining] = {text: self.joining(text) for text in self.texts if text in ("validation", "test")}
        return CostPlan("fairness", self.recipe_plans()[BALANCED], texts)

    @property
    def sweep(self) -> dict[str, list[float]]:
        """Each weight vector by the name of its folder."""
        default: Any = STANDARD_WEIGHTS if self.languages == STANDARD_LANGUAGES else [[1] * len(self.languages)]
        vectors = (self.weights or default) if "generalist_same_design" in self.methods else []
        return {_folder_name(vector): vector for vector in vectors}

    @property
    def tuning(self) -> str:
        """The text that generalists are solved on: the validation topics, where there are any."""
        return "validation" if self.split and self.split.validation else "train"

    @property
    def texts(self) -> dict[str, list[str]]:
        """The languages of each text that the study reads."""
        texts = dict.fromkeys(["train", self.tuning], self.languages)
        if self.split:
            texts["test"] = self.test_languages or self.languages
        if self.target:
            texts["target"] = self.target.languages or self.languages
        return texts

    @property
    def blocks(self) -> dict[str, str]:
        """The texts that every tokenizer is measured on, by the name of their block in the findings."""
        blocks = {TEST_BLOCK: "test"} if self.split else {}
        return blocks | ({self.target.corpus: "target"} if self.target else {}) or {"train": "train"}

    @property
    def judged_text(self) -> str:
        """That of the first block: the test topics, where there are any."""
        return next(iter(self.blocks.values()))

    @property
    def named_baselines(self) -> dict[str, str]:
        return named(self.baselines, [*STUDY_KEYS, *GENERALISTS, *SPECIALISTS, PLAIN])

    def block_of(self, text: str) -> str:
        return next((block for block, name in self.blocks.items() if name == text), text)

    def trained_on(self, name: str) -> str:
        return "target" if name in SPECIALISTS else "train"

    def chosen_on(self, name: str) -> str | None:
        """The text that steers a tokenizer's training, if one does."""
        if name in (PLAIN, "before_equalising"):
            return None
        if name == "submission" or (name == "generalist_same_design" and self.select_on == "target"):
            return "target"
        return self.tuning

    def source_of(self, text: str) -> SplitCorpus:
        """A text's corpus and split. The target pages are used whole."""
        return self.texts_read()[-1 if text == "target" else 0]

    def joining(self, text: str) -> Joining:
        return Joining(*self.source_of(text), "train" if text == "target" else text, self.texts[text])

    def labels(self, name: str, context: Context) -> dict[str, Any]:
        """What kind of tokenizer it is, and the blocks whose figures flatter it because it has seen their text."""
        if name in self.named_baselines:
            spec = self.named_baselines[name]
            seen = [text for text in self.texts if context.has_seen(spec, self.source_of(text), text)]
            labels: dict[str, Any] = {"kind": "baseline", "credit": credit(spec)}
        else:
            steering = self.chosen_on(name)
            seen = [self.trained_on(name), steering or ""]
            kind = "specialist" if name in SPECIALISTS else "generalist"
            labels = {"kind": kind, "chosen_on": steering and self.block_of(steering)}
        return labels | {"optimistic": [block for block, text in self.blocks.items() if text in seen]}

    @property
    def outline(self) -> dict[str, Any]:
        """The fields of the findings that the config alone decides."""
        measured = [lang for text in self.blocks.values() for lang in self.texts[text]]
        return {
            "corpus": self.corpus,
            "languages": self.languages,
            "untrained_languages": [lang for lang in dict.fromkeys(measured) if lang not in self.languages],
            "design": self.design or "metaspace",
            "target": self.target and self.target.corpus,
            "blocks": list(self.blocks),
            "tokenizers": [*self.own_tokenizers, *self.named_baselines],
        }

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for number, vector in enumerate(self.weights or []):
            if len(vector) != len(self.languages):
                raise ValueError(f"weights[{number}] has {len(vector)} weights, for {len(self.languages)} languages")
        if not self.target and (self.select_on == "target" or set(self.methods) & set(SPECIALISTS)):
            raise ValueError("'select_on: target', before_equalising and submission need a target")
        if self.target and self.target.corpus in ENTRY_KEYS:
            raise ValueError(f"the findings already use the name '{self.target.corpus}'. Rename the target corpus")
        try:
            self.balancing()
        except ValidationError as error:
            raise error.errors()[0]["ctx"]["error"] from None
        return self

    def texts_read(self) -> list[SplitCorpus]:
        return [*super().texts_read(), *([SplitCorpus(self.target.corpus, None)] if self.target else [])]

    def texts_joined(self) -> list[Joining]:
        return list(map(self.joining, self.texts))

    def tokenizers_made(self) -> dict[str, MadeTokenizer]:
        return super().tokenizers_made() | {
            name: MadeTokenizer(
                f"fairness/{name}/tokenizer.json",
                trained_on=[self.source_of(self.trained_on(name))],
                languages=self.texts[self.trained_on(name)],
                is_tuned=self.chosen_on(name) == "validation",
                vocab_size=self.vocab_size,
            )
            for name in self.fertility_tokenizers
        }

    def tokenizers_used(self) -> list[str]:
        return self.baselines

    def settle(self, context: Context) -> None:
        if self.target and self.split and context.share_text(self.target.corpus, self.corpus):
            raise ValueError("fairness.target reads files of the study's corpus, test topics and all. Give it others")
        self.baselines = list(dict.fromkeys(context.each_tokenizer(self.baselines, "fairness.baselines")))
        for spec in self.baselines:
            if spec in self.own_tokenizers:
                raise ValueError(f"fairness.baselines has '{spec}', which the study measures anyway. Leave it out")
            if spec in (*STUDY_KEYS, *GENERALISTS, *SPECIALISTS, PLAIN):
                raise ValueError(f"the fairness findings already use the name '{spec}'. Rename that recipe")
            if self.split and context.has_seen(spec, SplitCorpus(self.corpus, self.split)):
                raise ValueError(
                    f"the baseline '{spec}' would train on topics that the fairness study holds out. Give both "
                    f"the corpus '{self.corpus}' and the same split, or train it on other files"
                )
        if self.reference and not any(self.reference in self.texts[text] for text in self.blocks.values()):
            raise ValueError(f"fairness.reference is '{self.reference}', which is not among the measured languages")
