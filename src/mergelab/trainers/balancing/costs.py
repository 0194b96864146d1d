"""What a tokenizer costs each language, in a way that can be compared between languages.

Tokens a word cannot be: a Japanese clause is one word, and so is a bracket in code. On parallel text the cost is the
tokens of an average line, which says the same in every language. Otherwise it is the **overhead**: a language's tokens,
over its tokens under a tokenizer of the same size and kind that is trained on that language alone. Tokens are
counted document by document, as `mergelab encode` writes them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

from mergelab.corpus.blocks import blocks_of
from mergelab.counting.counter import count_words
from mergelab.counting.word_counts import WordCounts
from mergelab.tokenizer.models import Unigram
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.record import CostChoice, CostUsed
from mergelab.trainers.balancing.validation import ValidationText
from mergelab.trainers.bpe.loop import Claimant
from mergelab.trainers.bpe.training import BpeTrainer
from mergelab.trainers.lattice.token_counts import count_unigram_tokens
from mergelab.trainers.methods import train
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


class Judge(NamedTuple):
    """One language's validation text. Its cost under a tokenizer is its tokens over `denominator`."""

    documents: list[bytes]
    counts: WordCounts
    denominator: int = 1

    @classmethod
    def of(cls, documents: list[bytes], training: TrainingText) -> Self:
        counts = count_words([partial(blocks_of, documents)], training.pre_tokenizer, training.normalization, 1)
        return cls(documents, counts)

    def cost_under(self, tokenizer: Tokenizer) -> float:
        if isinstance(tokenizer.model, Unigram):  # from the counts, so that each distinct word is encoded once
            return count_unigram_tokens(tokenizer.model, self.counts, threads=1) / self.denominator
        return len(tokenizer.encode_each(map(bytes.decode, self.documents)).ids) / self.denominator


def train_judged(
    method: str, text: TrainingText, judges: Sequence[Judge], options: TrainingOptions, finishing: int = 0
) -> tuple[Tokenizer, list[float]]:
    """A fit, and its cost for each judge. Only BPE can have `finishing` merges."""
    if method == "bpe":  # its trainer counts the judges' tokens as it merges
        counts, denominators = [judge.counts for judge in judges], [judge.denominator for judge in judges]
        return train_finished(text, counts, denominators, finishing, options)
    # `min_frequency` counts occurrences in the lightest language, as it does without weights.
    least = options.min_frequency * min(text.weights or [1])
    tokenizer = train(method, text, replace(options, min_frequency=least))
    return tokenizer, [judge.cost_under(tokenizer) for judge in judges]


def each_alone(text: TrainingText) -> Iterator[TrainingText]:
    for number, counts in enumerate(text.counts):
        yield TrainingText([counts], streams=text.streams[number : number + 1])


def choose_cost(wanted: CostChoice, validation: ValidationText) -> CostUsed:
    text = "the training text" if validation.part == "train" else "the validation text"
    reason = validation.not_parallel_because
    if wanted == "auto" and reason:
        return CostUsed(cost="overhead", cost_because=f"{text} is not parallel: {reason}")
    if wanted == "auto":
        return CostUsed(cost="tokens_per_line", cost_because=f"{text} is parallel")
    because = "'cost' asks for it"
    if wanted == "tokens_per_line" and reason:
        because += f". But {text} is not parallel ({reason}), so a language with short lines counts as cheap"
    return CostUsed(cost=wanted, cost_because=because)


def judges_of(
    method: str, text: TrainingText, validation: ValidationText, options: TrainingOptions, wanted: CostChoice
) -> tuple[list[Judge], CostUsed]:
    """A judge for each language, whose denominator makes its cost the tokens of a line, or else the overhead."""
    judges, used = [], choose_cost(wanted, validation)
    for (lang, lines), alone in zip(validation.lines.items(), each_alone(text), strict=True):
        judge, denominator = Judge.of(validation.documents(lang), text), len(lines)
        if used.cost == "overhead":
            reference, (own_tokens,) = train_judged(method, alone, [judge], options)
            denominator = round(own_tokens)
            if len(reference) < options.vocab_size:
                used.short_references[lang] = len(reference)
        judges.append(judge._replace(denominator=denominator))
    return judges, used
