"""The one type of tokenizer, whether it was trained here or loaded from a file of any format."""

from collections.abc import Iterable
from dataclasses import fields, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, Self

import numpy as np

from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.tokenizer import exporting
from mergelab.tokenizer.encoders import ABSENT, UNKNOWN, Encoder, Encodings, Token, TokenTable
from mergelab.tokenizer.folder import write_folder
from mergelab.tokenizer.formats import rank_file, sentencepiece_model, tokenizer_json, vocab_merges
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.parts import TokenizerParts
from mergelab.tokenizer.special_tokens import BYTE_TOKENS
from mergelab.tokenizer.word_encoder import WordEncoder, mirrored_cutting

LINES_TO_TRY = ["a b", "c.", "", " (d ", "1", "कि", "日", "\te", ""]


class Tokenizer(TokenizerParts):
    """A normaliser, a pre-tokenizer, a model and special tokens. `dataclasses.replace` gives one with another part.

    Encoding adds no special token, and reads the text of special tokens as plain text.
    """

    def __repr__(self) -> str:
        return f"<Tokenizer: {type(self.model).__name__}, {self.vocab_size:,} tokens>"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # an encoder holds machine code

    @cached_property
    def encoder(self) -> Encoder:
        """Ours wherever the scanner can mirror the tokenizer's steps, and otherwise its library's."""
        cutting = mirrored_cutting(self)
        return WordEncoder(self, cutting, self.library_encoder) if cutting else self.library_encoder()

    def library_encoder(self) -> Encoder:
        if self.kind == "tiktoken":
            return rank_file.TiktokenEncoder(self)
        if serialized := self.sentencepiece_model:
            return sentencepiece_model.SentencePieceEncoder(serialized, self.tokens)
        from mergelab.tokenizer.staged_encoder import json_encoder

        return json_encoder(exporting.definition_of(self))

    def encode(self, text: str) -> np.ndarray:
        """The ids, as int64."""
        if not isinstance(text, str):
            raise InputError(f"encode takes a string, and was given {type(text).__name__}. For many, use encode_each.")
        return self.encoder.encode(text)

    def encode_each(self, texts: Iterable[str]) -> Encodings:
        if isinstance(texts, Iterable) and not isinstance(texts, str):
            texts = list(texts)
            if all(issubclass(kind, str) for kind in set(map(type, texts))):
                return self.encoder.encode_each(texts)
        raise InputError("encode_each takes a list of strings. For one string, use encode.")

    def decode(self, ids: Iterable[int]) -> str:
        """The text of some ids, special tokens included. Bytes that are no whole character become U+FFFD."""
        from mergelab.tokenizer.decoding import join_surfaces

        numbers = self._checked(ids)
        padded, (_, end) = join_surfaces(Encodings(numbers, np.array([0, len(numbers)])), self.table)
        text = padded[:end].tobytes()
        return (text.removeprefix(b" ") if self.adds_space else text).decode(errors="replace")

    def pieces(self, text: str) -> list[str]:
        """The text's tokens for people to read: `▁` is a space, and `\\xe0` a byte that is part of a character."""
        return list(map(self._readable.__getitem__, self.encode(text).tolist()))

    @cached_property
    def _readable(self) -> list[str]:
        return [
            "<unk>" if kind == UNKNOWN else surface.decode(errors="backslashreplace").replace(" ", "▁")
            for surface, kind in self.surfaces
        ]

    def _checked(self, ids: Iterable[int]) -> np.ndarray:
        if not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) == 0:
            raise InputError(f"the ids are {ids!r}. Give a list of them.")
        if not (isinstance(ids, np.ndarray) and ids.ndim == 1 and ids.dtype.kind in "iu"):
            ids = list(ids)
            for kind in set(map(type, ids)):
                if not issubclass(kind, int | np.integer):
                    raise self._not_an_id(next(number for number in ids if type(number) is kind))
        numbers, kinds = np.asarray(ids), self.table.kinds
        if (outside := (numbers < 0) | (numbers >= len(kinds))).any():
            raise self._not_an_id(int(numbers[outside][0]))
        numbers = np.ascontiguousarray(numbers, np.int64)
        if (absent := kinds[numbers] == ABSENT).any():
            raise self._not_an_id(int(numbers[absent][0]))
        return numbers

    def _not_an_id(self, number: object) -> InputError:
        return InputError(f"{number!r} is not the id of a token. The ids run from 0 to {len(self) - 1:,}.")

    @cached_property
    def table(self) -> TokenTable:
        """What each token decodes to, and its kind, as kernels take them."""
        return self.encoder.table()

    @cached_property
    def surfaces(self) -> list[Token]:
        """The same as a list, by id."""
        flat, offsets = self.table.surfaces.tobytes(), self.table.offsets.tolist()
        return list(map(Token, [flat[start:end] for start, end in pairwise(offsets)], self.table.kinds.tolist()))

    @cached_property
    def ids_of_kind(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.table.kinds == kind) for kind in range(ABSENT + 1)]

    def _respelled(self, text: str) -> bytes:
        surfaces, offsets, _ = self.table
        return b"".join(surfaces[offsets[number] : offsets[number + 1]].tobytes() for number in self.encode(text))

    @cached_property
    def adds_space(self) -> bool:
        """Whether a text's first word is encoded as if a space stood before it."""
        return self._respelled("a").startswith(b" ")

    @cached_property
    def keeps_leading_space(self) -> bool:
        return self._respelled(" a") != self._respelled("a")

    @cached_property
    def splits_at_newlines(self) -> bool:
        """Whether a text is known to have just the tokens of its lines, because newlines are dropped."""
        if self.kind != "tokenizer.json":
            return False
        return np.array_equal(self.encode("\n".join(LINES_TO_TRY)), self.encode_each(LINES_TO_TRY).ids)

    @property
    def bpe(self) -> BPE:
        """The model, for work that only BPE allows."""
        if not isinstance(self.model, BPE):
            raise InputError("this tokenizer has no merges, because its model is not plain BPE. Use a BPE tokenizer.")
        return self.model

    def merge_strings(self) -> list[tuple[str, str]]:
        return self.bpe.merge_strings()

    def truncated(self, size: int) -> Self:
        """The tokenizer that training to `size` would have given. Its alphabet, byte and added tokens always stay."""
        if not isinstance(size, int | np.integer) or size < 0:
            raise InputError(f"the size is {size!r}. Give a whole number of tokens.")
        tokens, staying = self.bpe.tokens, {*self.added_tokens, *BYTE_TOKENS}
        latest_first = (n for n in reversed(range(len(tokens))) if len(tokens[n]) != 1 and tokens[n] not in staying)
        return replace(self, model=self.bpe.without(list(islice(latest_first, max(len(self) - size, 0)))))

    @cached_property
    def sentencepiece_model(self) -> bytes | None:
        """The contents of tokenizer.model, if this came from a SentencePiece model."""
        return sentencepiece_model.updated(self, self.origin) if self.origin and self.origin.serialized else None

    def files(self) -> dict[str, bytes]:
        """What `save` writes, by file name."""
        return exporting.files_of(self)

    def to_json(self) -> str:
        """tokenizer.json, in the format of tokenizers 0.23, which 1.x reads too."""
        if not (serialized := self.sentencepiece_model):
            return tokenizer_json.as_text(exporting.definition_of(self))
        from mergelab.tokenizer.sentencepiece_export import why_no_tokenizer_json

        if reason := why_no_tokenizer_json(serialized):
            raise InputError(f"this SentencePiece model has no tokenizer.json: {reason}. Use its tokenizer.model.")
        return self.files()["tokenizer.json"].decode()

    def save(self, folder: PathLike) -> None:
        """Write tokenizer.json, tokenizer_config.json and any other format that gives the same ids."""
        write_folder(folder, self.files())

    def save_all(self, folder: PathLike) -> None:
        """Write vocab.json and merges.txt too, which only byte-level BPE has."""
        write_folder(folder, vocab_merges.files_of(self) | self.files())
