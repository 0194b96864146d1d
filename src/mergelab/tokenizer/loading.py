"""Loading a tokenizer from a file of any format. Its contents tell the format, whatever its name.

With the files beside it, it has the ids and roles that AutoTokenizer gives its folder.
"""

import codecs
import hashlib
import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from mergelab.counting.patterns import DESIGNS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError
from mergelab.files import PathLike, write_bytes, write_json, write_text
from mergelab.limits import MAX_TOKEN_BYTES
from mergelab.tokenizer.formats import rank_file, sentencepiece_model, vocab_merges
from mergelab.tokenizer.formats.tokenizer_config import read_folder
from mergelab.tokenizer.formats.tokenizer_json import is_byte_level, read_definition
from mergelab.tokenizer.formats.transformers_classes import GENERIC, as_generic, with_class
from mergelab.tokenizer.models import Unigram
from mergelab.tokenizer.parts import Folder, Json, TokenizerParts
from mergelab.tokenizer.published import TIKTOKEN_ENCODINGS, Encoding, published_encoding
from mergelab.tokenizer.special_tokens import NO_SPECIAL_TOKENS
from mergelab.tokenizer.specs import (
    COMMIT_FILE,
    PATTERN_MARK,
    checked_spec,
    companions_of,
    file_in,
    hub_snapshot,
    is_file,
    split_pattern,
)
from mergelab.tokenizer.tokenizer import Tokenizer

PIECES_ON_TRIAL = 1000
REFUSALS = {
    "tokenizer.json": "is a tokenizer.json, but tokenizers 1.x refuses a part of it, from which nothing equivalent can "
    "be built. Use the model's tokenizer.model or rank file, if it has one",
    "tiktoken": "is a rank file, but tiktoken cannot use its pattern. Correct the pattern",
    "sentencepiece": "is a SentencePiece model that its library refuses. Check that it is whole",
}


def _pre_tokenizer(pattern: str) -> PreTokenizer:
    """What follows `::` is the name of a design or a regular expression. A bare word is taken for a name."""
    if pattern == "metaspace":
        raise InputError("metaspace needs the alphabet 'characters', and this file holds bytes. Name another design.")
    return PreTokenizer.named(pattern) if re.fullmatch(r"\w+", pattern) else PreTokenizer.from_pattern(pattern)


def _encoding_of(path: Path, contents: bytes, pattern: str | None, config: Json) -> Encoding:
    known = rank_file.encoding_in(config) or published_encoding(hashlib.sha256(contents).hexdigest(), pattern or "")
    if known and (pattern is None or TIKTOKEN_ENCODINGS.get(pattern) is known):
        return known
    if pattern is None:
        designs = ", ".join(name for name, design in DESIGNS.items() if design.pattern)
        raise InputError(
            f"{path} is a rank file, which does not hold its pattern. Name it as {path}{PATTERN_MARK}PATTERN, with a "
            f"regular expression or one of {designs}."
        )
    # An encoding's name stands for its pattern, and so does the way in which tiktoken writes that.
    named = (other for name, other in TIKTOKEN_ENCODINGS.items() if pattern in (name, other.faster_pattern))
    cutting = next(named, None) or Encoding(str(_pre_tokenizer(pattern).pattern))
    return (known or cutting)._replace(
        pattern=cutting.pattern,
        faster_pattern=cutting.faster_pattern,
        special_ids=known.special_ids if known else {},
        tokenizer_class=None,
    )


def _read_rank_file(path: Path, contents: bytes, pattern: str | None, folder: Folder) -> TokenizerParts:
    encoding = _encoding_of(path, contents, pattern, folder.config)
    if encoding.tokenizer_class:
        folder = folder._replace(config={**folder.config, "tokenizer_class": encoding.tokenizer_class})
    folder = with_class(folder, is_byte_level=True)
    keeps_class = folder.loading_class == encoding.tokenizer_class
    return rank_file.read_ranks(contents, encoding, folder if keeps_class else as_generic(folder))


def _read_parts(path: Path, pattern: str | None, folder: Folder) -> TokenizerParts:
    contents = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if rank_file.is_rank_file(contents):
        return _read_rank_file(path, contents, pattern, folder)
    found = json.loads(contents) if re.match(rb"\s*\{\s*\"", contents) else None
    has_model = found is not None and isinstance(found.get("model"), dict)
    if path.name in ("vocab.json", "merges.txt") and not has_model:
        pre_tokenizer = _pre_tokenizer(pattern) if pattern else None
        return vocab_merges.read_pair(path.parent, pre_tokenizer, with_class(folder, is_byte_level=True))
    if path.name == "vocab.txt":
        parts = vocab_merges.read_word_pieces(path, with_class(folder, is_byte_level=False))
    elif found is None:
        parts = sentencepiece_model.read_serialized(contents, with_class(folder, is_byte_level=False))
    elif rank_file.is_tekken(found):
        folder = folder._replace(files={**folder.files, "tekken.json": contents})
        parts = rank_file.read_tekken(found, as_generic(with_class(folder, is_byte_level=True)))
    else:
        parts = read_definition(found, with_class(folder, is_byte_level(found)))
    if pattern:
        raise InputError(f"{path} says itself how text is cut. Leave out {PATTERN_MARK}{pattern}.")
    return parts


def _on_trial(tokenizer: Tokenizer) -> Tokenizer:
    """What the library must accept. It takes seconds to load XLM-R's pieces, and judges as well by the first few."""
    model, origin = tokenizer.model, tokenizer.origin
    if not isinstance(model, Unigram) or not origin or origin.definition.get("version") != "1.0":
        return tokenizer
    size = max(PIECES_ON_TRIAL, (model.unknown_id or 0) + 1)
    first = Unigram(model.tokens[:size], np.array(model.scores, float)[:size].tolist(), model.unknown_id)
    return replace(tokenizer, model=first, special_tokens=NO_SPECIAL_TOKENS) if size < len(model.scores) else tokenizer


def _ready(parts: TokenizerParts) -> Tokenizer:
    """The tokenizer, once its library has accepted it."""
    tokenizer = Tokenizer(parts.model, parts.pre_tokenizer, parts.normalization, parts.special_tokens, parts.origin)
    if tokenizer.kind == "tokenizer.json" and len(max(tokenizer.tokens, key=len)) > MAX_TOKEN_BYTES:
        raise ValueError(f"no token may be longer than {MAX_TOKEN_BYTES:,} bytes")  # which it says with a panic
    _on_trial(tokenizer).encode("")
    return tokenizer


def from_sentencepiece(serialized: bytes) -> Tokenizer:
    """The tokenizer of a SentencePiece model that is in memory."""
    return _ready(sentencepiece_model.read_serialized(serialized, Folder(loading_class=GENERIC)))


def load_tokenizer(path: PathLike, pattern: str | None = None, beside_model: bool = True) -> Tokenizer:
    """Load a tokenizer's file, or the one in a folder.

    A rank file and vocab.json do not hold their pattern. Give it here, or after `::` in the path. Unless
    `beside_model`, the folder is read as if it had no config.json, whose type of model can overrule the other files.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{path!r} is no path. Name a tokenizer's file or folder.")
    name, marked = split_pattern(os.fspath(path))
    file = file_in(Path(name))
    try:
        parts = _read_parts(file, pattern or marked, read_folder(file, beside_model))
    except InputError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{file} is neither a tokenizer.json, a SentencePiece model nor a rank file that can be loaded ({cause}). "
            "Check that it is the right file, and whole."
        ) from None
    try:
        return _ready(parts)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{file} {REFUSALS[parts.kind]}. The library says: {error}") from None


def _located(spec: PathLike) -> tuple[PathLike, str | None]:
    """The local path of a tokenizer by any of its names, and the encoding that a rank file stands for."""
    if not isinstance(spec, str) or is_file(spec := checked_spec(spec)):
        return spec, None
    from mergelab.tokenizer.fetching import fetch_tokenizer

    return fetch_tokenizer(spec), spec if spec in TIKTOKEN_ENCODINGS else None


def open_tokenizer(spec: PathLike, beside_model: bool = True) -> Tokenizer:
    """Load a tokenizer by any of its names: a path, `hf:ORG/NAME` or a tiktoken encoding, which are fetched."""
    return load_tokenizer(*_located(spec), beside_model=beside_model)


def copy_tokenizer(spec: str, file: Path) -> None:
    """Leave a study its own copy of a tokenizer that it does not make. The file's name must be `specs.COPY_NAME`."""
    path, encoding = _located(spec)
    tokenizer, source = load_tokenizer(path, encoding), Path(split_pattern(os.fspath(path))[0])
    companions, config = dict(tokenizer.folder.files), dict(read_folder(source).config)
    contents = source.read_bytes()
    if source.name in ("vocab.json", "merges.txt", "vocab.txt"):  # these are known only by their names
        contents, config = tokenizer.to_json().encode(), dict(tokenizer.folder.config)
    elif tokenizer.kind == "tiktoken" and tokenizer.folder.loading_class in (None, GENERIC):
        config[rank_file.CONFIG_KEY] = rank_file.settings_of(tokenizer)
    companions.pop("tokenizer_config.json", None)
    for earlier in [*companions_of(file), file.with_name(COMMIT_FILE)]:
        earlier.unlink(missing_ok=True)
    write_json(file.with_name("tokenizer_config.json"), config)
    for name, companion in companions.items():
        write_bytes(file.parent / name, companion)
    if snapshot := hub_snapshot(source.parent):
        write_text(file.with_name(COMMIT_FILE), snapshot.commit)
    write_bytes(file, contents)
