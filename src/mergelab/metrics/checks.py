"""The checks to run on a vocabulary before shipping it."""

import random
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from mergelab.metrics.catalogue import Metric, Metrics
from mergelab.records import Record
from mergelab.tokenizer.encoders import BYTE, TEXT
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import own_parts

EXAMPLES = 5
# What a token's string is tried after: nothing, a word (for pieces that continue one), and a character that no
# vocabulary merges (for tokenizers that put a space before a text).
LEFT_CONTEXTS = ("", "\U000f0000", "a", "\n")
NUMBER_LENGTH, NUMBERS_TRIED = 7, 200
EXAMPLE_NUMBERS = ("1234567", "2024", "3.14159")


class TokenSet(Record):
    count: int
    examples: list[str]

    def __format__(self, form: str) -> str:
        return format(self.count, form)


@dataclass
class _Vocabulary:
    tokenizer: Tokenizer
    token_counts: np.ndarray  # by id, in all the text at hand

    def token_set(self, ids: np.ndarray) -> TokenSet:
        surfaces = [self.tokenizer.surfaces[token].surface for token in ids[:EXAMPLES]]
        examples = [surface.decode(errors="backslashreplace").replace(" ", "▁") for surface in surfaces]
        return TokenSet(count=len(ids), examples=examples)

    def unreachable(self) -> TokenSet:
        tokenizer = self.tokenizer
        unseen = np.flatnonzero((tokenizer.table.kinds == TEXT) & (self.token_counts == 0))
        for context in LEFT_CONTEXTS:
            texts = [context + tokenizer.surfaces[token].surface.decode(errors="ignore") for token in unseen.tolist()]
            unseen = np.setdiff1d(unseen, tokenizer.encode_each(texts).ids)
        return self.token_set(unseen)

    def only_parts(self) -> TokenSet | None:
        model = self.tokenizer.model
        if not isinstance(model, BPE):
            return None
        parts_of = own_parts(model)
        is_merged = parts_of[:, 0] >= 0
        occurs = self.token_counts[: len(is_merged)] > 0
        builds = np.zeros_like(occurs)
        built = np.flatnonzero(occurs & is_merged)
        while len(built):
            parts = np.unique(parts_of[built])
            built = parts[is_merged[parts] & ~builds[parts]]
            builds[built] = True
        return self.token_set(np.flatnonzero(builds & ~occurs))

    def partial_characters(self) -> TokenSet:
        lengths = np.diff(self.tokenizer.table.offsets)
        return self.token_set(np.flatnonzero((self.tokenizer.table.kinds == BYTE) & (lengths > 1)))

    @cached_property
    def _digits(self) -> np.ndarray:
        """How many of the digits 0 to 9 each token has."""
        table = self.tokenizer.table
        is_digit = (table.surfaces >= ord("0")) & (table.surfaces <= ord("9"))
        return np.diff(np.append(0, np.cumsum(is_digit))[table.offsets])

    def most_digits(self) -> int:
        return int(self._digits[self.tokenizer.table.kinds <= BYTE].max(initial=0))

    def number_cuts(self) -> str:
        numbers = random.Random(0).sample(range(10 ** (NUMBER_LENGTH - 1), 10**NUMBER_LENGTH), NUMBERS_TRIED)
        ids, offsets = self.tokenizer.encode_each([f"of {number}" for number in numbers])
        cuts = {"+".join(map(str, digits[digits > 0])) for digits in np.split(self._digits[ids], offsets[1:-1])}
        return (cuts.pop() or "not kept") if len(cuts) == 1 else "irregular"

    def number_examples(self) -> list[str]:
        return ["|".join(self.tokenizer.pieces(number)) for number in EXAMPLE_NUMBERS]


class VocabularyChecks(Metrics):
    unreachable: Annotated[TokenSet, Metric("unreachable tokens", ",d", _Vocabulary.unreachable)]
    """Tokens that nothing encodes to, not even their own string. A model would never train their embeddings."""
    only_parts: Annotated[TokenSet | None, Metric("tokens only used as parts", ",d", _Vocabulary.only_parts)]
    """BPE tokens that build tokens of this text, and never occur in it themselves. More text gives a truer count."""
    partial_characters: Annotated[
        TokenSet, Metric("tokens of partial characters", ",d", _Vocabulary.partial_characters)
    ]
    """Tokens of two or more bytes that are not whole characters."""
    most_digits: Annotated[int, Metric("most digits in a token", "d", _Vocabulary.most_digits)]
    """The most of the digits 0 to 9 that one token holds."""
    number_cuts: Annotated[str, Metric("cuts of 7 digits", "", _Vocabulary.number_cuts)]
    """The lengths of a seven-digit number's tokens, or "irregular" if they depend on the number."""
    number_examples: list[str]
    """The tokens of three numbers, with bars between."""


def check_vocabulary(tokenizer: Tokenizer, token_counts: np.ndarray) -> VocabularyChecks:
    vocabulary = _Vocabulary(tokenizer, token_counts)
    return VocabularyChecks(**VocabularyChecks.computed(vocabulary), number_examples=vocabulary.number_examples())
