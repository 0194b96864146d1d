"""One interface over the tokenizers of every library."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

TEXT, BYTE, SPECIAL, UNKNOWN, ABSENT = range(5)
UNKNOWN_SURFACE = "\ufffd".encode()


class Token(NamedTuple):
    surface: bytes  # what it decodes to in the middle of a text
    kind: int = TEXT  # BYTE is a fallback byte, or a byte-level token that holds part of a character


class Encodings(NamedTuple):
    """Text `i` has the tokens `ids[offsets[i]:offsets[i + 1]]`."""

    ids: np.ndarray
    offsets: np.ndarray


class TokenTable(NamedTuple):
    """Token `i` has the surface `surfaces[offsets[i]:offsets[i + 1]]`. Kernels read 16 bytes past any of them."""

    surfaces: np.ndarray
    offsets: np.ndarray
    kinds: np.ndarray


def byte_level_token(surface: bytes) -> Token:
    whole = surface.isascii() or surface.decode(errors="ignore").encode() == surface
    return Token(surface, TEXT if whole else BYTE)


def concatenated(lists: Sequence[Sequence[int]]) -> Encodings:
    offsets = np.cumsum([0, *map(len, lists)])
    return Encodings(np.fromiter(chain.from_iterable(lists), np.int64, offsets[-1]), offsets)


class Tokenizer(ABC):
    """Encodes with no special token added, and reads the strings of special tokens as plain text."""

    kind: str
    tokens: list[Token]  # by id
    splits_at_newlines = False  # whether a text is known to have just the tokens of its lines

    @abstractmethod
    def encode(self, text: str) -> np.ndarray:
        """The ids, as int64."""

    @abstractmethod
    def encode_each(self, texts: list[str]) -> Encodings: ...

    @cached_property
    def table(self) -> TokenTable:
        surfaces, kinds = zip(*self.tokens, strict=True)
        flat = np.frombuffer(b"".join([*surfaces, bytes(16)]), np.uint8)
        return TokenTable(flat, np.cumsum([0, *map(len, surfaces)]), np.array(kinds, np.uint8))

    @cached_property
    def ids_of_kind(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.table.kinds == kind) for kind in range(ABSENT + 1)]

    @cached_property
    def vocab_size(self) -> int:
        """With special tokens, and without ids that stand for nothing."""
        return len(self.tokens) - len(self.ids_of_kind[ABSENT])

    def _respelled(self, text: str) -> bytes:
        return b"".join(self.tokens[token].surface for token in self.encode(text))

    @cached_property
    def adds_space(self) -> bool:
        """Whether a text's first word is encoded as if a space stood before it."""
        return self._respelled("a").startswith(b" ")

    @cached_property
    def keeps_leading_space(self) -> bool:
        return self._respelled(" a") != self._respelled("a")

    def pieces(self, text: str) -> list[str]:
        """The text's tokens for people to read: `▁` is a space, and `\\xe0` a byte that is part of a character."""
        tokens = (self.tokens[token] for token in self.encode(text))
        return [
            "<unk>" if kind == UNKNOWN else surface.decode(errors="backslashreplace").replace(" ", "▁")
            for surface, kind in tokens
        ]
