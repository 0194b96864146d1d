"""tokenizer.json: reading anyone's, and writing it in the format of tokenizers 0.23, which 1.x reads too.

A loaded file is written again with the parts that have been replaced, and with all else as it was.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from mergelab.counting.patterns import GPT2, NORMALIZATIONS
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE
from mergelab.errors import InputError
from mergelab.tokenizer.formats.tokenizer_config import PLAIN_MATCHING, added_tokens_of, with_roles
from mergelab.tokenizer.formats.transformers_classes import class_parts, post_processor_of
from mergelab.tokenizer.models import BPE, CUT_AT_MARKS, MARK_SPACES, Model, Steps, model_of
from mergelab.tokenizer.parts import Folder, Json, Origin, TokenizerParts

# One pattern for Digits followed by GPT-2's pattern. Spaces before a digit end their piece, and so stay together.
GPT2_WITH_SINGLE_DIGITS = GPT2.replace(r" ?\p{N}+", r"\p{N}").replace(r"(?!\S)", r"(?![^\s\p{N}])")
METASPACE_OF_1X = {"type": "Metaspace", "replacement": METASPACE, "prepend": "always", "whitespace_match": "only_space"}
# transformers' `len()` counts tokens, so an id that stands for nothing is saved as this. No text encodes to it.
FILLER = "<unused id {}>"
VOCABULARY_KEYS = ("type", "vocab", "merges", "ignore_merges", "unk_id")  # of `model`. The others are its options


class AddedToken(NamedTuple):
    id: int
    content: str
    special: bool = True


def flattened(step: Json | None) -> list[Json]:
    """The steps of a normaliser, a pre-tokenizer or a decoder, out of any sequences."""
    if not step:
        return []
    if step["type"] != "Sequence":
        return [step]
    inner = step.get("pretokenizers") or step.get("normalizers") or step.get("decoders") or []
    return [single for each in inner for single in flattened(each)]


def is_byte_level(definition: Json) -> bool:
    steps = [*flattened(definition.get("pre_tokenizer")), *flattened(definition.get("decoder"))]
    return bool(definition["model"].get("byte_level")) or any(step["type"] == "ByteLevel" for step in steps)


# Reading


def _matches_all_text(pattern: str) -> bool:
    with suppress(InputError):
        return PreTokenizer.from_pattern(pattern).suits_tiktoken
    return False


def _cutting_pattern(step: Json) -> str | None:
    """The pattern of a step that keeps both its matches and the text between them as pre-tokens."""
    if step["type"] == "ByteLevel":
        return GPT2
    if step["type"] != "Split":
        return None
    pattern, behavior = step["pattern"].get("Regex"), step.get("behavior", "Isolated")
    pattern = pattern["pattern"] if isinstance(pattern, dict) else pattern
    keeps_only_matches = behavior == "Removed" and step.get("invert")
    return pattern if behavior == "Isolated" or (keeps_only_matches and _matches_all_text(pattern)) else None


def _pre_tokenizer(definition: Json, normalizers: list[Json]) -> PreTokenizer | None:
    """What cuts text as the file does, or None. `normalizers` are the file's, without a Unicode normal form."""
    steps = flattened(definition.get("pre_tokenizer"))
    if normalizers == MARK_SPACES and steps in ([], [CUT_AT_MARKS]):
        return PreTokenizer.named("metaspace")
    if not normalizers and definition.get("piece_normalizer") == METASPACE_OF_1X and steps == [CUT_AT_MARKS]:
        return PreTokenizer.named("metaspace")
    if normalizers or definition.get("piece_normalizer") or any(step.get("add_prefix_space") for step in steps):
        return None
    if len(steps) == 1 and steps[0]["type"] == "Metaspace" and steps[0]["replacement"] == METASPACE:
        return PreTokenizer.named("metaspace")
    cutting = [step for step in steps if step["type"] != "ByteLevel" or step.get("use_regex", True)]
    patterns = list(map(_cutting_pattern, cutting))
    if patterns == [None, GPT2] and cutting[0].get("individual_digits"):
        return PreTokenizer(GPT2_WITH_SINGLE_DIGITS)
    return PreTokenizer(patterns[0]) if len(patterns) == 1 and patterns[0] else None


def mirrored_steps(definition: Json) -> tuple[PreTokenizer | None, str | None]:
    """The pre-tokenizer and the Unicode normal form that do what the file's steps do, as far as there are any."""
    normalizers, normalization = flattened(definition.get("normalizer")), None
    if normalizers and normalizers[0]["type"] in NORMALIZATIONS:
        normalization = normalizers.pop(0)["type"]
    return _pre_tokenizer(definition, normalizers), normalization


def _overlaid(definition: Json, parts: Json) -> Json:
    return {**definition, **parts, "model": {**definition["model"], **parts.get("model", {})}}


def meaning_of(step: Json) -> Any:
    """What a step does to text, however an older version of the library has spelled it."""
    if step["type"] == "ByteLevel":
        return "ByteLevel", step["add_prefix_space"], step.get("use_regex", True)
    if step["type"] == "Metaspace":
        scheme = step.get("prepend_scheme", "always") if step.get("add_prefix_space", True) else "never"
        return step["replacement"], scheme, step.get("split", True)
    return step


def _as_its_class_runs_it(definition: Json, folder: Folder) -> tuple[Json, Json]:
    """The definition with the steps and options that its class builds, and the file's steps that those overrule."""
    built = class_parts(folder, definition["model"], flattened(definition.get("normalizer")))
    if not built or definition.get("version") == "2.0":
        return definition, {}
    overruled = {
        key: definition.get(key)
        for key in ("normalizer", "pre_tokenizer")
        if [*map(meaning_of, flattened(definition.get(key)))] != [*map(meaning_of, flattened(built[key]))]
    }
    options = {key: value for key, value in built["model"].items() if bool(value) != bool(definition["model"].get(key))}
    return _overlaid(definition, {**{key: built[key] for key in overruled}, "model": options}), overruled


def read_definition(definition: Json, folder: Folder = Folder()) -> TokenizerParts:  # noqa: B008 (it is immutable)
    """Raises KeyError, TypeError, AttributeError or ValueError if this is no tokenizer.json."""
    definition, overruled = _as_its_class_runs_it(definition, folder)
    entries = added_tokens_of(folder, [entry for entry in definition.get("added_tokens") or [] if entry["content"]])
    definition, added = {**definition, "added_tokens": entries}, {entry["content"]: entry for entry in entries}
    model = model_of(definition["model"], "bytes" if is_byte_level(definition) else "characters")
    # The libraries number the added tokens that the model lacks from its size on, whatever ids the files give them.
    in_model = set(added).intersection(model.tokens)
    tokens = model.tokens + [text for text in added if text not in in_model]
    if FILLER.format("").removesuffix(">") in "".join(tokens):
        fillers = {token for number, token in enumerate(tokens) if token == FILLER.format(number)}
        tokens = ["" if token in fillers else token for token in tokens]
        vocab = {token: number for token, number in definition["model"]["vocab"].items() if token not in fillers}
        definition = _overlaid(definition, {"model": {"vocab": vocab}})
    model = replace(model, tokens=tokens)
    pre_tokenizer, normalization = mirrored_steps(definition)
    plain = tuple(text for text, entry in added.items() if not entry["special"])
    origin = Origin("tokenizer.json", model, pre_tokenizer, normalization, definition, folder, overruled)
    special = with_roles([text for text, entry in added.items() if entry["special"]], folder)
    return TokenizerParts(model, pre_tokenizer, normalization, special, replace(origin, plain_added_tokens=plain))


def built_by_class(
    model: Json, folder: Folder, added: Sequence[AddedToken] = (), normalizers: Sequence[Json] = ()
) -> TokenizerParts | None:
    """A bare model among the steps of the folder's class. None if that class builds none for such a model."""
    if not (built := class_parts(folder, model, normalizers)):
        return None
    steps = Steps(built["normalizer"], built["pre_tokenizer"], built["decoder"])
    parts = read_definition(assembled({**model, **built["model"]}, steps, added), folder)
    assert parts.origin
    definition = {**parts.origin.definition, "post_processor": post_processor_of(folder, parts.ids)}
    return replace(parts, origin=replace(parts.origin, definition=definition))


# Writing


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
    return as_text(assembled({**model.entry(), **model_options}, steps, added))


def steps_of(tokenizer: TokenizerParts) -> Steps:
    if tokenizer.pre_tokenizer is None:
        raise InputError("a tokenizer cannot be written without a pre-tokenizer. Give it one.")
    normalizer = {"type": tokenizer.normalization} if tokenizer.normalization else None
    return tokenizer.model.steps(normalizer, tokenizer.pre_tokenizer)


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


def from_parts(tokenizer: TokenizerParts) -> Json:
    """What the file holds for a tokenizer that its parts describe in full."""
    added = [AddedToken(tokenizer.ids[text], text) for text in tokenizer.added_tokens]
    return assembled(tokenizer.model.entry(_added_at_the_end(tokenizer, {})), steps_of(tokenizer), added)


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


def tokens_named_by(step: Any) -> set[str]:
    """The tokens that a post-processor or a padding setting puts into a text."""
    if isinstance(step, list):
        return set().union(*map(tokens_named_by, step))
    if not isinstance(step, dict):
        return set()
    named = [*step.get("tokens", []), *step.get("cls", [])[:1], *step.get("sep", [])[:1], step.get("pad_token")]
    return set(filter(None, named)).union(*map(tokens_named_by, step.values()))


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
        entry = tokenizer.model.entry(_added_at_the_end(tokenizer, definition["model"]["vocab"]))
        changed = {key: entry[key] for key in VOCABULARY_KEYS if key in entry}
        if "" in tokenizer.tokens and "" in definition["model"]["vocab"]:  # Whisper has a token without text
            changed["vocab"][""] = definition["model"]["vocab"][""]
        definition["model"] = {**definition["model"], **changed}
        for key in ("post_processor", "padding"):
            definition[key] = _with_current_ids(definition.get(key), tokenizer.ids)
    if not tokenizer.has_own_steps:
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
    model = tokenizer.model.entry(_added_at_the_end(tokenizer, old["model"]["vocab"]))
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


def with_every_id(tokenizer: TokenizerParts, definition: Json) -> Json:
    """The definition with a filler for each id that stands for nothing."""
    vocab = definition["model"]["vocab"]
    if "" not in tokenizer.tokens or not isinstance(vocab, dict):
        return definition
    unused = [number for number, token in enumerate(tokenizer.tokens) if not token and number != vocab.get("")]
    return _overlaid(definition, {"model": {"vocab": vocab | {FILLER.format(number): number for number in unused}}})
