"""All that `mergelab evaluate` and the compare study find of each tokenizer, and how the tokenizers compare."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextStream
from mergelab.corpus.store.joined import JoinedText
from mergelab.metrics.bigram.counting import count_pairs
from mergelab.metrics.bigram.model import BigramModel, fit_bigram
from mergelab.metrics.bigram.scoring import topic_bits, topic_bytes
from mergelab.metrics.catalogue import Measures
from mergelab.metrics.checks import VocabularyChecks, check_vocabulary
from mergelab.metrics.comparing import Comparison, compare_costs
from mergelab.metrics.counts import EncodingCounts, by_topic, topic_table
from mergelab.metrics.measure import count_languages, summarise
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


def assess_counts(
    tokenizer: Tokenizer,
    texts: Mapping[str, JoinedText],
    counts: Mapping[str, EncodingCounts],
    bigram: BigramResult | None,
    reference: str | None,
    seed: int,
) -> Assessed:
    topics = {lang: text.topics for lang, text in texts.items()}
    sizes = topic_table(topics, {lang: topic_bytes(text) for lang, text in texts.items()})
    bits = topic_table(topics, bigram.topic_bits) if bigram else None
    token_counts = np.sum([counted.token_counts for counted in counts.values()], axis=0)
    figures = Assessment(
        **dict(summarise(counts, reference, seed)),
        vocab=tokenizer.vocab_size,
        checks=check_vocabulary(tokenizer, token_counts + (bigram.training_counts if bigram else 0)),
        bigram_bits_per_byte=None if bits is None else bits.sum() / sizes.sum(),
    )
    return Assessed(figures, sizes, by_topic(counts, "topic_tokens"), bits)


def _bigram(tokenizer: Tokenizer, training: Sequence[TextStream], texts: Mapping[str, JoinedText]) -> BigramResult:
    with TemporaryDirectory(prefix="mergelab-") as folder:
        fit_bigram(count_pairs(tokenizer, training), tokenizer.table.kinds, Path(folder, "bigram.npz"))
        model = BigramModel.load(Path(folder, "bigram.npz"))
        bits = {lang: topic_bits(model, tokenizer, text) for lang, text in texts.items()}
        return BigramResult(bits, model.tables.token_counts)


def assess(
    tokenizer: Tokenizer,
    texts: Mapping[str, JoinedText],
    training: Sequence[TextStream] | None,
    reference: str | None,
    seed: int,
    threads: int = 1,
) -> Assessed:
    """In one process. `training` is the bigram model's text."""
    bigram = None if training is None else _bigram(tokenizer, training, texts)
    return assess_counts(tokenizer, texts, count_languages(tokenizer, texts, threads), bigram, reference, seed)


def not_given_back(assessed: Mapping[str, Assessed]) -> list[str]:
    """The tokenizers whose bits per byte are those of another text."""
    return [name for name, each in assessed.items() if not each.figures.fidelity.gives_text_back]


def compare_assessed(
    assessed: Mapping[str, Assessed], seed: int, weights: Mapping[str, float] | None = None
) -> Comparisons:
    first = next(iter(assessed.values()))
    sizes, languages = first.sizes, list(first.figures.fertility)
    unranked = [name for name, each in assessed.items() if not each.figures.fidelity.ranked]
    tokens = {name: each.tokens for name, each in assessed.items()}
    bits = {name: each.bigram_bits for name, each in assessed.items() if each.bigram_bits is not None}
    return Comparisons(
        tokens=compare_costs(tokens, sizes, languages, unranked, seed, weights),
        bigram=compare_costs(bits, sizes, languages, not_given_back(assessed), seed, weights) if bits else None,
    )
