"""SentencePiece's tokenizer.model, a protocol buffer. Its libraries are imported only when one is at hand."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from operator import attrgetter, eq
from typing import Any, TypeVar

import numpy as np

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE
from mergelab.errors import InputError
from mergelab.tokenizer.encoders import (
    SPECIAL,
    TEXT,
    UNKNOWN,
    UNKNOWN_SURFACE,
    Encoder,
    Encodings,
    Token,
    TokenTable,
    concatenated,
    fallback_byte,
    table_of,
)
from mergelab.tokenizer.formats.tokenizer_config import LIST_KEYS, added_tokens_of, declared_ids
from mergelab.tokenizer.formats.tokenizer_json import AddedToken, built_by_class
from mergelab.tokenizer.formats.transformers_classes import BUILT, in_class_order, normalization_rules, text_of
from mergelab.tokenizer.models import BPE, Model, OtherModel, Unigram, id_table, merge_array
from mergelab.tokenizer.parts import Folder, Origin, TokenizerParts
from mergelab.tokenizer.special_tokens import BYTE_TOKENS, ROLES, SpecialTokens

NORMAL_PIECE, UNKNOWN_PIECE, CONTROL_PIECE, USER_DEFINED_PIECE, UNUSED_PIECE, BYTE_PIECE = range(1, 7)
AnyModel = TypeVar("AnyModel", bound=Model)


def parsed_model(serialized: bytes = b"") -> Any:
    from google.protobuf.message import DecodeError
    from sentencepiece import sentencepiece_model_pb2

    try:
        return sentencepiece_model_pb2.ModelProto.FromString(serialized)  # type: ignore[attr-defined]
    except DecodeError as error:
        raise ValueError(error) from None


def read_model(proto: Any) -> Model:
    pieces = list(proto.pieces)
    if not pieces:
        raise ValueError("it holds no tokens")
    tokens, scores, types = (list(map(attrgetter(field), pieces)) for field in ("piece", "score", "type"))
    spec = proto.trainer_spec
    if spec.model_type == spec.UNIGRAM:
        return Unigram(tokens, scores, types.index(UNKNOWN_PIECE))
    if spec.model_type != spec.BPE:
        return OtherModel(tokens)
    # Runs of spaces can all have one score. SentencePiece then takes the leftmost pair, and so grows the longest run.
    ranked = np.lexsort((np.negative(list(map(len, tokens))), np.negative(scores)))
    return BPE(tokens, "characters", None, ranked_ids=ranked[np.equal(types, NORMAL_PIECE)[ranked]].tolist())


def _among_steps(proto: Any, model: BPE | Unigram, folder: Folder, class_name: str | None) -> TokenizerParts | None:
    """The model among the steps of a class of transformers. Its control and user-defined pieces are added tokens."""
    reserved = (CONTROL_PIECE, USER_DEFINED_PIECE) if isinstance(model, BPE) else (CONTROL_PIECE,)
    added = {piece.piece: piece.type == CONTROL_PIECE for piece in proto.pieces if piece.type in reserved}
    added |= dict.fromkeys(set(model.tokens).difference(piece.piece for piece in proto.pieces), True)
    listed = [AddedToken(number, text, added[text]) for number, text in enumerate(model.tokens) if text in added]
    if not any(map(folder.config.get, LIST_KEYS)):
        folder = folder._replace(config={**folder.config, LIST_KEYS[0]: [token.content for token in listed]})
    rules = normalization_rules(proto.normalizer_spec.precompiled_charsmap)
    parts = built_by_class(model.entry(), folder._replace(loading_class=class_name), listed, rules)
    if not parts or not parts.origin:
        return None
    return replace(parts, origin=replace(parts.origin, folder=folder, is_from_pieces=True))


def _as_its_class_reads_it(proto: Any, folder: Folder) -> TokenizerParts | None:
    """A model's own class in transformers takes the pieces alone, and merges them in the order of their ids."""
    pieces = in_class_order(folder, [(piece.piece, piece.score) for piece in proto.pieces])
    tokens = [text for text, _ in pieces]
    if BUILT[folder.loading_class][0] != "BPE":
        unknown_id = tokens.index(proto.pieces[proto.trainer_spec.unk_id].piece)
        unigram = Unigram(tokens, [score for _, score in pieces], unknown_id)
        return _among_steps(proto, unigram, folder, folder.loading_class)
    ids = id_table(tokens)
    halves = ((token[:cut], token[cut:], made) for token, made in ids.items() for cut in range(1, len(token)))
    merges = merge_array(
        [(ids[left], ids[right], made) for left, right, made in halves if left in ids and right in ids]
    )
    return _among_steps(proto, BPE(tokens, "characters", merges), folder, folder.loading_class)


def _without_legacy_spaces(proto: Any, model: Model, folder: Folder) -> TokenizerParts | None:
    """Under `legacy: false` the generic class adds no space after a special token, as Llama's adds none."""
    spec, trainer = proto.normalizer_spec, proto.trainer_spec
    is_like_llama = trainer.byte_fallback and not spec.precompiled_charsmap and not spec.remove_extra_whitespaces
    if not isinstance(model, BPE) or not is_like_llama or not spec.add_dummy_prefix:
        return None
    roles = {f"{role}_token": getattr(trainer, f"{role}_piece") for role in ("bos", "eos", "unk")}
    config = {key: text for key, text in roles.items() if text in model.tokens} | dict(folder.config)
    return _among_steps(proto, _with_added_tokens(model, folder, []), folder._replace(config=config), "LlamaTokenizer")


def _with_added_tokens(model: AnyModel, folder: Folder, added: Sequence[str]) -> AnyModel:
    """As in transformers, an added token that is declared at a BPE piece's id takes that placeholder's place."""
    tokens, known = list(model.tokens), set(model.tokens)
    for number, token in declared_ids(folder).items():
        if isinstance(model, BPE) and number < len(tokens) and text_of(token) not in known:
            tokens[number] = str(text_of(token))
    known = set(tokens)
    return replace(model, tokens=tokens + [text for text in added if text not in known])


def read_serialized(serialized: bytes, folder: Folder) -> TokenizerParts:
    """Raises ValueError if this is no SentencePiece model. The model normalises text by rules of its own."""
    proto = parsed_model(serialized)
    model, metaspace = read_model(proto), PreTokenizer.named("metaspace")
    if folder.loading_class in BUILT and (parts := _as_its_class_reads_it(proto, folder)):
        return parts
    if folder.config.get("legacy") is False and (parts := _without_legacy_spaces(proto, model, folder)):
        return parts
    kinds = (CONTROL_PIECE, UNKNOWN_PIECE, USER_DEFINED_PIECE)
    added = {piece.piece: piece.type != USER_DEFINED_PIECE for piece in proto.pieces if piece.type in kinds}
    added |= {entry["content"]: entry["special"] for entry in added_tokens_of(folder, [])}
    with_added = _with_added_tokens(model, folder, list(added)) if folder.files else model
    known = set(with_added.tokens)
    special = [text for text, is_special in added.items() if is_special and text in known]
    roles = {}
    for role in ROLES:
        text = text_of(folder.config.get(f"{role}_token", getattr(proto.trainer_spec, f"{role}_piece")))
        roles[role] = text if text in special else None
    plain = tuple(text for text, is_special in added.items() if not is_special)
    origin = Origin("sentencepiece", with_added, metaspace, folder=folder, serialized=serialized)
    special_tokens = SpecialTokens(**roles, extra=[text for text in special if text not in roles.values()])
    parts = TokenizerParts(with_added, metaspace, None, special_tokens, replace(origin, plain_added_tokens=plain))
    if with_added.tokens == model.tokens:
        return parts
    serialized = _with_tokens(proto, parts, parts.tokens)
    return replace(parts, origin=replace(origin, serialized=serialized, plain_added_tokens=plain))


def _record_ids(proto: Any, tokens: Sequence[str]) -> None:
    spec = proto.trainer_spec
    spec.vocab_size = len(tokens)
    for role in ("unk", *ROLES):
        piece = getattr(spec, f"{role}_piece")
        setattr(spec, f"{role}_id", tokens.index(piece) if piece in tokens else -1)


def _with_tokens(proto: Any, tokenizer: TokenizerParts, tokens: Sequence[str]) -> bytes:
    """The model with these tokens. Old ones keep their scores. New ones have their own, or else rank last, in order."""
    model, texts = tokenizer.model, list(map(attrgetter("piece"), proto.pieces))
    last = np.float32(min(map(attrgetter("score"), proto.pieces)))
    same, wanted = sum(takewhile(bool, map(eq, texts, tokens))), set(tokens)  # the first `same` pieces stay in place
    old = {
        text: (proto.pieces[n].score, proto.pieces[n].type)
        for n, text in enumerate(texts[same:], same)
        if text in wanted
    }
    kinds = dict.fromkeys(tokenizer.added_tokens, USER_DEFINED_PIECE)
    kinds |= dict.fromkeys(tokenizer.special_tokens.texts, CONTROL_PIECE)
    scores = dict(zip(model.tokens[same:], model.scores[same:], strict=False)) if isinstance(model, Unigram) else {}
    del proto.pieces[same:]
    for token in tokens[same:]:
        if token not in old:
            last -= max(np.float32(1), np.spacing(abs(last)))  # near -1e9, scores lie 64 apart
        score, kind = old.get(token) or (scores.get(token, last), kinds.get(token, NORMAL_PIECE))
        proto.pieces.add(piece=token, score=score, type=kind)
    _record_ids(proto, tokens)
    return proto.SerializeToString()


def updated(tokenizer: TokenizerParts, origin: Origin) -> bytes:
    """A loaded model with the tokens that it has now."""
    if tokenizer.tokens == origin.model.tokens:
        return origin.serialized
    return _with_tokens(parsed_model(origin.serialized), tokenizer, tokenizer.tokens)


def updated_companion(serialized: bytes, tokenizer: TokenizerParts, origin: Origin) -> bytes | None:
    """The model that lay beside a tokenizer.json, with the tokens of now. None if it was not the same tokenizer.

    Its ids may all lie one below those of the tokenizer.json, as XLM-R's do.
    """
    try:
        proto = parsed_model(serialized)
    except ValueError:
        return None
    old_ids, ids = id_table(origin.model.tokens), tokenizer.ids
    pieces = [(text, kind == NORMAL_PIECE) for text, kind in map(attrgetter("piece", "type"), proto.pieces)]
    shifts = {old_ids.get(text, -1) - number for number, (text, is_normal) in enumerate(pieces) if is_normal}
    if shifts not in ({0}, {1}):
        return None
    tokens = [text for text, is_normal in pieces if text in ids or not is_normal]
    if not ids.keys() <= old_ids.keys():  # the added tokens come before the new ones, and so must become pieces
        tokens += tokenizer.tokens[len(tokens) + shifts.pop() :]
    return _with_tokens(proto, tokenizer, tokens)


def from_unigram(tokenizer: TokenizerParts, model: Unigram) -> bytes:
    """The file of a Unigram model with byte fallback under metaspace. It does not normalise."""
    proto = parsed_model()
    types = dict.fromkeys(BYTE_TOKENS, BYTE_PIECE) | dict.fromkeys(tokenizer.special_tokens.texts, CONTROL_PIECE)
    for number, token in enumerate(tokenizer.tokens):
        kind = UNKNOWN_PIECE if number == model.unknown_id else types.get(token, NORMAL_PIECE)
        proto.pieces.add(piece=token, score=model.scores[number] if kind == NORMAL_PIECE else 0, type=kind)
    proto.trainer_spec.model_type = proto.trainer_spec.UNIGRAM
    proto.trainer_spec.byte_fallback = True
    for role in ROLES:
        setattr(proto.trainer_spec, f"{role}_piece", tokenizer.special_tokens.by_role.get(role, f"<no {role}>"))
    _record_ids(proto, tokenizer.tokens)
    proto.normalizer_spec.name = "identity"
    proto.normalizer_spec.remove_extra_whitespaces = False
    return proto.SerializeToString()


def _reserved_surface(piece: Any, text: bytes) -> Token:
    if piece.type == UNKNOWN_PIECE:
        return Token(UNKNOWN_SURFACE, UNKNOWN)
    if piece.type == BYTE_PIECE:
        return fallback_byte(piece.piece)
    return Token(piece.piece.encode(), SPECIAL) if piece.type == CONTROL_PIECE else Token(text)


class SentencePieceEncoder(Encoder):
    def __init__(self, serialized: bytes, tokens: Sequence[str]) -> None:
        from sentencepiece import SentencePieceProcessor

        self._serialized, self._tokens = serialized, tokens
        self._processor = SentencePieceProcessor()
        self._processor.LoadFromSerializedProto(serialized)

    def _encoded(self, text: str | list[str], **options: Any) -> Any:
        try:
            return self._processor.Encode(text, **options)
        except (ValueError, TypeError, RuntimeError):
            raise InputError("SentencePiece cannot encode this text, which is not valid Unicode. Mend it.") from None

    def encode(self, text: str) -> np.ndarray:
        return self._encoded(text, return_type="numpy").astype(np.int64)

    def encode_each(self, texts: list[str]) -> Encodings:
        return concatenated(self._encoded(texts, num_threads=1))

    def table(self) -> TokenTable:
        surfaces = [token.replace(METASPACE, " ").encode() for token in self._tokens]
        kinds = [TEXT] * len(surfaces)
        for number, piece in enumerate(parsed_model(self._serialized).pieces):
            if piece.type != NORMAL_PIECE:
                surfaces[number], kinds[number] = _reserved_surface(piece, surfaces[number])
        return table_of(surfaces, kinds)
