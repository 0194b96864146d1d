"""What the libraries that encode text have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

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


def fallback_byte(token: str) -> Token:
    """What a byte token such as `<0x41>` stands for."""
    return Token(bytes.fromhex(token[3:5]), BYTE)


class Encoder(ABC):
    """A library's encoder. It adds no special token, and reads the text of special tokens as plain text."""

    @abstractmethod
    def encode(self, text: str) -> np.ndarray:
        """The ids, as int64."""

    @abstractmethod
    def encode_each(self, texts: list[str]) -> Encodings: ...

    @abstractmethod
    def surfaces(self) -> list[Token]:
        """By id."""


Tokenizer = Any  # the type is mergelab.tokenizer.tokenizer.Tokenizer; this name goes when its users have moved
