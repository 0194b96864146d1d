"""What every training method is given. Settings import this module, so it must stay light."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING

from mergelab.errors import InputError
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.special_tokens import BYTE_TOKEN_SPELLING, NO_SPECIAL_TOKENS, SpecialTokens

if TYPE_CHECKING:
    from mergelab.corpus.blocks import TextStream
    from mergelab.counting.pre_tokenizer import PreTokenizer
    from mergelab.counting.word_counts import WordCounts


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """The value of the argument `name` as an int, or an error that says what it may be."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    allowed = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    raise InputError(f"{name} is {value!r}. Give a whole number {allowed}.")


@dataclass(frozen=True)
class TrainingOptions:
    """Each method reads the options that it has a use for."""

    vocab_size: int  # with byte tokens and special tokens
    alphabet: str | None = None  # "bytes" or "characters"; by default the design's own
    special_tokens: SpecialTokens = NO_SPECIAL_TOKENS
    min_frequency: int = 1
    limit_alphabet: int | None = None  # the most characters to keep
    threads: int | None = None
    seed: int = 0
    transition: float = 0.8  # superword: the share of `vocab_size` that is learned within words
    max_words: int = 4  # superword: the most words in a token
    sample_bytes: int = 500_000_000  # superword: the most text that the second stage reads

    def __post_init__(self) -> None:
        object.__setattr__(self, "vocab_size", whole_number("vocab_size", self.vocab_size, 1, MAX_VOCAB_SIZE))
        lower_bounds = {"min_frequency": 0, "seed": 0, "max_words": 1, "sample_bytes": 1}
        lower_bounds |= {name: 1 for name in ("limit_alphabet", "threads") if getattr(self, name) is not None}
        for name, least in lower_bounds.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), least))
        if not isinstance(self.transition, Real) or not 0 < self.transition <= 1:
            raise InputError(f"transition is {self.transition!r}. Give a share of vocab_size, above 0 and at most 1.")
        if not isinstance(self.special_tokens, SpecialTokens):
            raise InputError(f"special_tokens is {self.special_tokens!r}. Give SpecialTokens(bos='<s>') or the like.")
        for text in self.special_tokens.texts:
            if len(text) == 1 or BYTE_TOKEN_SPELLING.fullmatch(text):
                raise InputError(
                    f"{text!r} cannot be a special token, because plain text needs a token with that spelling. "
                    "Choose a longer text, such as '<s>'."
                )


@dataclass(frozen=True, eq=False)
class TrainingText:
    """The word counts of each language, all made with one pre-tokenizer and one normalisation."""

    counts: Sequence["WordCounts"]
    weights: Sequence[int] | None = None  # how many times each language's text counts; by default once
    streams: Sequence[Sequence["TextStream"]] = ()  # each language's text, for a method that `reads_text`

    @property
    def pre_tokenizer(self) -> "PreTokenizer":
        return self.counts[0].pre_tokenizer

    @property
    def normalization(self) -> str | None:
        return self.counts[0].normalization

    def combined(self) -> "WordCounts":
        """The weighted sum of the languages' counts."""
        from mergelab.counting.word_counts import add_dictionaries

        if len(self.counts) == 1 and (self.weights is None or list(self.weights) == [1]):
            return self.counts[0]
        return add_dictionaries(self.counts, self.weights)
