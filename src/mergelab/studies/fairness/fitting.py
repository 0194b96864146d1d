"""The ways of fitting one tokenizer to several languages."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

import numpy as np

from mergelab.counting.word_counts import add_dictionaries
from mergelab.studies.fairness.texts import Counted
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.training import Claimant, Trainer, train_bpe


class Size(NamedTuple):
    vocab_size: int
    limit_alphabet: int | None


class Fit(NamedTuple):
    vocabulary: Vocabulary
    weights: Sequence[int]
    finishing: int  # how many of the last merges went to whichever language was worst off
    fertility: np.ndarray  # on the judging text


def fit_weighted(training: Counted, weights: Sequence[float], size: Size, min_frequency: int) -> Vocabulary:
    """BPE as if each language's text were repeated by its weight."""
    exact = [Fraction(str(weight)) for weight in weights]
    scale = lcm(*(weight.denominator for weight in exact))
    pooled = add_dictionaries(training.dictionaries, [int(weight * scale) for weight in exact])
    return train_bpe(pooled, size.vocab_size, min_frequency * scale, size.limit_alphabet)


def fit_finished(training: Counted, judging: Counted, weights: Sequence[int], finishing: int, size: Size) -> Fit:
    """Weighted BPE, but each of the last `finishing` merges is the best pair of the language then worst off."""
    languages = len(weights)
    lanes = [add_dictionaries(training.dictionaries, weights), *judging.dictionaries]
    if finishing and training is not judging:
        lanes += training.dictionaries
    trainer = Trainer(lanes, *size)
    trainer.run(1, spare=finishing)
    if finishing:
        first_source = len(lanes) - languages
        trainer.run(1, [Claimant(first_source + i, 1 + i, units) for i, units in enumerate(judging.units)])
    return Fit(trainer.vocabulary(), weights, finishing, trainer.lane_tokens[1 : 1 + languages] / judging.units)


def fit_parity_aware(training: Counted, judging: Counted, size: Size, cost: str = "fertility") -> Vocabulary:
    """Parity-aware BPE (Foroutan et al. 2025): every merge is the best pair of the language then worst off."""
    languages = len(training.languages)
    trainer = Trainer([*training.dictionaries, *judging.dictionaries], *size, training=languages)
    units = judging.units if cost == "fertility" else np.ones(languages)
    trainer.run(1, [Claimant(i, languages + i, units[i]) for i in range(languages)])
    return trainer.vocabulary()
