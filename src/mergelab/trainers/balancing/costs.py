"""What a tokenizer costs each language, in a way that can be compared between languages.

Tokens a word cannot be: a Japanese clause is one word, and so is a bracket in code. On parallel text the cost is the
tokens of an average line, which says the same in every language. Otherwise it is the **overhead**: a language's tokens,
over its tokens under a tokenizer of the same size and kind that is trained on that language alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from mergelab.corpus.blocks import block_of
from mergelab.counting.counter import count_words
from mergelab.counting.word_counts import WordCounts
from mergelab.tokenizer.models import Unigram
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.validation import ValidationText
from mergelab.trainers.bpe.replay import tokens_by_size
from mergelab.trainers.lattice.token_counts import count_unigram_tokens
from mergelab.trainers.methods import train
from mergelab.trainers.options import TrainingOptions, TrainingText


def trained_alone(method: str, text: TrainingText, options: TrainingOptions) -> Iterator[Tokenizer]:
    """For each language in turn, the tokenizer that it would have to itself."""
    for number, counts in enumerate(text.counts):
        yield train(method, TrainingText([counts], streams=text.streams[number : number + 1]), options)


@dataclass(frozen=True)
class LanguageCost:
    """One language's validation text. Its cost under a tokenizer is its tokens over `denominator`."""

    text: bytes
    counts: WordCounts
    denominator: int

    def tokens(self, tokenizer: Tokenizer) -> int:
        """From the word counts where the tokenizer cuts text as they do, so that each distinct word is encoded once."""
        if tokenizer.pre_tokenizer != self.counts.pre_tokenizer:
            return len(tokenizer.encode(self.text.decode()))
        if isinstance(tokenizer.model, Unigram):
            return count_unigram_tokens(tokenizer.model, self.counts, threads=1)
        return int(tokens_by_size(self.counts, tokenizer)[-1])

    def under(self, tokenizer: Tokenizer) -> float:
        return self.tokens(tokenizer) / self.denominator

    @classmethod
    def a_line(cls, lines: list[bytes], training: TrainingText) -> Self:
        text = b"\n".join(lines)
        counts = count_words([lambda: iter([block_of([text])])], training.pre_tokenizer, training.normalization, 1)
        return cls(text, counts, len(lines))


def language_costs(
    method: str, text: TrainingText, validation: ValidationText, options: TrainingOptions
) -> list[LanguageCost]:
    costs = [LanguageCost.a_line(lines, text) for lines in validation.lines.values()]
    if validation.is_parallel:
        return costs
    return [
        LanguageCost(cost.text, cost.counts, denominator=cost.tokens(alone))
        for cost, alone in zip(costs, trained_alone(method, text, options), strict=True)
    ]
