"""The `fairness` section of the config."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from mergelab.settings import (
    CorpusName,
    Design,
    InputPath,
    Language,
    Languages,
    Positive,
    Seed,
    Settings,
    VocabSize,
    distinct,
)
from mergelab.studies.study import Context, CorpusStudy, MadeTokenizer, SplitCorpus
from mergelab.tokenizer.specs import named

Method = Literal["generalist_same_design", "generalist_solved", "parity_aware", "before_equalising", "submission"]
GENERALISTS: list[Method] = ["generalist_same_design", "generalist_solved", "parity_aware"]
SPECIALISTS: list[Method] = ["before_equalising", "submission"]
STANDARD_LANGUAGES = ["en", "hi", "te", "mr"]
STANDARD_WEIGHTS = [[1, 1, 1, 1], [1, 2, 4, 3], [1, 2, 6, 4], [1, 3, 8, 5], [1, 3, 10, 6], [1, 4, 12, 8]]
# Keys of the findings, which the target corpus and the baselines must not be named after.
ENTRY_KEYS = (
    "vocab", "weights", "heldout_test", "validation", "train", "kind", "curve", "gap", "example", "ranked", "cost",
    "chosen_on", "optimistic", "trained_languages", "finishing_merges",
)  # fmt: skip
STUDY_KEYS = (
    "languages", "design", "target", "blocks", "untrained_languages", "tokenizers", "recommended", "ranking", "sweep",
    "heldout_topics_train", "heldout_topics_validation", "heldout_topics_test", "heldout_overlap",
)  # fmt: skip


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


class FairnessSettings(CorpusStudy):
    """Tokenizers that cost several languages evenly, and how well that holds on held-out text."""

    languages: Languages
    """The languages to train on, in the order of the weights."""
    test_languages: Languages | None = None
    """The languages to measure on the test topics. By default, `languages`."""
    reference: Language | None = None
    """The language that token counts on parallel text are set against. By default, the first."""
    target: Target | None = None
    design: Design = "metaspace"
    """How text is cut into pre-tokens."""
    normalization: Literal["NFC", "NFD", "NFKC", "NFKD"] | None = None
    """A Unicode normalisation that the tokenizers apply. By default text is left as it is."""
    vocab_size: VocabSize = 10_000
    """The size of every tokenizer that is trained."""
    limit_alphabet: Positive | None = 1_000
    """Under metaspace, the most characters that get a token. The others fall back to bytes."""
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
    """Tokenizers from elsewhere to measure beside these."""
    seed: Seed = 0
    """Seed of the bootstrap intervals."""

    @property
    def methods(self) -> list[Method]:
        return self.tokenizers or GENERALISTS + (SPECIALISTS if self.target else [])

    @property
    def sweep(self) -> dict[str, list[float]]:
        """Each weight vector by the name of its folder."""
        default: Any = STANDARD_WEIGHTS if self.languages == STANDARD_LANGUAGES else [[1] * len(self.languages)]
        vectors = (self.weights or default) if "generalist_same_design" in self.methods else []
        return {"-".join(map(str, vector)): vector for vector in vectors}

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
        blocks = {"heldout_test": "test"} if self.split else {}
        return blocks | ({self.target.corpus: "target"} if self.target else {}) or {"train": "train"}

    @property
    def named_baselines(self) -> dict[str, str]:
        return named(self.baselines, [*STUDY_KEYS, *GENERALISTS, *SPECIALISTS])

    def block_of(self, text: str) -> str:
        return next((block for block, name in self.blocks.items() if name == text), text)

    def trained_on(self, name: str) -> str:
        return "target" if name in SPECIALISTS else "train"

    def chosen_on(self, name: str) -> str:
        """The text that steers a tokenizer's training, or else the one that it is trained on."""
        if name == "generalist_same_design" and self.select_on == "target":
            return "target"
        return self.tuning if name in GENERALISTS else self.trained_on(name)

    def recipe(self, name: str) -> dict[str, Any]:
        """All the settings that one tokenizer depends on. `name` is a method, or `sweep/` and a weight vector."""
        recipe = self.model_dump(include={"vocab_size", "limit_alphabet", "normalization"})
        if name == "parity_aware":
            return recipe | {"method": name, "cost": self.parity_cost}
        if name in ("generalist_solved", "submission"):
            return recipe | {"method": "solved"}
        weights = (
            [1] * len(self.texts["target"]) if name == "before_equalising" else self.sweep[name.removeprefix("sweep/")]
        )
        return recipe | {"method": "weighted", "weights": weights, "min_frequency": self.min_frequency}

    def labels(self, name: str) -> dict[str, Any]:
        """What kind of tokenizer it is, and the blocks whose figures flatter it because it has seen their text."""
        if name not in self.methods:
            return {"kind": "baseline", "optimistic": []}
        seen = (self.trained_on(name), self.chosen_on(name))
        return {
            "kind": "specialist" if name in SPECIALISTS else "generalist",
            "chosen_on": None if name == "before_equalising" else self.block_of(self.chosen_on(name)),
            "optimistic": [block for block, text in self.blocks.items() if text in seen],
        }

    @property
    def summary(self) -> dict[str, Any]:
        measured = [lang for text in self.blocks.values() for lang in self.texts[text]]
        return {
            "languages": self.languages,
            "untrained_languages": [lang for lang in dict.fromkeys(measured) if lang not in self.languages],
            "design": self.design,
            "target": self.target and self.target.corpus,
            "blocks": list(self.blocks),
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
        return self

    def texts_read(self) -> list[SplitCorpus]:
        return [*super().texts_read(), *([SplitCorpus(self.target.corpus, None)] if self.target else [])]

    def tokenizers_made(self) -> dict[str, MadeTokenizer]:
        made = {}
        for name in self.methods:
            file, languages = f"fairness/{name}/tokenizer.json", self.texts[self.trained_on(name)]
            is_specialist = name in SPECIALISTS
            text = self.texts_read()[-1 if is_specialist else 0]
            made[name] = MadeTokenizer(file, [text], languages, not is_specialist, vocab_size=self.vocab_size)
        return made

    def tokenizers_used(self) -> list[str]:
        return self.baselines

    def settle(self, context: Context) -> None:
        if self.target and self.split and context.share_text(self.target.corpus, self.corpus):
            raise ValueError("fairness.target reads files of the study's corpus, test topics and all. Give it others")
        self.baselines = [context.tokenizer(spec, "fairness.baselines") for spec in self.baselines]
        for spec in self.baselines:
            if self.split and context.has_seen(spec, SplitCorpus(self.corpus, self.split)):
                raise ValueError(
                    f"the baseline '{spec}' would train on topics that the fairness study holds out. Give both "
                    f"the corpus '{self.corpus}' and the same split, or train it on other files"
                )
        if self.reference and not any(self.reference in self.texts[text] for text in self.blocks.values()):
            raise ValueError(f"fairness.reference is '{self.reference}', which is not among the measured languages")
