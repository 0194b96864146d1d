"""Loading a tokenizer from a file of any format. Its contents tell the format, whatever its name."""

import codecs
import hashlib
import json
import os
import re
from pathlib import Path

from mergelab.counting.patterns import DESIGNS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.limits import MAX_TOKEN_BYTES
from mergelab.tokenizer.formats import rank_file, sentencepiece_model, vocab_merges
from mergelab.tokenizer.formats.tokenizer_config import read_config
from mergelab.tokenizer.formats.tokenizer_json_reading import read_definition
from mergelab.tokenizer.parts import Json, TokenizerParts
from mergelab.tokenizer.published import TIKTOKEN_ENCODINGS, Encoding, published_encoding
from mergelab.tokenizer.specs import PATTERN_MARK, checked_spec, companions_of, file_in, is_file, split_pattern
from mergelab.tokenizer.tokenizer import Tokenizer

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
        pattern=cutting.pattern, faster_pattern=cutting.faster_pattern, special_ids=known.special_ids if known else {}
    )


def _read_parts(path: Path, pattern: str | None) -> TokenizerParts:
    config = read_config(path.parent) if companions_of(path.name) else {}
    contents = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if rank_file.is_rank_file(contents):
        return rank_file.read_ranks(contents, _encoding_of(path, contents, pattern, config))
    definition = json.loads(contents) if re.match(rb"\s*\{\s*\"", contents) else None
    has_model = definition is not None and isinstance(definition.get("model"), dict)
    if path.name in ("vocab.json", "merges.txt") and not has_model:
        return vocab_merges.read_pair(path.parent, _pre_tokenizer(pattern or "gpt2"), config)
    if definition is None:
        parts = sentencepiece_model.read_serialized(contents, config)
    else:
        parts = read_definition(definition, config)
    if pattern:
        raise InputError(f"{path} says itself how text is cut. Leave out {PATTERN_MARK}{pattern}.")
    return parts


def _ready(parts: TokenizerParts) -> Tokenizer:
    """The tokenizer, once its library has accepted it."""
    tokenizer = Tokenizer(parts.model, parts.pre_tokenizer, parts.normalization, parts.special_tokens, parts.origin)
    if tokenizer.kind == "tokenizer.json" and len(max(tokenizer.tokens, key=len)) > MAX_TOKEN_BYTES:
        raise ValueError(f"no token may be longer than {MAX_TOKEN_BYTES:,} bytes")  # which it says with a panic
    tokenizer.encode("")
    return tokenizer


def from_sentencepiece(serialized: bytes) -> Tokenizer:
    """The tokenizer of a SentencePiece model that is in memory."""
    return _ready(sentencepiece_model.read_serialized(serialized, {}))


def load_tokenizer(path: PathLike, pattern: str | None = None) -> Tokenizer:
    """Load a tokenizer's file, or the one in a folder.

    A rank file and vocab.json do not hold their pattern. Give it here, or after `::` in the path.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{path!r} is no path. Name a tokenizer's file or folder.")
    name, marked = split_pattern(os.fspath(path))
    file = file_in(Path(name))
    try:
        parts = _read_parts(file, pattern or marked)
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


def open_tokenizer(spec: PathLike) -> Tokenizer:
    """Load a tokenizer by any of its names: a path, `hf:ORG/NAME` or a tiktoken encoding, which are fetched."""
    if not isinstance(spec, str):
        return load_tokenizer(spec)
    spec = checked_spec(spec)
    if is_file(spec):
        return load_tokenizer(spec)
    from mergelab.tokenizer.fetching import fetch_tokenizer

    return load_tokenizer(fetch_tokenizer(spec), spec if spec in TIKTOKEN_ENCODINGS else None)
