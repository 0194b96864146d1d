"""Token files: documents end to end as little-endian int32, each `bos, tokens, eos`, and read by memory map."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from mergelab.errors import InputError
from mergelab.files import PathLike, atomic

TOKEN = np.dtype("<i4")
BLOCK_TOKENS = 1 << 24
Ids = TypeVar("Ids", list[int], np.ndarray)


def write_tokens(path: PathLike, documents: Iterable[Sequence[int]], bos: int, eos: int, text: str) -> None:
    """`text` says in an error which text this is."""
    with atomic(path) as partial, partial.open("wb") as file:
        for ids in documents:
            file.write(np.array([bos, *ids, eos], TOKEN).tobytes())
        if not file.tell():
            raise InputError(f"there is no text in {text}. Add text, or change the split.")


def windows(ids: Ids, context: int) -> list[Ids]:
    """Cut a sequence so that each token but the first is predicted once. Neighbouring windows share one token."""
    return [ids[start : start + context + 1] for start in range(0, len(ids) - 1, context)]


class TokenFile:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.tokens = np.asarray(np.memmap(path, TOKEN, "r"))
        starts = [
            block + np.flatnonzero(self.tokens[block : block + BLOCK_TOKENS] == self.tokens[0])
            for block in range(0, len(self.tokens), BLOCK_TOKENS)
        ]
        self.offsets = np.concatenate([*starts, [len(self.tokens)]])  # of each document, then the end

    @property
    def predictions(self) -> int:
        """The number of tokens that a model predicts: all but the `bos` of each document."""
        return len(self.tokens) - (len(self.offsets) - 1)
