"""What the libraries that encode text have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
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


def table_of(surfaces: Sequence[bytes], kinds: Sequence[int]) -> TokenTable:
    flat = np.frombuffer(b"".join([*surfaces, bytes(16)]), np.uint8)
    return TokenTable(flat, np.cumsum([0, *map(len, surfaces)]), np.array(kinds, np.uint8))


def with_partial_characters_marked(table: TokenTable) -> TokenTable:
    """The table in which each TEXT token that is not valid UTF-8 is a BYTE token."""
    apart = np.insert(table.surfaces[: table.offsets[-1]], table.offsets[1:], ord("\n"))
    checked = apart.tobytes().decode(errors="surrogateescape").encode(errors="replace")  # `?` for each stray byte
    starts = table.offsets[:-1] + np.arange(len(table.kinds))
    is_partial = np.logical_or.reduceat(apart != np.frombuffer(checked, np.uint8), starts)
    return table._replace(kinds=np.where(is_partial & (table.kinds == TEXT), np.uint8(BYTE), table.kinds))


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
    def table(self) -> TokenTable: ...
