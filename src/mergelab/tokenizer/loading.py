"""Loading a tokenizer.json, a SentencePiece model or a tiktoken rank file. Each imports only its own library."""

import base64
import codecs
import hashlib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from mergelab.counting.spelling import unspell
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.tokenizer.encoders import (
    ABSENT,
    BYTE,
    SPECIAL,
    UNKNOWN,
    UNKNOWN_SURFACE,
    Encodings,
    Token,
    Tokenizer,
    byte_level_token,
    concatenated,
)
from mergelab.tokenizer.specs import TIKTOKEN_CHECKSUMS

BYTE_PIECE = re.compile(r"<0x[0-9A-F]{2}>")
LINES_TO_TRY = ["a b", "c.", "", " (d ", "1", "कि", "日", "\te", ""]


def _fallback_byte(piece: str) -> Token:
    return Token(bytes.fromhex(piece[3:5]), BYTE)


class Tiktoken(Tokenizer):
    kind = "tiktoken"

    def __init__(self, name: str, rank_file: bytes) -> None:
        import tiktoken
        from tiktoken_ext import openai_public

        ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, rank_file.splitlines())}
        # tiktoken gives an encoding's pattern and special tokens only along with downloading its ranks.
        with patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
            definition = getattr(openai_public, name)()
        self._encoding = tiktoken.Encoding(**definition)
        by_id = {rank: byte_level_token(token) for token, rank in ranks.items()}
        by_id |= {number: Token(text.encode(), SPECIAL) for text, number in definition["special_tokens"].items()}
        self.tokens = [by_id.get(number, Token(b"", ABSENT)) for number in range(self._encoding.n_vocab)]

    def encode(self, text: str) -> np.ndarray:
        try:
            return self._encoding.encode_to_numpy(text, disallowed_special=()).astype(np.int64)
        except ValueError as error:
            raise InputError(f"{self._encoding.name} cannot encode this text: {error}. Shorten long runs.") from None

    def encode_each(self, texts: list[str]) -> Encodings:
        return concatenated([self._encoding.encode_ordinary(text) for text in texts])


class SentencePiece(Tokenizer):
    kind = "sentencepiece"

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor()
        self._processor.LoadFromSerializedProto(model)
        self.tokens = [self._token(number) for number in range(len(self._processor))]

    def _token(self, number: int) -> Token:
        piece = self._processor.IdToPiece(number)
        if self._processor.IsUnknown(number):
            return Token(UNKNOWN_SURFACE, UNKNOWN)
        if self._processor.IsByte(number):
            return _fallback_byte(piece)
        if self._processor.IsControl(number):
            return Token(piece.encode(), SPECIAL)
        return Token(piece.replace("▁", " ").encode())

    def encode(self, text: str) -> np.ndarray:
        return self._processor.Encode(text, return_type="numpy").astype(np.int64)

    def encode_each(self, texts: list[str]) -> Encodings:
        return concatenated(self._processor.Encode(texts, num_threads=1))


class TokenizerJson(Tokenizer):
    kind = "tokenizer.json"

    def __init__(self, text: str) -> None:
        import tokenizers

        definition = json.loads(tokenizers.Tokenizer.from_str(text).to_str())  # in the current format
        self._model = model = definition["model"]
        special = {token["id"] for token in definition["added_tokens"] if token["special"]}
        if model["type"] == "Unigram":  # it would find its special tokens in text like any other piece
            for number in special.intersection(range(len(model["vocab"]))):
                model["vocab"][number][0] += "\uffff"
            added = definition["added_tokens"]
            definition["added_tokens"] = [
                token for token in added if token["id"] >= len(model["vocab"]) or not token["special"]
            ]
        definition |= {"padding": None, "truncation": None}
        if model.get("dropout"):
            model["dropout"] = None
        self._compiled = tokenizers.Tokenizer.from_str(json.dumps(definition)).compile()
        self.tokens = self._list_tokens(special, definition["decoder"])
        by_line = self.encode_each(LINES_TO_TRY).ids
        self.splits_at_newlines = np.array_equal(self.encode("\n".join(LINES_TO_TRY)), by_line)

    def _list_tokens(self, special: set[int], decoder: dict[str, Any] | None) -> list[Token]:
        ids = self._compiled.get_vocab()
        unknown = self._model.get("unk_id", ids.get(self._model.get("unk_token")))
        added = self._compiled.added_tokens
        byte_level = self._model.get("byte_level") or '"ByteLevel"' in json.dumps(decoder)
        surface_of = self._surfaces(ids, bool(decoder))

        def token(piece: str, number: int) -> Token:
            if number == unknown and not byte_level:
                return Token(UNKNOWN_SURFACE, UNKNOWN)
            if number in special:
                return Token(piece.encode(), UNKNOWN if number == unknown else SPECIAL)
            if self._model.get("byte_fallback") and BYTE_PIECE.fullmatch(piece):
                return _fallback_byte(piece)
            if byte_level and number not in added:
                with suppress(UnicodeEncodeError):
                    return byte_level_token(unspell(piece.removesuffix(suffix)) + b" " * piece.endswith(suffix))
            return Token(surface_of(piece, number).encode())

        suffix = self._model.get("end_of_word_suffix") or "\0"
        tokens = [Token(b"", ABSENT)] * (max(ids.values()) + 1)
        for piece, number in ids.items():
            tokens[number] = token(piece, number)
        return tokens

    def _surfaces(self, ids: dict[str, int], has_decoder: bool) -> Callable[[str, int], str]:
        """How to find what a token decodes to: between two copies of a plain letter, where no end is trimmed."""
        letter = min((number for piece, number in ids.items() if len(piece) == 1 and piece.isalnum()), default=None)
        if letter is None or not has_decoder:
            prefix = self._model.get("continuing_subword_prefix") or ""
            return lambda piece, _: piece.removeprefix(prefix).replace("▁", " ")
        decode = self._compiled.decode
        head = len(decode([letter], False))
        tail = len(decode([letter, letter], False)) - head
        return lambda _, number: decode([letter, number, letter], False)[head:-tail]

    def _encoded(self, encode: Callable[..., Any], text: str | list[str]) -> Any:
        try:
            return encode(text, add_special_tokens=False, encode_special_tokens=True)
        except ValueError as error:
            raise InputError(f"a tokenizer.json cannot encode this text: {error}. Check its model.") from None

    def encode(self, text: str) -> np.ndarray:
        return np.from_dlpack(self._encoded(self._compiled.encode, text).ids_dlpack)

    def encode_each(self, texts: list[str]) -> Encodings:
        arrays = [np.from_dlpack(each.ids_dlpack) for each in self._encoded(self._compiled.encode_batch, texts)]
        return Encodings(np.concatenate([np.empty(0, np.int64), *arrays]), np.cumsum([0, *map(len, arrays)]))


def load_tokenizer(path: PathLike) -> Tokenizer:
    """Load a tokenizer's file. Its contents tell its kind, whatever its name."""
    contents = Path(path).read_bytes()
    names = {checksum: name for name, checksum in TIKTOKEN_CHECKSUMS.items()}
    if name := names.get(hashlib.sha256(contents).hexdigest()):
        return Tiktoken(name, contents)
    try:
        if re.match(rb"\s*\{\s*\"", contents := contents.removeprefix(codecs.BOM_UTF8)):
            return TokenizerJson(contents.decode())
        return SentencePiece(contents)
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"{path} is neither a tokenizer.json nor a SentencePiece model that can be loaded ({error}). "
            "Check that it is the right file, and whole."
        ) from None
