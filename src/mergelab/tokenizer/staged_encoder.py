"""Encoding for the valid files of tokenizers 0.23 that 1.x refuses.

1.x takes `Metaspace`, or `ByteLevel` with a prefix space, only as the first or only pre-tokenizer, and `ByteLevel` only
before BPE. So here the steps run apart. Those two are done in Python, the other steps by small tokenizers that only
reveal where they cut, and then the model encodes each distinct piece.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from mergelab.counting.spelling import BYTE_CHARACTERS, spell, unspell
from mergelab.tokenizer.encoders import Encodings, concatenated
from mergelab.tokenizer.formats.tokenizer_json import flattened
from mergelab.tokenizer.json_encoder import JsonEncoder, Library, for_plain_text
from mergelab.tokenizer.models import id_table
from mergelab.tokenizer.parts import Json

SPELL_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
END = " "  # of a piece. No byte is spelled so.
Stage = Callable[[str, bool], list[str]]  # cuts one piece, given whether it opens the text
# The ids of a library that only cuts: each byte, then each byte that ends a piece, then the added tokens.
CUTTING_TOKENS = [*BYTE_CHARACTERS, *(byte + END for byte in BYTE_CHARACTERS)]


def cutting_library(steps: Sequence[Json], normalizer: Json | None = None, added: Sequence[Json] = ()) -> Library:
    """The library's normaliser and pre-tokenizers, before a model without merges that marks each piece's last byte."""
    entries = [{**token, "id": number} for number, token in enumerate(added, len(CUTTING_TOKENS))]
    model = {"type": "BPE", "vocab": id_table(CUTTING_TOKENS), "merges": [], "end_of_word_suffix": END}
    ending = [] if steps and steps[-1]["type"] == "ByteLevel" else [SPELL_BYTES]
    pre_tokenizer = {"type": "Sequence", "pretokenizers": [*steps, *ending]}
    parts = {"normalizer": normalizer, "pre_tokenizer": pre_tokenizer, "added_tokens": entries, "model": model}
    return Library({"version": "1.0", **parts})


class _Cutter:
    def __init__(self, steps: list[Json], normalizer: Json | None = None, added: Sequence[Json] = ()) -> None:
        self._tokens = [*CUTTING_TOKENS, *(f"\0{token['id']}{END}" for token in added)]
        self._library = cutting_library(steps, normalizer, added)

    def spelled_pieces(self, text: str) -> list[str]:
        """In GPT-2's spelling. An added token is a NUL and its id."""
        ids = self._library.encode(text).tolist()
        return "".join(map(self._tokens.__getitem__, ids)).split(END)[:-1]

    def pieces(self, text: str, opens_text: bool) -> list[str]:
        return [unspell(piece).decode() for piece in self.spelled_pieces(text)]


def _metaspace(step: Json, piece: str, opens_text: bool) -> list[str]:
    mark = step["replacement"]
    scheme = step.get("prepend_scheme", "always") if step.get("add_prefix_space", True) else "never"
    piece = piece.replace(" ", mark)
    if not piece.startswith(mark) and (scheme == "always" or (scheme == "first" and opens_text)):
        piece = mark + piece
    return list(filter(None, re.split(f"(?={re.escape(mark)})", piece))) if step.get("split", True) else [piece]


def _byte_level(cutter: _Cutter | None, adds_space: bool, piece: str, opens_text: bool) -> list[str]:
    if adds_space and not piece.startswith(" "):
        piece = " " + piece
    return cutter.spelled_pieces(piece) if cutter else [spell(piece.encode())]


def _stage(step: Json) -> Stage:
    if step["type"] == "Metaspace":
        return partial(_metaspace, step)
    if step["type"] == "ByteLevel":
        cutter = _Cutter([{**SPELL_BYTES, "use_regex": True}]) if step.get("use_regex", True) else None
        return partial(_byte_level, cutter, step["add_prefix_space"])
    return _Cutter([step]).pieces


class StagedEncoder(JsonEncoder):
    """Raises ValueError if the library refuses a single step, or the model."""

    def __init__(self, definition: Json) -> None:
        steps = flattened(definition["pre_tokenizer"])
        own = next(number for number, step in enumerate(steps) if step["type"] in ("Metaspace", "ByteLevel"))
        leading, later = steps[:own], steps[own:]
        if later[0]["type"] == "ByteLevel" and not later[0]["add_prefix_space"] and later[0].get("use_regex", True):
            leading = [*leading, later[0]]  # the library can do its cutting at once, and leave only the spelling
            later = [SPELL_BYTES, *later[1:]]
        plain_added = [token for token in definition["added_tokens"] if not token["special"]]
        self._first = _Cutter(leading, definition.get("normalizer"), plain_added)
        self._stages = list(map(_stage, later))
        self._definition = definition
        model_only = {**for_plain_text(definition), "normalizer": None, "pre_tokenizer": None, "post_processor": None}
        if any(step["type"] == "ByteLevel" for step in steps):
            model_only["decoder"] = None
        self._library = Library(model_only)

    def _ids_of(self, spelled: str, opens_text: bool) -> list[int]:
        if spelled.startswith("\0"):
            return [int(spelled[1:])]
        pieces = [unspell(spelled).decode()]
        for stage in self._stages:
            pieces = [cut for number, piece in enumerate(pieces) for cut in stage(piece, opens_text and not number)]
        return [number for piece in pieces for number in self._encoded(self._library.encode, piece).tolist()]

    def encode(self, text: str) -> np.ndarray:
        return self.encode_each([text]).ids

    def encode_each(self, texts: list[str]) -> Encodings:
        known: dict[str, list[int]] = {}
        encodings = []
        for text in texts:
            pieces = self._first.spelled_pieces(text)
            known.update({piece: self._ids_of(piece, False) for piece in set(pieces).difference(known)})
            ids = list(map(known.__getitem__, pieces))
            if pieces and not pieces[0].startswith("\0"):
                has_lost_whitespace = text[0].isspace() and not unspell(pieces[0]).decode()[0].isspace()
                ids[0] = self._ids_of(pieces[0], not has_lost_whitespace)
            encodings.append(list(chain.from_iterable(ids)))
        return concatenated(encodings)


def json_encoder(definition: Json) -> JsonEncoder:
    """The library alone where it takes the file, and else in stages. Raises ValueError where neither can be built."""
    try:
        return JsonEncoder(definition)
    except ValueError:
        if not any(step["type"] in ("Metaspace", "ByteLevel") for step in flattened(definition.get("pre_tokenizer"))):
            raise
        return StagedEncoder(definition)
