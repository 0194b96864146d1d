"""Bits per character on a subset of whole sentences, whose characters can be counted exactly.

A sentence is `bos`, its tokens and `eos`. A window is a stretch of it that the model can score in one call.
"""

import heapq
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import NamedTuple

from mergelab.errors import InputError
from mergelab.lm.tokens import windows as cut_windows
from mergelab.studies.ime.codec import Codec, Scorer, as_codec, checked_scores
from mergelab.studies.ime.findings import TextLoss
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.options import whole_number

Window = list[int]


class LossSums(NamedTuple):
    """What adds up over the parts of a text."""

    nats: float
    sentences: int
    windows: int
    characters: int
    bytes: int
    tokens: int

    def loss(self) -> TextLoss:
        bits = self.nats / math.log(2)
        sizes = {name: size for name, size in self._asdict().items() if name != "nats"}
        return TextLoss(
            bits_per_character=bits / self.characters,
            bits_per_byte=bits / self.bytes,
            loss=self.nats / self.tokens,
            **sizes,
        )


class ValidationSubset(NamedTuple):
    sentences: list[str]
    windows: list[Window]  # all those of each sentence

    def sums(self, score: Scorer) -> LossSums:
        nats = -math.fsum(values.sum() for values in checked_scores(score, self.windows))
        text, tokens = "".join(self.sentences), sum(len(window) - 1 for window in self.windows)
        return LossSums(nats, len(self.sentences), len(self.windows), len(text), len(text.encode()), tokens)

    def evaluate(self, score: Scorer) -> dict[str, float]:
        """`bits_per_character`, `bits_per_byte`, the `loss` in nats a token, and the sizes of the subset."""
        return self.sums(score).loss().model_dump()


def _checked(sentences: Iterable[str]) -> Iterator[str]:
    """The sentences that are not empty."""
    if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
        raise InputError(f"the sentences are one {type(sentences).__name__}. Give a list of strings.")
    for number, sentence in enumerate(sentences, 1):
        if not isinstance(sentence, str) or sentence != sentence.encode(errors="ignore").decode():
            raise InputError(f"sentence {number} is not text: {sentence!r:.40}. Give strings of valid Unicode.")
        if sentence:
            yield sentence


def _windows_of(sentence: str, codec: Codec, context: int) -> list[Window]:
    return cut_windows([*codec.after_bos(sentence), codec.eos], context)


def _drawn(sentences: Iterable[str], codec: Codec, context: int, windows: int, seed: int) -> list[str]:
    """Sentences in a random order, until they have `windows` windows. Drawing windows would favour long sentences."""
    generator = random.Random(seed)
    tickets = ((generator.random(), number, sentence) for number, sentence in enumerate(sentences))
    drawn = {}
    for _, number, sentence in heapq.nsmallest(windows, tickets):
        drawn[number] = sentence
        windows -= len(_windows_of(sentence, codec, context))
        if windows <= 0:
            break
    return [drawn[number] for number in sorted(drawn)]


def _holding(sentences: Iterable[str], codec: Codec, context: int, numbers: set[int]) -> list[str]:
    """The sentences that hold one of the windows with these numbers."""
    chosen, first = [], 0
    for sentence in sentences:
        count = len(_windows_of(sentence, codec, context))
        if not numbers.isdisjoint(range(first, first + count)):
            chosen.append(sentence)
        first += count
    if max(numbers) >= first:
        raise InputError(f"windows names number {max(numbers):,}, but the sentences have {first:,}, counted from 0.")
    return chosen


def _own_windows(sentences: list[str], codec: Codec, context: int, windows: Sequence[object]) -> list[Window]:
    """A caller's windows. They must predict exactly the sentences, or bits per character would mean nothing."""
    checked = []
    for number, window in enumerate(windows, 1):
        tokens = window if isinstance(window, Iterable) else []
        ids = [whole_number(f"an id in window {number}", token, 0) for token in tokens]
        if not 2 <= len(ids) <= context + 1:
            raise InputError(f"window {number} must be a list of 2 to {context + 1} token ids.")
        checked.append(ids)
    expected = [token for sentence in sentences for token in (*codec.after_bos(sentence)[1:], codec.eos)]
    if [token for window in checked for token in window[1:]] != expected:
        raise InputError(
            "the windows do not fit the sentences. Without their first tokens, they must be each sentence's ids and "
            "then eos, once and in order."
        )
    return checked


def validation_subset(
    sentences: Iterable[str],
    codec: Codec | Tokenizer,
    context: int,
    windows: int | Iterable[int] | Iterable[Iterable[int]] | None = None,
    seed: int = 0,
) -> ValidationSubset:
    """Whole sentences to measure a model on. `windows` chooses them:

    - None takes all sentences.
    - A number draws sentences, each equally likely, until they have that many windows.
    - A list of numbers names windows, counted from 0 through all sentences, and takes the sentences that hold them.
    - A list of token lists is the caller's own cutting of all the sentences.
    """
    codec, context, chosen = as_codec(codec), whole_number("context", context, 1), _checked(sentences)
    if isinstance(windows, Iterable) and not isinstance(windows, str):
        given = list(windows)
        if not given:
            raise InputError("windows is an empty list. Name some windows, or give None for all.")
        if not isinstance(given[0], Integral):
            texts = list(chosen)
            return ValidationSubset(texts, _own_windows(texts, codec, context, given))
        texts = _holding(chosen, codec, context, {whole_number("a window's number", number, 0) for number in given})
    elif windows is None:
        texts = list(chosen)
    else:
        texts = _drawn(chosen, codec, context, whole_number("windows", windows, 1), whole_number("seed", seed, 0))
    if not texts:
        raise InputError("there are no sentences to measure. Add text, or give the split some held-out topics.")
    return ValidationSubset(texts, [window for text in texts for window in _windows_of(text, codec, context)])
