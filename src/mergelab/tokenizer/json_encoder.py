"""Encoding with the tokenizers library, from what a tokenizer.json holds."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import tokenizers

from mergelab.counting.spelling import unspell
from mergelab.errors import InputError
from mergelab.tokenizer.encoders import (
    ABSENT,
    SPECIAL,
    UNKNOWN,
    UNKNOWN_SURFACE,
    Encoder,
    Encodings,
    Token,
    TokenTable,
    concatenated,
    fallback_byte,
    for_long_spaces,
    table_of,
    with_partial_characters_marked,
)
from mergelab.tokenizer.formats.tokenizer_json import is_byte_level
from mergelab.tokenizer.parts import Json

BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")
NOT_IN_TEXT = "\uffff"  # a noncharacter
IS_VERSION_1 = not tokenizers.__version__.startswith("0.")
AS_PLAIN_TEXT = {"add_special_tokens": False, "encode_special_tokens": True}


class Library:
    """A tokenizer.json in tokenizers 0.23 or 1.x, whichever is installed. Only this class tells the two apart.

    It adds no special token, and reads the text of special tokens as plain text. Raises ValueError if the library
    refuses the definition or a text.
    """

    def __init__(self, definition: Json) -> None:
        with _errors_as_value_errors():
            loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(definition, check_circular=False))
            if IS_VERSION_1:
                loaded = loaded.compile()
            else:
                loaded.encode_special_tokens = True
        self._loaded = loaded

    def encode(self, text: str) -> np.ndarray:
        """The ids, as int64."""
        with _errors_as_value_errors():
            if IS_VERSION_1:
                return np.from_dlpack(self._loaded.encode(text, **AS_PLAIN_TEXT).ids_dlpack)
            return np.array(self._loaded.encode(text, add_special_tokens=False).ids, np.int64)

    def encode_each(self, texts: list[str]) -> Encodings:
        with _errors_as_value_errors():
            if not IS_VERSION_1:
                encodings = self._loaded.encode_batch_fast(texts, add_special_tokens=False)
                return concatenated([encoding.ids for encoding in encodings])
            arrays = [np.from_dlpack(each.ids_dlpack) for each in self._loaded.encode_batch(texts, **AS_PLAIN_TEXT)]
        return Encodings(np.concatenate([np.empty(0, np.int64), *arrays]), np.cumsum([0, *map(len, arrays)]))

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = False) -> str:
        return self._loaded.decode(ids, skip_special_tokens)

    def ids(self) -> dict[str, int]:
        return self._loaded.get_vocab()


@contextmanager
def _errors_as_value_errors() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # 0.23 raises plain Exception, and its panics cannot be imported or named
        raise ValueError(str(error)) from None


def _for_long_spaces(step: Any) -> Any:
    """A pre-tokenizer that cuts at the same places, with the patterns that `for_long_spaces` gives."""
    if isinstance(step, list):
        return [_for_long_spaces(each) for each in step]
    if isinstance(step, dict):
        return {key: for_long_spaces(part) if key == "Regex" else _for_long_spaces(part) for key, part in step.items()}
    return step


def for_plain_text(definition: Json) -> Json:
    """The definition without padding, truncation and dropout, and with no special token that text could match."""
    model, added = dict(definition["model"]), definition["added_tokens"]
    if model.get("dropout"):
        model["dropout"] = None
    if isinstance(model["vocab"], list):  # Unigram would find its special tokens in text like any other piece
        hidden = {token["id"] for token in added if token["special"] and token["id"] < len(model["vocab"])}
        model["vocab"] = list(model["vocab"])
        for number in hidden:
            text, score = model["vocab"][number]
            model["vocab"][number] = text + NOT_IN_TEXT, score
        added = [token for token in added if token["id"] not in hidden]
    return {**definition, "model": model, "added_tokens": added, "padding": None, "truncation": None}


class JsonEncoder(Encoder):
    """Raises ValueError if the library refuses the definition."""

    def __init__(self, definition: Json) -> None:
        self._definition = definition
        pre_tokenizer = _for_long_spaces(definition.get("pre_tokenizer"))
        self._library = Library({**for_plain_text(definition), "pre_tokenizer": pre_tokenizer})

    def _encoded(self, encode: Callable[..., Any], text: str | list[str]) -> Any:
        try:
            return encode(text)
        except ValueError as error:
            raise InputError(
                f"a tokenizer.json cannot encode this text: {error}. Check the text and its model."
            ) from None

    def encode(self, text: str) -> np.ndarray:
        return self._encoded(self._library.encode, text)

    def encode_each(self, texts: list[str]) -> Encodings:
        return self._encoded(self._library.encode_each, texts)

    def table(self) -> TokenTable:
        model, ids = self._definition["model"], self._library.ids()
        unknown = model.get("unk_id", ids.get(model.get("unk_token")))
        added = {token["id"]: token for token in self._definition["added_tokens"]}
        byte_level, suffix = is_byte_level(self._definition), model.get("end_of_word_suffix") or "\0"
        decoded = self._decoding(ids)

        def surface(token: str, number: int) -> Token:
            if number == unknown and not byte_level:
                return Token(UNKNOWN_SURFACE, UNKNOWN)
            if number in added and added[number]["special"]:
                return Token(added[number]["content"].encode(), UNKNOWN if number == unknown else SPECIAL)
            if model.get("byte_fallback") and BYTE_TOKEN.fullmatch(token):
                return fallback_byte(token)
            if byte_level and number not in added:
                with suppress(UnicodeEncodeError):
                    return Token(unspell(token.removesuffix(suffix)) + b" " * token.endswith(suffix))
            return Token(decoded(token, number).encode())

        surfaces = [Token(b"", ABSENT)] * (max(ids.values()) + 1)
        for token, number in ids.items():
            surfaces[number] = surface(token, number)
        return with_partial_characters_marked(table_of(*zip(*surfaces, strict=True)))

    def _decoding(self, ids: dict[str, int]) -> Callable[[str, int], str]:
        """How to find what a token decodes to: between two copies of a plain letter, where no end is trimmed."""
        letter = min((number for token, number in ids.items() if len(token) == 1 and token.isalnum()), default=None)
        if letter is None or not self._definition.get("decoder"):
            prefix = self._definition["model"].get("continuing_subword_prefix") or ""
            return lambda token, _: token.removeprefix(prefix).replace("▁", " ")
        decode = self._library.decode
        head = len(decode([letter]))
        tail = len(decode([letter, letter])) - head
        return lambda _, number: decode([letter, number, letter])[head:-tail]
