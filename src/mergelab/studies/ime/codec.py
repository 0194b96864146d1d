"""What the diagnostics need of a model: its tokenizer, and a function that scores tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.options import whole_number

# Takes token sequences. Gives, for each, the natural log probability of every token after the first.
Scorer = Callable[[list[list[int]]], Sequence[Any]]


@dataclass(frozen=True)
class Codec:
    """Any library's tokenizer, as two functions and two ids. `encode` adds no special token."""

    encode: Callable[[str], Sequence[int]]
    decode: Callable[[list[int]], str]
    bos: int
    eos: int

    def __post_init__(self) -> None:
        if not (callable(self.encode) and callable(self.decode)):
            raise InputError("a Codec takes two functions, encode and decode, and then the ids bos and eos.")
        for role in ("bos", "eos"):
            object.__setattr__(self, role, whole_number(role, getattr(self, role), 0))

    @classmethod
    def from_tokenizer(cls, tokenizer: Tokenizer) -> Self:
        if not isinstance(tokenizer, Tokenizer):
            raise InputError(
                f"a {type(tokenizer).__name__} is neither a mergelab Tokenizer nor a Codec. "
                "For another library's tokenizer, give Codec(encode, decode, bos, eos)."
            )
        if tokenizer.bos_id is None or tokenizer.eos_id is None:
            raise InputError(
                "the tokenizer lacks a token to begin or to end a sentence. Train it with bos and eos, "
                "or give Codec(tokenizer.encode, tokenizer.decode, bos, eos)."
            )
        return cls(lambda text: tokenizer.encode(text).tolist(), tokenizer.decode, tokenizer.bos_id, tokenizer.eos_id)

    @classmethod
    def from_sentencepiece(cls, model: PathLike) -> Self:
        return cls.from_tokenizer(load_tokenizer(model))

    def after_bos(self, text: str) -> list[int]:
        """`bos`, and then the text's ids."""
        ids = np.asarray(self.encode(text))
        if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
            raise InputError(f"the codec's encode must return a list of ids, and did not for {text[:30]!r}.")
        return [self.bos, *ids.tolist()]


def as_codec(codec: Codec | Tokenizer) -> Codec:
    return codec if isinstance(codec, Codec) else Codec.from_tokenizer(codec)


def checked_scores(score: Scorer, sequences: list[list[int]]) -> list[np.ndarray]:
    """Call a scoring function, and refuse the mistakes that would otherwise give plausible figures."""
    if not callable(score):
        raise InputError(f"the scoring function is a {type(score).__name__}. Give a function of token sequences.")
    if not sequences:
        return []
    returned = score([list(ids) for ids in sequences])  # copies, which it may pad in place
    try:
        scores = [np.asarray(values, np.float64) for values in returned]
    except (TypeError, ValueError):
        scores = []
    if [values.shape for values in scores] != [(len(ids) - 1,) for ids in sequences]:
        raise InputError("the scoring function must return, for each sequence, one value for each token but the first.")
    if not all(np.isfinite(values).all() and (values <= 1e-3).all() for values in scores):
        raise InputError("the scoring function must return finite log probabilities. If these are losses, negate them.")
    return scores
