"""A SentencePiece model's files, with a tokenizer.json (in the format of tokenizers 0.23) that gives the same ids."""

import base64
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sentencepiece import sentencepiece_model_pb2

from mergelab.files import PathLike, atomic, write_json, write_text

ModelProto: Any = sentencepiece_model_pb2.ModelProto  # type: ignore[attr-defined]
Piece = ModelProto.SentencePiece
SPACE = "▁"


def _replace(pattern: dict[str, str], content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": pattern, "content": content}


def _split(pattern: dict[str, str], behavior: str) -> dict[str, Any]:
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": False}


def _normalizer(spec: Any) -> dict[str, Any]:
    """Metaspace would add no `▁` to a text that starts with a space, and so lose that space."""
    steps: list[dict[str, Any]] = []
    if spec.precompiled_charsmap:
        steps.append(
            {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(spec.precompiled_charsmap).decode()}
        )
    if spec.remove_extra_whitespaces:
        steps += [_replace({"Regex": " {2,}"}, " "), _replace({"Regex": r"\A | \z"}, "")]
    if spec.add_dummy_prefix:
        steps.append({"type": "Prepend", "prepend": SPACE})
    return {"type": "Sequence", "normalizers": [*steps, _replace({"String": " "}, SPACE)]}


def _decoder(spec: Any) -> dict[str, Any]:
    steps = [_replace({"String": SPACE}, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    if spec.add_dummy_prefix:
        steps.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {"type": "Sequence", "decoders": steps}


def _merges(learned: list[str]) -> list[tuple[str, str]]:
    """SentencePiece joins any two neighbours that spell a piece, the earliest piece first and then the leftmost."""
    known = set(learned)
    splits = ((piece[:cut], piece[cut:]) for piece in learned for cut in range(len(piece) - 1, 0, -1))
    return [(left, right) for left, right in splits if left in known and right in known]


def _reserved_breaker(reserved: Iterable[str], learned: list[str]) -> str:
    """A pattern whose matches end inside text that spells a special or byte piece, which Unigram would take for one.

    They end between two characters that no learned piece joins, and so change nothing else. If possible one of the two
    has a piece, because without byte fallback two unknown neighbours are one token.
    """
    joined = {piece[i : i + 2] for piece in learned for i in range(len(piece) - 1)}
    known = set(learned)
    tails: dict[str, list[str]] = {}
    for piece in reserved:
        cuts = [cut for cut in range(1, len(piece)) if piece[cut - 1 : cut + 1] not in joined] or [1]
        cut = next((cut for cut in cuts if not known.isdisjoint(piece[cut - 1 : cut + 1])), cuts[0])
        tails.setdefault(piece[:cut], []).append(re.escape(piece[cut:]))
    return "|".join(f"{re.escape(head)}(?={'|'.join(rest)})" for head, rest in tails.items())


def _pre_tokenizer_and_model(proto: Any) -> dict[str, Any]:
    spec = proto.trainer_spec
    learned = [piece.piece for piece in proto.pieces if piece.type == Piece.NORMAL]
    steps = [_split({"String": SPACE}, "MergedWithNext")]
    if spec.model_type == spec.UNIGRAM:
        reserved = (piece.piece for piece in proto.pieces if piece.type != Piece.NORMAL)
        steps.append(_split({"Regex": _reserved_breaker(reserved, learned)}, "MergedWithPrevious"))
        model = {"type": "Unigram", "unk_id": spec.unk_id, "vocab": [(p.piece, p.score) for p in proto.pieces]}
    else:
        model = {
            "type": "BPE",
            "unk_token": spec.unk_piece,
            "fuse_unk": True,
            "vocab": {piece.piece: number for number, piece in enumerate(proto.pieces)},
            "merges": _merges(learned),
        }
    return {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {**model, "byte_fallback": spec.byte_fallback},
    }


def _special_tokens(proto: Any) -> dict[int, str]:
    return {number: p.piece for number, p in enumerate(proto.pieces) if p.type in (Piece.CONTROL, Piece.UNKNOWN)}


def _tokenizer_json(proto: Any) -> dict[str, Any]:
    flags = {**dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False), "special": True}
    return {
        "version": "1.0",
        **dict.fromkeys(["truncation", "padding", "post_processor"]),
        "added_tokens": [{"id": number, "content": text, **flags} for number, text in _special_tokens(proto).items()],
        "normalizer": _normalizer(proto.normalizer_spec),
        "decoder": _decoder(proto.normalizer_spec),
        **_pre_tokenizer_and_model(proto),
    }


def _tokenizer_config(proto: Any) -> dict[str, Any]:
    special = _special_tokens(proto)
    ids = {role: getattr(proto.trainer_spec, f"{role}_id") for role in ("pad", "unk", "bos", "eos")}
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",  # a model's own class would rebuild the pipeline
        **{f"{role}_token": special[number] for role, number in ids.items() if number >= 0},
        "additional_special_tokens": [text for number, text in special.items() if number not in ids.values()],
        "split_special_tokens": True,
        "clean_up_tokenization_spaces": False,
    }


def save_model(model: bytes, folder: PathLike) -> None:
    """Write tokenizer.model, tokenizer.vocab, tokenizer.json and tokenizer_config.json for a model trained here."""
    proto = ModelProto.FromString(model)
    with atomic(Path(folder, "tokenizer.model")) as partial:
        partial.write_bytes(model)
    write_text(Path(folder, "tokenizer.vocab"), "".join(f"{p.piece}\t{p.score:g}\n" for p in proto.pieces))
    write_text(
        Path(folder, "tokenizer.json"),
        json.dumps(_tokenizer_json(proto), ensure_ascii=False, check_circular=False) + "\n",
    )
    write_json(Path(folder, "tokenizer_config.json"), _tokenizer_config(proto))
