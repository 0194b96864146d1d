"""Extending, pruning and encoding with a tokenizer that exists."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mergelab.corpus.blocks import TextStream
from mergelab.corpus.options import Reading
from mergelab.corpus.readers.finding import Inputs, input_files
from mergelab.corpus.reading import text_streams
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.tokenizer.loading import open_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.editing import extending, pruning
from mergelab.trainers.editing.edited import EditedTokenizer, open_base
from mergelab.trainers.options import whole_number

if TYPE_CHECKING:
    from mergelab.lm.encoding import ShardIndex


def _opened(tokenizer: Tokenizer | PathLike, open_named: Callable[[str], Tokenizer]) -> Tokenizer:
    if isinstance(tokenizer, Tokenizer):
        return tokenizer
    if isinstance(tokenizer, str | os.PathLike):
        return open_named(os.fspath(tokenizer))
    raise InputError(f"{tokenizer!r} is not a tokenizer. Give a mergelab.Tokenizer, a path or a name.")


def learned_and_heldout(
    files: Inputs, heldout: Inputs | None, reading: Reading
) -> tuple[list[TextStream], list[TextStream] | None]:
    """The text to learn from, and the text to measure on."""
    if not heldout:
        return text_streams(files, reading, rereadable=True), None
    learned, measured = ({Path(match.path).resolve() for match in input_files(each)} for each in (files, heldout))
    if both := learned & measured:
        raise InputError(
            f"{min(both).name} is among the files to learn from, and also in {reading.option('heldout')}. "
            "Measure on other text."
        )
    return text_streams(files, reading, rereadable=True), text_streams(heldout, reading, rereadable=True)


def extend(
    tokenizer: Tokenizer | PathLike,
    files: Inputs,
    add: int,
    *,
    keep_pattern: bool = False,
    heldout: Inputs | None = None,
    threads: int | None = None,
    **reading: Any,
) -> EditedTokenizer:
    """Add `add` tokens, learned from `files`, to a BPE or Unigram tokenizer. Every old token keeps its id."""
    streams, measured = learned_and_heldout(files, heldout, Reading.from_keywords(reading))
    return extending.extend(_opened(tokenizer, open_base), streams, add, keep_pattern, threads, measured)


def prune(
    tokenizer: Tokenizer | PathLike,
    files: Inputs,
    vocab_size: int,
    *,
    heldout: Inputs | None = None,
    threads: int | None = None,
    **reading: Any,
) -> EditedTokenizer:
    """Keep the `vocab_size` tokens of a tokenizer that `files` need most."""
    streams, measured = learned_and_heldout(files, heldout, Reading.from_keywords(reading))
    return pruning.prune(_opened(tokenizer, open_base), streams, vocab_size, threads, measured)


def encode(
    tokenizer: Tokenizer | PathLike,
    files: Inputs,
    out: PathLike,
    *,
    shard_tokens: int = 1 << 28,
    threads: int | None = None,
    **reading: Any,
) -> "ShardIndex":
    """Write the files' tokens into the folder `out`, as shards that NumPy can map."""
    from mergelab.lm.encoding import encode_streams

    if not isinstance(out, str | os.PathLike):
        raise InputError(f"out is {out!r}. Give the path of a folder.")
    streams = text_streams(files, Reading.from_keywords(reading))
    return encode_streams(
        _opened(tokenizer, open_tokenizer), streams, Path(out), whole_number("shard_tokens", shard_tokens, 1), threads
    )
