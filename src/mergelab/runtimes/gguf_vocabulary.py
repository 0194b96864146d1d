"""A tokenizer as the metadata of a GGUF file, from which llama.cpp builds a tokenizer of its own."""

import base64
from pathlib import Path

import gguf
import numpy as np
from gguf import TokenType

from mergelab.counting.spelling import spell
from mergelab.errors import InputError
from mergelab.runtimes.support import built_in_pattern, is_byte_level
from mergelab.tokenizer.encoders import BYTE, UNKNOWN
from mergelab.tokenizer.formats.sentencepiece_model import parsed_model
from mergelab.tokenizer.formats.tokenizer_json import flattened
from mergelab.tokenizer.models import Unigram, WordPiece
from mergelab.tokenizer.tokenizer import Tokenizer

NEVER_MERGED = -1e9  # a score


def _token_types(tokenizer: Tokenizer) -> list[TokenType]:
    types = [TokenType.NORMAL if token else TokenType.UNUSED for token in tokenizer.tokens]
    for text in tokenizer.added_tokens:
        types[tokenizer.ids[text]] = TokenType.USER_DEFINED
    for number in tokenizer.special_ids:
        types[number] = TokenType.CONTROL
    if not is_byte_level(tokenizer):
        for kind, token_type in ((BYTE, TokenType.BYTE), (UNKNOWN, TokenType.UNKNOWN)):
            for number in tokenizer.ids_of_kind[kind]:
                types[number] = token_type
    return types


def _pattern_name(tokenizer: Tokenizer) -> str:
    pattern = built_in_pattern(tokenizer)
    assert pattern, "support.llama_cpp_limit has found an obstacle otherwise"
    # The name also says whether a pre-token that is itself a token skips the merges.
    return "llama-bpe" if pattern.llama_cpp == "dbrx" and tokenizer.bpe.ignore_merges else pattern.llama_cpp


def _merge_scores(tokenizer: Tokenizer) -> list[float]:
    """llama.cpp joins the neighbours that spell the token with the highest score, as SentencePiece does."""
    if serialized := tokenizer.sentencepiece_model:
        return [piece.score for piece in parsed_model(serialized).pieces]
    scores = np.full(len(tokenizer), NEVER_MERGED)
    made, first_merge = np.unique(tokenizer.bpe.merges[:, 2], return_index=True)
    scores[made] = -first_merge
    return scores.tolist()


def _normalizer_rules(tokenizer: Tokenizer) -> bytes:
    """SentencePiece's compiled rules, if the tokenizer has any."""
    if serialized := tokenizer.sentencepiece_model:
        return parsed_model(serialized).normalizer_spec.precompiled_charsmap
    steps = flattened(tokenizer.origin.definition.get("normalizer")) if tokenizer.origin else []
    return next(
        (base64.b64decode(step["precompiled_charsmap"]) for step in steps if step["type"] == "Precompiled"), b""
    )


def _add_model(writer: gguf.GGUFWriter, tokenizer: Tokenizer, rows: int) -> None:
    """The kind of model, and what it needs besides its tokens."""
    if is_byte_level(tokenizer):
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_pattern_name(tokenizer))
        # An empty list cannot be written. No pre-token holds the line end of this merge before a letter.
        writer.add_token_merges(list(map(" ".join, tokenizer.merge_strings())) or [spell(b"a") + " " + spell(b"\n")])
    elif isinstance(tokenizer.model, WordPiece):
        writer.add_tokenizer_model("bert")
    else:
        model = tokenizer.model
        scores = list(map(float, model.scores)) if isinstance(model, Unigram) else _merge_scores(tokenizer)
        writer.add_tokenizer_model("t5" if isinstance(model, Unigram) else "llama")
        writer.add_token_scores(scores + [NEVER_MERGED] * (rows - len(scores)))
        writer.add_add_space_prefix(tokenizer.adds_space)
        writer.add_remove_extra_whitespaces(tokenizer.pieces("a  b") == tokenizer.pieces("a b"))
        if rules := _normalizer_rules(tokenizer):
            writer.add_precompiled_charsmap(rules)


def _add_roles(writer: gguf.GGUFWriter, tokenizer: Tokenizer, folder: Path) -> None:
    """The ids of the special tokens, which of them are added to a text, and the chat templates."""
    try:
        roles = gguf.SpecialVocab(folder, n_vocab=len(tokenizer))
    except ValueError as error:
        raise InputError(f"gguf cannot read the tokenizer's files in {folder} ({error}). Save them again.") from None
    ours = {"bos": tokenizer.bos_id, "eos": tokenizer.eos_id, "pad": tokenizer.pad_id}
    ours["unk"] = next(iter(tokenizer.ids_of_kind[UNKNOWN].tolist()), None)
    roles.special_token_ids |= {role: number for role, number in ours.items() if number is not None}
    roles.special_token_ids.pop("cls", None)  # GGUF calls it bos
    # Where the file is silent, llama.cpp assumes the ids and the habits of the first model of its kind.
    if "eos" in roles.special_token_ids:
        roles.special_token_ids.setdefault("bos", roles.special_token_ids["eos"])
    roles.add_special_token = {"bos": False, "eos": False} | roles.add_special_token
    roles.add_to_gguf(writer, quiet=True)


def _add_tokens(writer: gguf.GGUFWriter, tokenizer: Tokenizer, rows: int) -> None:
    types = _token_types(tokenizer) + [TokenType.UNUSED] * (rows - len(tokenizer))
    tokens = [
        token or f"[PAD{number}]" for number, token in enumerate(tokenizer.tokens + [""] * (rows - len(tokenizer)))
    ]
    if isinstance(tokenizer.model, WordPiece):  # llama.cpp marks the start of a word, where WordPiece marks its inside
        tokens = [
            token if kind != TokenType.NORMAL else token[2:] if token.startswith("##") and token[2:] else f"▁{token}"
            for token, kind in zip(tokens, types, strict=True)
        ]
    writer.add_token_list(tokens)
    writer.add_token_types(types)


def add_vocabulary(writer: gguf.GGUFWriter, tokenizer: Tokenizer, folder: Path, rows: int) -> None:
    """`folder` holds the tokenizer's files. `rows` is the size of the model's embedding, which may be padded."""
    _add_model(writer, tokenizer, rows)
    _add_tokens(writer, tokenizer, rows)
    _add_roles(writer, tokenizer, folder)


def write_vocabulary(tokenizer: Tokenizer, file: Path) -> None:
    """A GGUF file with just what llama-tokenize needs."""
    writer = gguf.GGUFWriter(file, "llama")
    _add_model(writer, tokenizer, len(tokenizer))
    _add_tokens(writer, tokenizer, len(tokenizer))
    writer.add_add_eos_token(False)
    for number in tokenizer.ids_of_kind[UNKNOWN][:1].tolist():
        writer.add_unk_token_id(number)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
