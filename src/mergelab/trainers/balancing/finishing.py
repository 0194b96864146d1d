"""Weighted BPE whose last merges go to whichever language is worst off."""

from collections.abc import Sequence

from mergelab.counting.word_counts import WordCounts
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.loop import Claimant
from mergelab.trainers.bpe.training import BpeTrainer
from mergelab.trainers.options import TrainingOptions, TrainingText


def train_finished(
    text: TrainingText,
    judges: Sequence[WordCounts],
    denominators: Sequence[int],
    finishing: int,
    options: TrainingOptions,
) -> tuple[Tokenizer, list[float]]:
    """The tokenizer and each language's cost, which is the tokens of its `judges` text over its denominator.

    Each of the last `finishing` merges is the commonest pair in the training text of the language of highest cost. If
    all merges are, this is parity-aware BPE (Foroutan et al. 2025).
    """
    languages = len(judges)
    lanes = [text.combined(), *judges, *(text.counts if finishing else [])]
    trainer = BpeTrainer(
        lanes,
        options.vocab_size,
        options.limit_alphabet,
        alphabet=options.alphabet,
        special_tokens=options.special_tokens,
    )
    trainer.run(options.min_frequency * min(text.weights or [1]), spare=finishing)
    if finishing:
        claimants = [Claimant(1 + languages + number, 1 + number, denominators[number]) for number in range(languages)]
        trainer.run(options.min_frequency, claimants)
    return trainer.tokenizer(), (trainer.lane_tokens[1 : 1 + languages] / denominators).tolist()
