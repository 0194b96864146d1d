"""One-off work on files, with the same functions that the pipeline's rules call."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mergelab.corpus.sources import Reading, read_files
from mergelab.counting.counter import count_documents
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError, suggestion
from mergelab.files import PathLike
from mergelab.progress import with_progress
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.training import train_bpe

DESIGNS = ("gpt2", "marks", "metaspace")


def _count(documents: Iterable[bytes], design: str, threads: int | None) -> WordCounts:
    if design not in DESIGNS:
        raise InputError(f"there is no design '{design}'. {suggestion(design, DESIGNS)}")
    return count_documents(documents, design, threads)


def count_texts(texts: Iterable[str], design: str = "gpt2", threads: int | None = None) -> WordCounts:
    """The dictionary of some documents, which are taken exactly as they are."""
    return _count(map(str.encode, [texts] if isinstance(texts, str) else texts), design, threads)


def count_files(
    files: PathLike | Iterable[PathLike],
    design: str = "gpt2",
    *,
    documents: str = "file",
    text_column: str = "text",
    quoted: bool | None = None,
    threads: int | None = None,
) -> WordCounts:
    """The dictionary of text files, or of one column of tables. They may be compressed, and of any size."""
    if documents not in ("file", "lines"):
        raise InputError(f"documents is '{documents}', and must be 'file' or 'lines'.")
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    pieces = read_files(paths, Reading(documents=documents, text_column=text_column, quoted=quoted))
    return _count(with_progress((piece.text for piece in pieces), "counting"), design, threads)


def train(
    files: PathLike | Iterable[PathLike],
    design: str = "gpt2",
    vocab_size: int = 32000,
    min_frequency: int = 1,
    limit_alphabet: int | None = None,
    **reading: Any,
) -> Vocabulary:
    """Train BPE on files. `reading` takes the keyword arguments of `count_files`."""
    return train_bpe(count_files(files, design, **reading), vocab_size, min_frequency, limit_alphabet)
