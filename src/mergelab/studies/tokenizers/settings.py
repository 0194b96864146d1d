"""The `tokenizers` section of the config."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, RootModel, model_validator

from mergelab.counting.matching.syntax import parse
from mergelab.counting.patterns import DEFAULT_DESIGN, DESIGNS, Alphabet, Normalization
from mergelab.settings import (
    InputPath,
    Language,
    Languages,
    Name,
    Positive,
    Seed,
    Settings,
    SplitSettings,
    VocabSize,
    distinct,
)
from mergelab.studies.study import Context, CorpusStudy, Counting, MadeTokenizer, SplitCorpus, Study
from mergelab.tokenizer.special_tokens import SpecialTokens
from mergelab.trainers.methods import METHODS
from mergelab.trainers.options import TrainingOptions

DEFAULT_SIZE = 32000
TEXT_KEYS = {"corpus", "split", "languages"}
EDIT_KEYS = {"extend": {"extend", "add", "keep_pattern"}, "prune": {"prune", "vocab_size"}}
SUPERWORD_KEYS = {"transition", "max_words", "sample_bytes"}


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
    """How one tokenizer is made: trained on a corpus's training split, or made from another by `extend` or `prune`."""

    languages: Languages | None = None
    """The languages to learn from. By default, all in the corpus."""
    method: Literal[tuple(METHODS)] = "bpe"  # type: ignore[valid-type]
    """How the tokens are chosen."""
    vocab_size: Annotated[list[VocabSize], Field(min_length=1), AfterValidator(distinct)] | VocabSize | None = None
    """The number of tokens, by default 32,000. A list makes `NAME-8000`, `NAME-16000` and so on from one count."""
    design: Literal[tuple(DESIGNS)] | None = None  # type: ignore[valid-type]
    """The named pattern that cuts text into pre-tokens, by default `multilingual`."""
    pattern: str | None = None
    """A regular expression of your own, in place of a design."""
    alphabet: Alphabet | None = None
    """The symbols that tokens are made of. Characters fall back to bytes. By default, the design's or method's own."""
    normalization: Normalization | None = None
    """A Unicode normalisation that the tokenizer applies. By default text is left as it is."""
    weights: dict[Language, Annotated[float, Field(gt=0)]] | Literal["balanced"] = {}
    """How many times each language's text counts, once if it is not listed. `balanced` chooses on validation topics."""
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
    seed: Seed = 0
    """Seed of any sample."""
    extend: InputPath | None = None
    """A BPE tokenizer to add tokens to. Its old tokens keep their ids."""
    add: VocabSize | None = None
    """For `extend`: how many tokens to add."""
    keep_pattern: bool = False
    """For `extend`: whether to keep the pattern as it is, even if it cuts the new text's words at vowel signs."""
    prune: InputPath | None = None
    """A BPE tokenizer to cut down to `vocab_size`."""

    @property
    def base(self) -> str | None:
        return self.extend or self.prune

    @property
    def counting(self) -> Counting:
        design = None if self.pattern else self.design or DEFAULT_DESIGN
        return Counting(self.corpus, self.split, "train", self.languages, design, self.pattern, self.normalization)

    def sample_mb(self, text_mb: float) -> float:
        """How much of the text itself training holds, beside the word counts."""
        return min(text_mb, self.sample_bytes / 2**20) if METHODS[self.method].reads_text else 0

    def options(self, vocab_size: int) -> TrainingOptions:
        shared = self.model_dump(include={"alphabet", "min_frequency", "limit_alphabet", "seed", *SUPERWORD_KEYS})
        return TrainingOptions(vocab_size, special_tokens=SpecialTokens(**dict(self.special_tokens)), **shared)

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
        if self.method != "superword" and (unused := given & SUPERWORD_KEYS):
            raise ValueError(f"'{min(unused)}' goes with 'method: superword'")
        if self.design and self.pattern:
            raise ValueError("a design is a named pattern, so give 'design' or 'pattern', and not both")
        if self.pattern:
            parse(self.pattern)
        self.options(DEFAULT_SIZE)
        return self


class Wanted(NamedTuple):
    """One tokenizer of a recipe."""

    recipe: Recipe
    vocab_size: int | None  # None under `extend`, where it depends on the base
    family: str | None  # the recipe's name, where it lists several sizes


class Recipes(RootModel[Annotated[dict[Name, Recipe], Field(min_length=1)]], Study):
    """Tokenizers to make, each by its name. Each is written to `tokenizers/NAME/`, and any section can take it."""

    def _each(self) -> Iterator[tuple[str, Wanted]]:
        for name, recipe in self.root.items():
            if isinstance(recipe.vocab_size, list):
                yield from ((f"{name}-{size}", Wanted(recipe, size, name)) for size in recipe.vocab_size)
            else:
                yield name, Wanted(recipe, None if recipe.extend else recipe.vocab_size or DEFAULT_SIZE, None)

    @property
    def wanted(self) -> dict[str, Wanted]:
        return dict(self._each())

    def inherit_split(self, split: SplitSettings | None) -> None:
        for recipe in self.root.values():
            recipe.inherit_split(split)

    def settle(self, context: Context) -> None:
        distinct([name.casefold() for name, _ in self._each()])
        for name, recipe in self.root.items():
            if recipe.extend:
                recipe.extend = context.tokenizer(recipe.extend, f"tokenizers.{name}.extend")
            if recipe.prune:
                recipe.prune = context.tokenizer(recipe.prune, f"tokenizers.{name}.prune")
        for name in self.wanted:
            context.lineage(name)  # refuses a tokenizer that is made from itself

    def texts_read(self) -> list[SplitCorpus]:
        return [text for recipe in self.root.values() for text in recipe.texts_read()]

    def counts_needed(self) -> list[Counting]:
        return [recipe.counting for recipe in self.root.values() if not recipe.base]

    def tokenizers_used(self) -> list[str]:
        return [recipe.base for recipe in self.root.values() if recipe.base]

    def tokenizers_made(self) -> dict[str, MadeTokenizer]:
        return {
            name: MadeTokenizer(
                file=f"tokenizers/{name}/tokenizer.json",
                trained_on=recipe.texts_read(),
                languages=recipe.languages,
                is_tuned=recipe.weights == "balanced",
                base=recipe.base,
                vocab_size=size,
                recipe=family,
            )
            for name, (recipe, size, family) in self.wanted.items()
        }
