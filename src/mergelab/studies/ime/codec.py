"""What the diagnostics need of a model: its tokenizer, and a function that scores tokens."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from mergelab.errors import InputError
from mergelab.files import PathLike

# Takes token sequences. Gives, for each, the natural log probability of every token after the first.
Scorer = Callable[[list[list[int]]], Sequence[Any]]


class Codec(NamedTuple):
    """`encode` adds no special token."""

    encode: Callable[[str], Sequence[int]]
    decode: Callable[[list[int]], str]
    bos: int
    eos: int

    @classmethod
    def from_sentencepiece(cls, model: PathLike) -> Self:
        from sentencepiece import SentencePieceProcessor

        processor = SentencePieceProcessor(model_proto=Path(model).read_bytes())
        return cls(processor.Encode, processor.Decode, processor.bos_id(), processor.eos_id())


def checked_scores(score: Scorer, sequences: list[list[int]]) -> list[np.ndarray]:
    """Call a scoring function, and refuse the mistakes that would otherwise give plausible figures."""
    scores = [np.asarray(values, np.float64) for values in score(sequences)] if sequences else []
    if [values.shape for values in scores] != [(len(ids) - 1,) for ids in sequences]:
        raise InputError("the scoring function must return, for each sequence, one value for each token but the first.")
    if not all(np.isfinite(values).all() and values.max() <= 1e-3 for values in scores):
        raise InputError("the scoring function must return finite log probabilities. If these are losses, negate them.")
    return scores
