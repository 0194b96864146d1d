"""The jobs that train the fertility tokenizers, other than by solving."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import lcm
from pathlib import Path
from typing import Literal

import numpy as np

from mergelab.counting.word_counts import add_dictionaries
from mergelab.studies.fairness.findings import Training
from mergelab.studies.fairness.texts import Counted
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.loop import Claimant
from mergelab.trainers.bpe.training import BpeTrainer, train_bpe
from mergelab.trainers.options import TrainingOptions

ParityCost = Literal["fertility", "tokens"]


def fit_weighted(training: Counted, weights: Sequence[float], options: TrainingOptions) -> Tokenizer:
    """BPE as if each language's text were repeated by its weight."""
    exact = [Fraction(str(weight)) for weight in weights]
    scale = lcm(*(weight.denominator for weight in exact))
    pooled = add_dictionaries(training.counts, [int(weight * scale) for weight in exact])
    return train_bpe(pooled, options.vocab_size, options.min_frequency * scale, options.limit_alphabet)


def fit_parity_aware(
    training: Counted, judging: Counted, options: TrainingOptions, cost: ParityCost = "fertility"
) -> Tokenizer:
    """Parity-aware BPE (Foroutan et al. 2025): every merge is the best pair of the language then worst off."""
    languages = len(training.languages)
    lanes = [*training.counts, *judging.counts]
    trainer = BpeTrainer(lanes, options.vocab_size, options.limit_alphabet, training=languages)
    units = judging.units if cost == "fertility" else np.ones(languages)
    trainer.run(1, [Claimant(i, languages + i, units[i]) for i in range(languages)])
    return trainer.tokenizer()


def train_weighted(
    training: Path, tokenizer: Path, weights: list[float], min_frequency: int, options: TrainingOptions
) -> Training:
    text = Counted.load(training)
    trained = fit_weighted(text, weights, replace(options, min_frequency=min_frequency))
    trained.save(tokenizer.parent)
    return Training(vocab=len(trained), trained_languages=text.languages, weights=weights)


def train_parity_aware(
    training: Path, judging: Path, tokenizer: Path, cost: ParityCost, options: TrainingOptions
) -> Training:
    text = Counted.load(training)
    trained = fit_parity_aware(text, Counted.load(judging), options, cost)
    trained.save(tokenizer.parent)
    return Training(vocab=len(trained), trained_languages=text.languages, cost=cost)
