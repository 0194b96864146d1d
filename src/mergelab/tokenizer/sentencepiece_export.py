"""A SentencePiece model's files, with a tokenizer.json wherever one can give the same ids."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from mergelab.tokenizer.formats.sentencepiece_model import read_model
from mergelab.tokenizer.formats.tokenizer_config import CHAT_MARKERS, CHAT_TEMPLATE, config_text
from mergelab.tokenizer.formats.tokenizer_json import AddedToken, json_text
from mergelab.tokenizer.formats.transformers_classes import GENERIC, post_processor_of, text_of
from mergelab.tokenizer.models import CUT_AT_MARKS, Steps, Unigram, id_table
from mergelab.tokenizer.parts import Folder, Json
from mergelab.tokenizer.special_tokens import ROLES, SpecialTokens

ModelProto: Any = sentencepiece_model_pb2.ModelProto  # type: ignore[attr-defined]
Piece = ModelProto.SentencePiece
SPACE = "▁"


def _pieces(proto: Any, *types: int) -> list[str]:
    return [piece.piece for piece in proto.pieces if piece.type in types]


def _can_overlap(symbols: Sequence[str]) -> bool:
    """Whether the end of one symbol is the start of another, or of itself."""
    starts = {symbol[:cut] for symbol in symbols for cut in range(1, len(symbol))}
    return any(symbol[cut:] in starts for symbol in symbols for cut in range(1, len(symbol)))


def _why_no_json(proto: Any) -> str | None:
    spec = proto.trainer_spec
    if proto.normalizer_spec.precompiled_charsmap:
        return (
            f"the model normalises text ({proto.normalizer_spec.name}), and the tokenizers library applies such rules "
            "differently to a letter that is followed by a mark, such as ｶﾞ"
        )
    if spec.model_type not in (spec.BPE, spec.UNIGRAM):
        return "the model is neither BPE nor Unigram"
    if spec.model_type == spec.UNIGRAM and _can_overlap(_pieces(proto, Piece.USER_DEFINED)):
        return (
            "the model's user-defined symbols can overlap, as runs of spaces do, and under Unigram rounding errors "
            "then choose among them, differently in each library"
        )
    if spec.treat_whitespace_as_suffix or not proto.normalizer_spec.escape_whitespaces:
        return f"the model does not put {SPACE} before each word"
    if _pieces(proto, Piece.UNUSED):
        return "the model has unused pieces, which the tokenizers library cannot pass over"
    return None


def why_no_tokenizer_json(model: bytes) -> str | None:
    """Why no tokenizer.json gives this model's ids, or None if one does."""
    return _why_no_json(ModelProto.FromString(model))


def _replace(pattern: dict[str, str], content: str) -> Json:
    return {"type": "Replace", "pattern": pattern, "content": content}


def _split(pattern: str, behavior: str) -> Json:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}


def _normalizer(spec: Any) -> Json:
    """Metaspace would add no `▁` to a text that starts with a space, and so lose that space."""
    steps = []
    if spec.remove_extra_whitespaces:
        steps += [_replace({"Regex": " {2,}"}, " "), _replace({"Regex": r"\A | \z"}, "")]
    if spec.add_dummy_prefix:
        steps.append({"type": "Prepend", "prepend": SPACE})
    return {"type": "Sequence", "normalizers": [*steps, _replace({"String": " "}, SPACE)]}


def _decoder(spec: Any) -> Json:
    steps = [_replace({"String": SPACE}, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    if spec.add_dummy_prefix:
        steps.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {"type": "Sequence", "decoders": steps}


def _cuts_between_words(pieces: Sequence[str]) -> list[Json]:
    """SentencePiece cuts nowhere. Cutting where no piece can cross changes no id, and is faster."""
    if any(SPACE in piece.lstrip(SPACE) for piece in pieces):
        return []
    if any(piece.startswith(2 * SPACE) for piece in pieces):
        return [_split(f"{SPACE}*[^{SPACE}]+|{SPACE}+", "Isolated")]
    return [CUT_AT_MARKS]


def _heads_before_tails(cuts: Iterable[tuple[str, int]], then: str = "") -> str:
    """A pattern that matches each piece up to its cut, where the rest of it follows."""
    tails: dict[str, list[str]] = {}
    for piece, cut in cuts:
        tails.setdefault(piece[:cut], []).append(re.escape(piece[cut:]) + then)
    return "|".join(f"{re.escape(head)}(?={'|'.join(rest)})" for head, rest in tails.items())


def _reserved_breaker(reserved: Iterable[str], learned: Sequence[str]) -> Json:
    """A step that cuts text which spells a special or byte piece, because Unigram would take it for one.

    It cuts between two characters that no learned piece joins, and so changes nothing else. If possible one of the two
    has a piece, because without byte fallback two unknown neighbours are one token.
    """
    joined = {piece[i : i + 2] for piece in learned for i in range(len(piece) - 1)}
    known = set(learned)

    def best_cut(piece: str) -> int:
        cuts = [cut for cut in range(1, len(piece)) if piece[cut - 1 : cut + 1] not in joined] or [1]
        return next((cut for cut in cuts if not known.isdisjoint(piece[cut - 1 : cut + 1])), cuts[0])

    return _split(_heads_before_tails((piece, best_cut(piece)) for piece in reserved), "MergedWithPrevious")


def _unreached_breaker(proto: Any) -> Json:
    """A step that cuts a pre-token which spells a piece that merging does not reach, after its first true token.

    Under `ignore_merges`, BPE would take such a pre-token for that piece.
    """
    unprefixed = ModelProto.FromString(proto.SerializeToString())
    unprefixed.normalizer_spec.add_dummy_prefix = False
    unprefixed.normalizer_spec.remove_extra_whitespaces = False
    processor = SentencePieceProcessor(model_proto=unprefixed.SerializeToString())
    texts = [piece.piece for piece in proto.pieces]
    cuts = []
    for text, (first, *rest) in zip(texts, processor.Encode(texts, num_threads=1), strict=True):
        if len(text) > 1 and (rest or processor.IsUnknown(first)):
            is_spelled = proto.pieces[first].type in (Piece.NORMAL, Piece.USER_DEFINED)
            cuts.append((text, len(texts[first]) if is_spelled else 1))
    pattern = _heads_before_tails(cuts, then=r"\z")
    return _split(rf"\A(?:{pattern})", "MergedWithPrevious")


def _tokenizer_json(proto: Any, folder: Folder) -> str:
    """User-defined symbols are not added tokens here, because the text after an added token would gain a `▁`."""
    model, symbols = read_model(proto), _pieces(proto, Piece.USER_DEFINED)
    found_in_text = _pieces(proto, Piece.NORMAL, Piece.USER_DEFINED)
    cuts = _cuts_between_words(found_in_text)
    options: dict[str, object] = {"byte_fallback": proto.trainer_spec.byte_fallback}
    if isinstance(model, Unigram):
        bonuses = {symbol: 0.1 * (len(symbol.encode()) - 1) for symbol in symbols}  # SentencePiece's scores for them
        model = replace(model, scores=list(map(bonuses.get, model.tokens, model.scores)))
        cuts.append(_reserved_breaker(_pieces(proto, Piece.UNKNOWN, Piece.CONTROL, Piece.BYTE), found_in_text))
    else:
        options |= {"unk_token": _pieces(proto, Piece.UNKNOWN)[0], "fuse_unk": True, "ignore_merges": bool(symbols)}
        if symbols:
            longest_first = "|".join(map(re.escape, sorted(symbols, key=len, reverse=True)))
            cuts = [_split(longest_first, "Isolated"), *cuts, _unreached_breaker(proto)]
    pre_tokenizer = {"type": "Sequence", "pretokenizers": cuts} if cuts else None
    roles = {"bos_token": proto.trainer_spec.bos_piece, "eos_token": proto.trainer_spec.eos_piece}
    around = post_processor_of(folder._replace(config={**roles, **folder.config}), id_table(model.tokens))
    steps = Steps(_normalizer(proto.normalizer_spec), pre_tokenizer, _decoder(proto.normalizer_spec), around)
    special = (Piece.CONTROL, Piece.UNKNOWN)
    added = [AddedToken(number, piece.piece) for number, piece in enumerate(proto.pieces) if piece.type in special]
    return json_text(model, steps, added, **options)


def _tokenizer_config(proto: Any, has_json: bool, folder: Folder) -> str:
    spec, controls, inherited = proto.trainer_spec, _pieces(proto, Piece.CONTROL), folder.config
    ids = {piece.piece: number for number, piece in enumerate(proto.pieces)}
    (unknown,) = _pieces(proto, Piece.UNKNOWN)
    named = {role: text_of(inherited.get(f"{role}_token", getattr(spec, f"{role}_piece"))) for role in ROLES}
    roles = {role: text for role, text in named.items() if text and (text in controls or f"{role}_token" in inherited)}
    settings: dict[str, object] = {"unk_token": unknown}
    if not folder.is_described:
        # As in SentencePiece, no text becomes a control symbol, unless a base model's chat template needs that.
        has_template = "chat_template" in inherited or "chat_template.jinja" in folder.files
        settings["split_special_tokens"] = not has_template
        if CHAT_MARKERS.issubset(_pieces(proto, Piece.USER_DEFINED)):
            settings["chat_template"] = CHAT_TEMPLATE
    settings |= inherited
    settings |= {
        "model_type": spec.ModelType.Name(spec.model_type).lower(),
        "vocab_size": len(proto.pieces),
        "unk_id": ids[unknown],
        **{f"{role}_id": ids[roles[role]] if role in roles else -1 for role in ROLES},
    }
    if not has_json and folder.loading_class in (None, GENERIC):
        settings["tokenizer_class"] = "SentencePieceBackend"
    return config_text(SpecialTokens(**roles, extra=controls), settings, folder.is_described)


def model_files(model: bytes, folder: Folder = Folder()) -> dict[str, bytes]:  # noqa: B008 (it is immutable)
    """The contents of a model's folder, by file name. `folder` has the settings that it inherits."""
    proto = ModelProto.FromString(model)
    texts = {"tokenizer.vocab": "".join(f"{piece.piece}\t{piece.score:g}\n" for piece in proto.pieces)}
    if not _why_no_json(proto):
        texts["tokenizer.json"] = _tokenizer_json(proto, folder)
    texts["tokenizer_config.json"] = _tokenizer_config(proto, "tokenizer.json" in texts, folder)
    return {"tokenizer.model": model, **{name: text.encode() for name, text in texts.items()}}
