"""All that `mergelab evaluate` and the compare study find of each tokenizer, and how the tokenizers compare."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from mergelab.metrics.catalogue import Measures
from mergelab.metrics.checks import VocabularyChecks, check_vocabulary
from mergelab.metrics.comparing import Comparison, compare_costs
from mergelab.metrics.counts import EncodingCounts, by_topic, topic_table
from mergelab.metrics.measure import summarise
from mergelab.records import Record
from mergelab.tokenizer.tokenizer import Tokenizer


class Assessment(Measures):
    vocab: int
    checks: VocabularyChecks
    bigram_bits_per_byte: float | None = None
    """Over all languages. It is null without a training text."""


class Comparisons(Record):
    """The tokenizers against each other, by each cost."""

    tokens: Comparison
    bigram: Comparison | None = None
    transformer: Comparison | None = None


class BigramResult(NamedTuple):
    topic_bits: Mapping[str, np.ndarray]  # by language
    training_counts: np.ndarray  # by token id


class Assessed(NamedTuple):
    """A tokenizer's figures, and its costs by topic and language, which paired comparisons need."""

    figures: Assessment
    sizes: np.ndarray  # in bytes
    tokens: np.ndarray
    bigram_bits: np.ndarray | None

    @classmethod
    def of(
        cls,
        tokenizer: Tokenizer,
        counts: Mapping[str, EncodingCounts],
        topic_bytes: Mapping[str, np.ndarray],
        bigram: BigramResult | None,
        reference: str | None,
        seed: int,
    ) -> Self:
        sizes = topic_table(counts, topic_bytes)
        token_counts = np.sum([counted.token_counts for counted in counts.values()], axis=0)
        figures = Assessment(
            **dict(summarise(counts, reference, seed)),
            vocab=tokenizer.vocab_size,
            checks=check_vocabulary(tokenizer, token_counts + (bigram.training_counts if bigram else 0)),
        )
        bits = None
        if bigram:
            bits = topic_table(counts, bigram.topic_bits)
            figures.bigram_bits_per_byte = float(bits.sum() / sizes.sum())
        return cls(figures, sizes, by_topic(counts, "topic_tokens"), bits)


def not_given_back(assessed: Mapping[str, Assessed]) -> list[str]:
    """The tokenizers whose bits per byte are those of another text."""
    return [name for name, each in assessed.items() if not each.figures.fidelity.gives_text_back]


def compare_assessed(assessed: Mapping[str, Assessed], seed: int) -> Comparisons:
    first = next(iter(assessed.values()))
    sizes, languages = first.sizes, list(first.figures.fertility)
    unranked = [name for name, each in assessed.items() if not each.figures.fidelity.ranked]
    tokens = {name: each.tokens for name, each in assessed.items()}
    bits = {name: each.bigram_bits for name, each in assessed.items() if each.bigram_bits is not None}
    return Comparisons(
        tokens=compare_costs(tokens, sizes, languages, unranked, seed),
        bigram=compare_costs(bits, sizes, languages, not_given_back(assessed), seed) if bits else None,
    )
