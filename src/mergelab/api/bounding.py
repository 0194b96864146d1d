"""The fewest tokens that files can take, for `mergelab bound` and `mergelab.bound`."""

import os
from collections.abc import Sequence
from typing import Any

from mergelab.api.counting import chosen_pre_tokenizer
from mergelab.corpus.options import Reading
from mergelab.corpus.readers.finding import Inputs
from mergelab.corpus.reading import text_streams
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.metrics.evaluating import TokenizerLike, opened_by_name
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bound.dual import BYTES
from mergelab.trainers.bound.gaps import bound_text
from mergelab.trainers.bound.results import Bound
from mergelab.trainers.options import whole_number


def bound_files(
    files: Inputs,
    reading: Reading,
    vocab_size: int,
    design: str | None,
    against: Sequence[TokenizerLike],
    pattern: str | None,
    normalization: str | None,
    threads: int | None,
) -> Bound:
    vocab_size = whole_number("vocab_size", vocab_size, BYTES + 1, MAX_VOCAB_SIZE)
    pre_tokenizer, tokenizers = chosen_pre_tokenizer(design, pattern), opened_by_name(against)
    streams = text_streams(files, reading, rereadable=bool(tokenizers))
    return bound_text(streams, vocab_size, pre_tokenizer, normalization, tokenizers, threads)


def bound(
    files: Inputs,
    vocab_size: int,
    design: str | None = None,
    against: TokenizerLike | Sequence[TokenizerLike] = (),
    *,
    pattern: str | None = None,
    normalization: str | None = None,
    threads: int | None = None,
    **reading: Any,
) -> Bound:
    """Prove that no vocabulary of this size and design takes fewer tokens, and give the gap of each of `against`."""
    tokenizers = [against] if isinstance(against, Tokenizer | str | os.PathLike) else against
    how = Reading.from_keywords(reading)
    return bound_files(files, how, vocab_size, design, tokenizers, pattern, normalization, threads)
