"""Writing tokenizer.json, in the format of tokenizers 0.23, which transformers needs and 1.x reads too."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from mergelab.counting.pretokens import METASPACE
from mergelab.errors import InputError
from mergelab.tokenizer.models import BPE, Model, Unigram, id_table
from mergelab.tokenizer.parts import Json, TokenizerParts

# Metaspace adds no `▁` to a text that starts with a space, and so loses that space. These steps do as SentencePiece.
MARK_SPACES = [
    {"type": "Prepend", "prepend": METASPACE},
    {"type": "Replace", "pattern": {"String": " "}, "content": METASPACE},
]
CUT_AT_MARKS = {"type": "Split", "pattern": {"String": METASPACE}, "behavior": "MergedWithNext", "invert": False}
PLAIN_MATCHING = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)


class Steps(NamedTuple):
    """What is done to text before the model, and to its tokens after."""

    normalizer: Json | None
    pre_tokenizer: Json | None
    decoder: Json | None
    post_processor: Json | None = None


class AddedToken(NamedTuple):
    id: int
    content: str
    special: bool = True


def model_entry(model: Model, left_out: int = 0) -> Json:
    """The `model` of the file, without its last `left_out` tokens."""
    if isinstance(model, Unigram):
        vocab = list(zip(model.tokens, model.scores, strict=False))
        return {"type": "Unigram", "unk_id": model.unknown_id, "vocab": vocab, "byte_fallback": True}
    if not isinstance(model, BPE):
        raise InputError("only a BPE or Unigram model can be written anew. Save this tokenizer with its own model.")
    return {
        "type": "BPE",
        **dict.fromkeys(["dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix"]),
        "fuse_unk": False,
        "byte_fallback": model.alphabet == "characters",
        "ignore_merges": model.ignore_merges,
        "vocab": id_table(model.tokens[: len(model.tokens) - left_out]),
        "merges": model.merge_strings(),
    }


def assembled(model: Json, steps: Steps, added: Sequence[AddedToken]) -> Json:
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "post_processor": steps.post_processor,
        "added_tokens": [
            {"id": token.id, "content": token.content, **PLAIN_MATCHING, "special": token.special} for token in added
        ],
        "normalizer": steps.normalizer,
        "pre_tokenizer": steps.pre_tokenizer,
        "decoder": steps.decoder,
        "model": model,
    }


def as_text(definition: Json) -> str:
    return json.dumps(definition, ensure_ascii=False, check_circular=False) + "\n"


def json_text(model: Model, steps: Steps, added: Sequence[AddedToken], **model_options: Any) -> str:
    """The file for a model between any steps. `model_options` are keys of its `model`, such as `unk_token`."""
    return as_text(assembled({**model_entry(model), **model_options}, steps, added))


def steps_of(tokenizer: TokenizerParts) -> Steps:
    model, pre_tokenizer = tokenizer.model, tokenizer.pre_tokenizer
    if pre_tokenizer is None:
        raise InputError("a tokenizer cannot be written without a pre-tokenizer. Give it one.")
    alphabet = model.alphabet if isinstance(model, BPE) else "characters"
    normalizer = {"type": tokenizer.normalization} if tokenizer.normalization else None
    decoder = pre_tokenizer.decoder_step(alphabet)
    if isinstance(model, Unigram) and pre_tokenizer.marks_spaces:
        normalizers = [normalizer, *MARK_SPACES] if normalizer else MARK_SPACES
        return Steps({"type": "Sequence", "normalizers": normalizers}, CUT_AT_MARKS, decoder)
    return Steps(normalizer, pre_tokenizer.pre_tokenizer_step(alphabet), decoder)


def works_as_sentencepiece(definition: Json) -> bool:
    """Whether the file has just the steps that a Unigram model gets under metaspace, with no Unicode normal form."""
    steps = definition.get("normalizer"), definition.get("pre_tokenizer"), definition["model"].get("byte_fallback")
    return steps == ({"type": "Sequence", "normalizers": MARK_SPACES}, CUT_AT_MARKS, True)


def added_at_the_end(tokenizer: TokenizerParts, in_model: Json) -> int:
    """How many of the model's last tokens are added tokens that its `vocab` can do without.

    The libraries number added tokens from the size of `vocab` on, whatever ids the file gives them. So those before a
    learned token, or after a gap in the ids, must be in `vocab` too.
    """
    tokens, added = tokenizer.model.tokens, set(tokenizer.added_tokens)
    if "" in tokens:
        return 0
    return next(n for n, token in enumerate(reversed(tokens)) if token not in added or token in in_model)


def from_parts(tokenizer: TokenizerParts) -> Json:
    """What the file holds for a tokenizer that its parts describe in full."""
    added = [AddedToken(tokenizer.ids[text], text) for text in tokenizer.added_tokens]
    return assembled(model_entry(tokenizer.model, added_at_the_end(tokenizer, {})), steps_of(tokenizer), added)
