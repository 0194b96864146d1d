"""Bits per character on a subset of whole sentences, whose characters can be counted exactly."""

import heapq
import math
import random
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mergelab.errors import InputError
from mergelab.lm.tokens import windows as cut_windows
from mergelab.studies.ime.codec import Codec, Scorer, checked_scores


class ValidationSubset(NamedTuple):
    sentences: list[str]
    windows: list[list[int]]  # all those of each sentence

    def evaluate(self, score: Scorer) -> dict[str, Any]:
        nats = -math.fsum(values.sum() for values in checked_scores(score, self.windows))
        text = "".join(self.sentences)
        sizes = {"characters": len(text), "bytes": len(text.encode()), "tokens": sum(len(w) - 1 for w in self.windows)}
        return {
            "bits_per_character": nats / math.log(2) / sizes["characters"],
            "bits_per_byte": nats / math.log(2) / sizes["bytes"],
            "loss": nats / sizes["tokens"],
            "sentences": len(self.sentences),
            "windows": len(self.windows),
            **sizes,
        }


def validation_subset(
    sentences: Iterable[str], codec: Codec, context: int, windows: int | None = None, seed: int = 0
) -> ValidationSubset:
    """Draw `windows` windows, or take all, and complete each drawn sentence with its other windows."""
    generator = random.Random(seed)

    def tickets() -> Iterator[tuple[float, int, str, list[list[int]]]]:
        for number, sentence in enumerate(filter(None, sentences)):
            parts = cut_windows([codec.bos, *codec.encode(sentence), codec.eos], context)
            yield from ((generator.random(), number, sentence, parts) for _ in parts)

    drawn = heapq.nsmallest(windows, tickets()) if windows else tickets()
    chosen = sorted({number: (sentence, parts) for _, number, sentence, parts in drawn}.items())
    if not chosen:
        raise InputError("there are no validation sentences. Add text, or give the split some validation topics.")
    return ValidationSubset([text for _, (text, _) in chosen], [part for _, (_, parts) in chosen for part in parts])
