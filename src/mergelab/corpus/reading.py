"""The one way in for files that a command or a Python call names."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from mergelab.corpus.blocks import TextBlock, TextStream, block_of, blocks_of
from mergelab.corpus.options import Reading
from mergelab.corpus.sources import read_files
from mergelab.corpus.texts import read_texts
from mergelab.files import PathLike

Inputs = PathLike | Iterable[PathLike]


def _names(inputs: Inputs) -> list[str]:
    return [os.fspath(name) for name in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]


def _blocks(name: str, reading: Reading) -> Iterator[TextBlock]:
    for piece in read_files([Path(name)], reading):
        yield block_of([piece.text], piece.continues)


def text_streams(inputs: Inputs, reading: Reading) -> list[TextStream]:
    """The text of files, folders, patterns and `-` for standard input."""
    return [partial(_blocks, name, reading) for name in _names(inputs)]


def streams_by_language(inputs: Inputs, reading: Reading) -> dict[str, list[TextStream]]:
    """Each language's text. Text whose language nothing gives goes by the name of its file."""
    texts = read_texts(_names(inputs), reading)
    return {lang: [partial(blocks_of, [bytes(text.data)])] for lang, text in texts.items()}
