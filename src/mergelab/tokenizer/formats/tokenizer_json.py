"""Writing tokenizer.json, in the format of tokenizers 0.23, which transformers needs and 1.x reads too."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mergelab.counting.pretokens import METASPACE
from mergelab.errors import InputError
from mergelab.tokenizer.models import BPE, Model, Unigram, id_table
from mergelab.tokenizer.parts import Json, Origin, TokenizerParts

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


def _model_entry(model: Model, left_out: int = 0) -> Json:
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


def _assembled(model: Json, steps: Steps, added: Sequence[AddedToken]) -> Json:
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
    return as_text(_assembled({**_model_entry(model), **model_options}, steps, added))


def _steps_of(tokenizer: TokenizerParts) -> Steps:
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


def _added_at_the_end(tokenizer: TokenizerParts, in_model: Json) -> int:
    """How many of the model's last tokens are added tokens that its `vocab` can do without.

    The libraries number added tokens from the size of `vocab` on, whatever ids the file gives them. So those before a
    learned token, or after a gap in the ids, must be in `vocab` too.
    """
    tokens, added = tokenizer.model.tokens, set(tokenizer.added_tokens)
    if "" in tokens:
        return 0
    return next(n for n, token in enumerate(reversed(tokens)) if token not in added or token in in_model)


def _with_current_ids(step: Any, ids: Mapping[str, int]) -> Any:
    """A post-processor or padding setting, in which each token that it names has the id that it has now."""
    if isinstance(step, list):
        names_a_token = len(step) == 2 and isinstance(step[0], str) and isinstance(step[1], int)
        return [step[0], ids.get(*step)] if names_a_token else [_with_current_ids(item, ids) for item in step]
    if not isinstance(step, dict):
        return step
    if "ids" in step and "tokens" in step:
        return {**step, "ids": list(map(ids.get, step["tokens"], step["ids"]))}
    if "pad_id" in step:
        return {**step, "pad_id": ids.get(step["pad_token"], step["pad_id"])}
    return {key: _with_current_ids(value, ids) for key, value in step.items()}


def _updated(tokenizer: TokenizerParts, origin: Origin) -> Json:
    """A loaded file, with the parts that have been replaced since."""
    definition = dict(origin.definition)
    if tokenizer.model is not origin.model:
        entry = _model_entry(tokenizer.model, _added_at_the_end(tokenizer, definition["model"]["vocab"]))
        changed = {key: entry[key] for key in ("type", "vocab", "merges", "ignore_merges", "unk_id") if key in entry}
        definition["model"] = {**definition["model"], **changed}
        for key in ("post_processor", "padding"):
            definition[key] = _with_current_ids(definition.get(key), tokenizer.ids)
    if (tokenizer.pre_tokenizer, tokenizer.normalization) != (origin.pre_tokenizer, origin.normalization):
        steps = _steps_of(tokenizer)
        definition |= {"normalizer": steps.normalizer, "pre_tokenizer": steps.pre_tokenizer}
    entries = {entry["content"]: entry for entry in definition.get("added_tokens") or []}
    special = set(tokenizer.special_tokens.texts)
    definition["added_tokens"] = [
        {
            "content": text,
            **PLAIN_MATCHING,
            **entries.get(text, {}),
            "id": tokenizer.ids[text],
            "special": text in special,
        }
        for text in tokenizer.added_tokens
    ]
    return definition


def definition_of(tokenizer: TokenizerParts) -> Json:
    """What the tokenizer's file holds."""
    if tokenizer.origin and tokenizer.origin.definition:
        return _updated(tokenizer, tokenizer.origin)
    added = [AddedToken(tokenizer.ids[text], text) for text in tokenizer.added_tokens]
    return _assembled(_model_entry(tokenizer.model, _added_at_the_end(tokenizer, {})), _steps_of(tokenizer), added)
