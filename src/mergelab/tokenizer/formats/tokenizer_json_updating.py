"""Writing a loaded tokenizer.json again, with the parts that have been replaced, and all else as it was."""

from collections.abc import Mapping, Sequence
from typing import Any

from mergelab.errors import InputError
from mergelab.tokenizer.formats.tokenizer_json import (
    PLAIN_MATCHING,
    added_at_the_end,
    assembled,
    from_parts,
    model_entry,
    steps_of,
)
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.parts import Json, Origin, TokenizerParts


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


def _added_entries(tokenizer: TokenizerParts, loaded: Json) -> Sequence[Json]:
    """The added tokens, each matched in text as the loaded file says."""
    old = {entry["content"]: entry for entry in loaded.get("added_tokens") or []}
    special, entries = set(tokenizer.special_tokens.texts), []
    for text in tokenizer.added_tokens:
        matching = {flag: old.get(text, {}).get(flag, False) for flag in PLAIN_MATCHING}
        entries.append({"id": tokenizer.ids[text], "content": text, **matching, "special": text in special})
    return entries


def _updated(tokenizer: TokenizerParts, origin: Origin) -> Json:
    """A loaded file, with the parts that have been replaced since."""
    definition = dict(origin.definition)
    if tokenizer.model is not origin.model:
        entry = model_entry(tokenizer.model, added_at_the_end(tokenizer, definition["model"]["vocab"]))
        changed = {key: entry[key] for key in ("type", "vocab", "merges", "ignore_merges", "unk_id") if key in entry}
        definition["model"] = {**definition["model"], **changed}
        for key in ("post_processor", "padding"):
            definition[key] = _with_current_ids(definition.get(key), tokenizer.ids)
    if (tokenizer.pre_tokenizer, tokenizer.normalization) != (origin.pre_tokenizer, origin.normalization):
        steps = steps_of(tokenizer)
        definition |= {"normalizer": steps.normalizer, "pre_tokenizer": steps.pre_tokenizer}
    definition["added_tokens"] = _added_entries(tokenizer, definition)
    return definition


def _template(sequence: Sequence[Json], old_tokens: Sequence[str]) -> Sequence[Json]:
    items = []
    for item in sequence:
        type_id = item.get("type_id", 0)
        if "seq" in item:
            items.append({"Sequence": {"id": item["seq"], "type_id": type_id}})
        items += [{"SpecialToken": {"id": old_tokens[number], "type_id": type_id}} for number in item.get("ids", [])]
    return items


def _converted(tokenizer: TokenizerParts, origin: Origin) -> Json:
    """A file in the format of tokenizers 1.x, which 0.23 cannot read, written anew from its parts."""
    steps, old = steps_of(tokenizer), origin.definition
    if processor := old.get("post_processor"):
        templates = {key: _template(processor[key], origin.model.tokens) for key in ("single", "pair")}
        texts = [item["SpecialToken"]["id"] for items in templates.values() for item in items if "SpecialToken" in item]
        special = {text: {"id": text, "ids": [tokenizer.ids[text]], "tokens": [text]} for text in texts}
        steps = steps._replace(post_processor={"type": "TemplateProcessing", **templates, "special_tokens": special})
    model = model_entry(tokenizer.model, added_at_the_end(tokenizer, old["model"]["vocab"]))
    options = {key: old["model"][key] for key in ("unk_token", "fuse_unk", "byte_fallback") if key in old["model"]}
    return {**assembled({**model, **options}, steps, []), "added_tokens": _added_entries(tokenizer, old)}


def definition_of(tokenizer: TokenizerParts) -> Json:
    """What the tokenizer's file holds."""
    origin = tokenizer.origin
    if origin is None or not origin.definition:
        return from_parts(tokenizer)
    if origin.definition.get("version") != "2.0":
        return _updated(tokenizer, origin)
    if isinstance(tokenizer.model, BPE) and tokenizer.pre_tokenizer:
        return _converted(tokenizer, origin)
    if tokenizer.model is not origin.model or tokenizer.normalization != origin.normalization:
        raise InputError("this file, in the format of tokenizers 1.x, cannot be changed. Start from one of 0.23.")
    return origin.definition
