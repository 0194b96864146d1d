"""A recipe: the settings that make a tokenizer, or a grid of them. Any section can have recipes."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar

from pydantic import AfterValidator, Field, JsonValue, ValidationError, WrapValidator, model_validator

from mergelab.counting.matching.syntax import parse
from mergelab.counting.patterns import DEFAULT_DESIGN, DESIGNS, Alphabet, Normalization
from mergelab.settings import (
    InputPath,
    Language,
    Languages,
    Positive,
    Seed,
    Settings,
    VocabSize,
    distinct,
)
from mergelab.studies.study import CorpusStudy, Counting, Joining, MadeTokenizer, SentencePiecePlan, Study
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers.balancing.record import CostChoice
from mergelab.trainers.methods import METHODS, SENTENCEPIECE
from mergelab.trainers.options import TrainingOptions
from mergelab.trainers.sentencepiece.settings import settings_for

DEFAULT_SIZE = 32000
TEXT_KEYS = {"corpus", "split", "languages"}
EDIT_KEYS = {"extend": {"extend", "add", "keep_pattern"}, "prune": {"prune", "vocab_size"}}
SUPERWORD_KEYS = {"transition", "max_words", "sample_bytes"}
GRID_KEYS = ("method", "design", "alphabet", "vocab_size")  # in the order in which they go into a name


def _one_error(value: Any, validate: Callable[[Any], Any]) -> Any:
    """Say what is wrong with the value or with the list, and not also that it fails to be the other."""
    try:
        return validate(value)
    except ValidationError as error:
        problem = error.errors()[-1 if isinstance(value, list) else 0]
        cause = problem.get("ctx", {}).get("error") or f"{problem['msg']}, not {problem['input']!r:.80}"
        raise ValueError(cause) from None


Value = TypeVar("Value")
Several = Annotated[list[Value], Field(min_length=1), AfterValidator(distinct)]
OneOrSeveral = Annotated[Value | Several[Value], WrapValidator(_one_error)]
Criterion = Literal["bits_per_byte", "tokens", "worst_language"]  # what a tokenizer can be chosen by


class SpecialTokenSettings(Settings):
    """Tokens that mark text and are no part of it. They take the last ids, within `vocab_size`."""

    bos: str | None = None
    """The token that begins a sequence."""
    eos: str | None = None
    """The token that ends a sequence."""
    pad: str | None = None
    """The token that pads a sequence."""
    extra: list[str] = []
    """Any others, such as the markers of a chat."""


class Recipe(CorpusStudy):
    """How a tokenizer is made: trained on a corpus's training split, or made from another by `extend` or `prune`.

    Lists under `method`, `design`, `alphabet` and `vocab_size` make a grid, such as `NAME-bpe-8000`.
    """

    languages: Languages | None = None
    """The languages to learn from. By default, all in the corpus."""
    method: OneOrSeveral[Literal[(*METHODS, SENTENCEPIECE)]] = "bpe"  # type: ignore[valid-type]
    """How the tokens are chosen."""
    vocab_size: OneOrSeveral[VocabSize] | None = None
    """The number of tokens, by default 32,000."""
    design: OneOrSeveral[Literal[tuple(DESIGNS)]] | None = None  # type: ignore[valid-type]
    """The named pattern that cuts text into pre-tokens, by default the one that `mergelab train` uses."""
    pattern: str | None = None
    """A regular expression of your own, in place of a design."""
    alphabet: OneOrSeveral[Alphabet] | None = None
    """The symbols that tokens are made of. Characters fall back to bytes. By default, the design's or method's own."""
    normalization: Normalization | None = None
    """A Unicode normalisation that the tokenizer applies. By default text is left as it is."""
    weights: dict[Language, Annotated[float, Field(gt=0)]] | Literal["balanced"] = {}
    """How many times each language's text counts, once if it is not listed. `balanced` chooses on validation topics."""
    cost: CostChoice = "auto"
    """For `weights: balanced`: what is evened out. `auto` is tokens a line on parallel text, and else overhead."""
    special_tokens: SpecialTokenSettings = SpecialTokenSettings()
    min_frequency: Positive = 1
    """The least count of a pair that is merged."""
    limit_alphabet: Positive | None = None
    """In an alphabet of characters, the most that get a token."""
    transition: Annotated[float, Field(gt=0, le=1)] = TrainingOptions.transition
    """For `superword`: the share of the vocabulary that is learned within words."""
    max_words: Positive = TrainingOptions.max_words
    """For `superword`: the most words in a token."""
    sample_bytes: Positive = TrainingOptions.sample_bytes
    """For `superword`: the most text that its second stage reads. Of more, a sample is taken."""
    sentencepiece: dict[str, JsonValue] = {}
    """For `sentencepiece`: further keys of the section of that name, such as `model_type`."""
    seed: Seed = 0
    """Seed of any sample."""
    extend: InputPath | None = None
    """A BPE or Unigram tokenizer to add tokens to. Its old tokens keep their ids."""
    add: VocabSize | None = None
    """For `extend`: how many tokens to add."""
    keep_pattern: bool = False
    """For `extend`: whether to keep the pattern as it is, even if it cuts the new text's words at vowel signs."""
    prune: InputPath | None = None
    """A BPE, Unigram or WordPiece tokenizer to cut down to `vocab_size`."""

    @property
    def base(self) -> str | None:
        return self.extend or self.prune

    def plans(self, name: str, within: str) -> dict[str, "RecipePlan"]:
        """Each tokenizer by its name. Its folder lies `within` another. A grid skips what cannot be combined."""
        listed = [key for key in GRID_KEYS if isinstance(getattr(self, key), list)]
        plans = {}
        for values in product(*(getattr(self, key) for key in listed)):
            chosen: dict[str, Any] = {key: getattr(self, key) for key in GRID_KEYS}
            chosen.update(zip(listed, values, strict=True))
            if chosen["method"] == SENTENCEPIECE:
                chosen["design"] = None  # it cuts text in its own way
            if chosen["alphabet"] == "bytes" and _needs_characters(chosen["method"], chosen["design"]):
                continue
            own_name = "-".join([name, *(str(chosen[key]) for key in listed if chosen[key])])
            chosen["vocab_size"] = None if self.extend else chosen["vocab_size"] or DEFAULT_SIZE
            plans[own_name] = RecipePlan(f"{within}/{own_name}", self, name if listed else None, **chosen)
        return plans

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = {key for key in self.model_fields_set if getattr(self, key) != type(self).model_fields[key].default}
        for kind, keys in EDIT_KEYS.items():
            if kind in given and (unused := given - keys - TEXT_KEYS):
                raise ValueError(f"'{kind}' takes the rest from its tokenizer, so leave out '{min(unused)}'")
        if self.extend and not self.add:
            raise ValueError("'extend' needs 'add', the number of new tokens")
        if self.prune and not self.vocab_size:
            raise ValueError("'prune' needs 'vocab_size', the number of tokens to keep")
        if not self.extend and (unused := given & EDIT_KEYS["extend"]):
            raise ValueError(f"'{min(unused)}' goes with 'extend', which names the tokenizer to add to")
        methods = _as_list(self.method)
        for method, keys in (("superword", SUPERWORD_KEYS), (SENTENCEPIECE, {SENTENCEPIECE})):
            if method not in methods and (unused := given & keys):
                raise ValueError(f"'{min(unused)}' goes with 'method: {method}'")
        if methods == [SENTENCEPIECE] and (unused := given & {"design", "pattern"}):
            raise ValueError(f"SentencePiece cuts text in its own way, so leave out '{min(unused)}'")
        if SENTENCEPIECE in methods and self.weights == "balanced":
            raise ValueError("SentencePiece cannot be balanced. Give it weights, or choose another method")
        if self.weights != "balanced" and "cost" in given:
            raise ValueError("'cost' goes with 'weights: balanced'")
        if self.design and self.pattern:
            raise ValueError("a design is a named pattern, so give 'design' or 'pattern', and not both")
        if self.pattern:
            parse(self.pattern)
        return self

    @model_validator(mode="after")
    def _can_be_followed(self) -> Self:
        plans = self.plans("", "").values()
        made = {value for plan in plans for value in (plan.method, plan.design)}
        if {*_as_list(self.method), *_as_list(self.design or [])} - made:
            raise ValueError(
                "the design metaspace and the methods fewest, unigram and sentencepiece work only over characters. "
                "Leave out 'alphabet', or list both alphabets"
            )
        for plan in plans:
            plan.options()  # each of these refuses what training would
            if plan.method == SENTENCEPIECE:
                plan.sentencepiece_model()
        return self


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _needs_characters(method: str, design: str | None) -> bool:
    return method == SENTENCEPIECE or METHODS[method].needs_characters or design == "metaspace"


class RecipePlan(NamedTuple):
    """One tokenizer of a recipe."""

    folder: str  # from the results folder
    recipe: Recipe
    grid: str | None  # the recipe's name, where it has lists
    method: str
    design: str | None
    alphabet: str | None
    vocab_size: int | None  # None under `extend`, where it depends on the base

    @property
    def learns_from_counts(self) -> bool:
        return not self.recipe.base and self.method != SENTENCEPIECE

    @property
    def counting(self) -> Counting:
        """All of a grid's tokenizers of one design share this."""
        recipe = self.recipe
        design = None if recipe.pattern else self.design or DEFAULT_DESIGN
        return Counting(
            recipe.corpus, recipe.split, "train", recipe.languages, design, recipe.pattern, recipe.normalization
        )

    @property
    def record(self) -> str:
        """What its job writes about it."""
        return f"{self.folder}/{'training' if self.method == SENTENCEPIECE else 'recipe'}.json"

    @property
    def made(self) -> MadeTokenizer:
        return MadeTokenizer(
            file=f"{self.folder}/tokenizer.{'model' if self.method == SENTENCEPIECE else 'json'}",
            trained_on=self.recipe.texts_read(),
            languages=self.recipe.languages,
            is_tuned=self.recipe.weights == "balanced",
            base=self.recipe.base,
            vocab_size=self.vocab_size,
            recipe=self.grid,
        )

    def sample_mb(self, text_mb: float) -> float:
        """How much of the text itself training holds, beside the word counts."""
        return min(text_mb, self.recipe.sample_bytes / 2**20) if METHODS[self.method].reads_text else 0

    def options(self) -> TrainingOptions:
        shared = self.recipe.model_dump(include={"min_frequency", "limit_alphabet", "seed", *SUPERWORD_KEYS})
        special_tokens = SpecialTokens(**dict(self.recipe.special_tokens))
        return TrainingOptions(self.vocab_size or DEFAULT_SIZE, self.alphabet, special_tokens, **shared)

    def sentencepiece_model(self) -> SentencePiecePlan:
        recipe = self.recipe
        settings = settings_for(self.options(), dict(recipe.weights), recipe.normalization, recipe.sentencepiece)  # type: ignore[arg-type]
        return SentencePiecePlan(self.folder, recipe.corpus, recipe.split, recipe.languages, settings)


class CostPlan(NamedTuple):
    """The denominators that turn each language's tokens into a cost, on some parts of a split."""

    folder: str  # from the results folder
    like: RecipePlan  # a balanced tokenizer. The cost is the one that it would be chosen on
    texts: Mapping[str, Joining]  # by part

    @property
    def file(self) -> str:
        return f"{self.folder}/denominators.json"


class UsesRecipes(Study):
    """A section that asks for what the rules in `training.smk` make."""

    def recipe_plans(self) -> dict[str, RecipePlan]:
        """By the tokenizer's name."""
        return {}

    def cost_plan(self) -> CostPlan | None:
        return None

    def balancing(self) -> Recipe | None:
        """In a study of fairness, the recipe whose languages and cost other sections should judge by."""
        return None

    def counts_needed(self) -> list[Counting]:
        plans = [*self.recipe_plans().values(), *([costs.like] if (costs := self.cost_plan()) else [])]
        return [plan.counting for plan in plans if plan.learns_from_counts]

    def sentencepiece_models(self) -> list[SentencePiecePlan]:
        return [plan.sentencepiece_model() for plan in self.recipe_plans().values() if plan.method == SENTENCEPIECE]

    def tokenizers_made(self) -> dict[str, MadeTokenizer]:
        return {name: plan.made for name, plan in self.recipe_plans().items()}
