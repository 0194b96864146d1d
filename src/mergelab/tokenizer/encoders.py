"""What all encoders have in common: ours, and each library's."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextBlock

TEXT, BYTE, SPECIAL, UNKNOWN, ABSENT = range(5)
UNKNOWN_SURFACE = "\ufffd".encode()
SEARCHED_BYTES = 1 << 16  # for a cut, at the end of a text
OVERLAP_CHARACTERS = 256
END_OF_WORD = re.compile(r"(?<=\w)\W")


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
    """It adds no special token, and reads the text of special tokens as plain text."""

    @abstractmethod
    def encode(self, text: str) -> np.ndarray:
        """The ids, as int64."""

    @abstractmethod
    def encode_each(self, texts: list[str]) -> Encodings: ...

    def encode_block(self, block: TextBlock, dtype: type | np.dtype = np.int64) -> Encodings:
        """Each of the block's texts, as a document of its own."""
        ids, offsets = self.encode_each(list(map(bytes.decode, block.texts())))
        return Encodings(ids.astype(dtype, copy=False), offsets)

    def last_cut(self, text: np.ndarray) -> tuple[int, int] | None:
        """A late place in a document's UTF-8 at which what follows changes no token before it, or None.

        It comes with the start of an overlap: encoded from there, the text still has its own tokens after the cut.
        A library does not say where that holds, so the ends of words are tried.
        """
        tail = text[-SEARCHED_BYTES:].tobytes().decode(errors="ignore")
        earliest = OVERLAP_CHARACTERS
        while word_end := END_OF_WORD.search(tail, earliest, len(tail) - OVERLAP_CHARACTERS):
            cut = word_end.start()
            start, earliest = cut - OVERLAP_CHARACTERS, cut + OVERLAP_CHARACTERS
            before = self.encode(tail[start:cut])
            if np.array_equal(before, self.encode(tail[start:earliest])[: len(before)]):
                return len(text) - len(tail[start:].encode()), len(text) - len(tail[cut:].encode())
        return None

    @abstractmethod
    def table(self) -> TokenTable: ...


def for_long_spaces(pattern: str) -> str:
    """A pattern with the same matches. tiktoken and tokenizers 1.x keep a step to go back to for each space, and give
    up at a million. This one takes a hundred spaces in a step, while two are left."""
    return pattern.replace(r"|\s+(?!\S)", r"|(?:\s{100}(?=\s\s))*\s+(?!\S)")
