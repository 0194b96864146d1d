"""SentencePiece's tokenizer.model, a protocol buffer. Its libraries are imported only when one is at hand."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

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
from mergelab.tokenizer.models import BPE, Model, OtherModel, Unigram, id_table
from mergelab.tokenizer.parts import Json, Origin, TokenizerParts
from mergelab.tokenizer.special_tokens import BYTE_TOKENS, ROLES, SpecialTokens

NORMAL_PIECE, UNKNOWN_PIECE, CONTROL_PIECE, USER_DEFINED_PIECE, UNUSED_PIECE, BYTE_PIECE = range(1, 7)


def _parsed(serialized: bytes = b"") -> Any:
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


def read_serialized(serialized: bytes, config: Json) -> TokenizerParts:
    """Raises ValueError if this is no SentencePiece model. The model normalises text by rules of its own."""
    proto = _parsed(serialized)
    model, metaspace = read_model(proto), PreTokenizer.named("metaspace")
    reserved = [(piece.piece, piece.type) for piece in proto.pieces if piece.type != NORMAL_PIECE]
    special = [text for text, kind in reserved if kind in (CONTROL_PIECE, UNKNOWN_PIECE)]
    named = {role: getattr(proto.trainer_spec, f"{role}_piece") for role in ROLES}
    roles = {role: text for role, text in named.items() if text in special}
    plain = tuple(text for text, kind in reserved if kind == USER_DEFINED_PIECE)
    origin = Origin("sentencepiece", model, metaspace, config=config, serialized=serialized, plain_added_tokens=plain)
    special_tokens = SpecialTokens(**roles, extra=[text for text in special if text not in roles.values()])
    return TokenizerParts(model, metaspace, None, special_tokens, origin)


def _record_ids(proto: Any, tokens: Sequence[str]) -> None:
    spec, ids = proto.trainer_spec, id_table(tokens)
    spec.vocab_size = len(tokens)
    for role in ("unk", *ROLES):
        setattr(spec, f"{role}_id", ids.get(getattr(spec, f"{role}_piece"), -1))


def updated(tokenizer: TokenizerParts, origin: Origin) -> bytes:
    """A loaded model with the tokens that it has now. Old ones keep their scores, and new ones rank last, in order."""
    if tokenizer.tokens == origin.model.tokens:
        return origin.serialized
    proto = _parsed(origin.serialized)
    old = {piece.piece: (piece.score, piece.type) for piece in proto.pieces}
    special = set(tokenizer.special_tokens.texts)
    score = np.float32(min(score for score, _ in old.values()))
    del proto.pieces[:]
    for token in tokenizer.tokens:
        if token not in old:
            score -= max(np.float32(1), np.spacing(abs(score)))  # near -1e9, scores lie 64 apart
        piece = proto.pieces.add(piece=token)
        piece.score, piece.type = old.get(token, (score, CONTROL_PIECE if token in special else NORMAL_PIECE))
    _record_ids(proto, tokenizer.tokens)
    return proto.SerializeToString()


def from_unigram(tokenizer: TokenizerParts, model: Unigram) -> bytes:
    """The file of a Unigram model with byte fallback under metaspace. It does not normalise."""
    proto = _parsed()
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
        for number, piece in enumerate(_parsed(self._serialized).pieces):
            if piece.type != NORMAL_PIECE:
                surfaces[number], kinds[number] = _reserved_surface(piece, surfaces[number])
        return table_of(surfaces, kinds)
