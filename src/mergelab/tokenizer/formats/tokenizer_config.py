"""The files beside a tokenizer's own, from which transformers learns its class, added tokens, roles and templates."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from mergelab.errors import InputError
from mergelab.tokenizer.formats.transformers_classes import GENERIC, in_generic_class, is_generic_on_the_hub, text_of
from mergelab.tokenizer.parts import Folder, Json, TokenizerParts
from mergelab.tokenizer.special_tokens import ROLES, SpecialTokens
from mergelab.tokenizer.specs import AS_THEY_ARE, companions_of, hub_snapshot

CHAT_MARKERS = {"<|im_start|>", "<|im_end|>"}
CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
USUAL_TEXTS = {
    "bos": ("<s>", "<bos>", "<|begin_of_text|>", "<|startoftext|>"),
    "eos": ("</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "pad": ("<pad>", "[PAD]"),
}
PLAIN_MATCHING = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
# transformers adds the tokens that a vocabulary lacks in this order, and then those of any other roles.
ROLE_KEYS = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
LIST_KEYS = ("additional_special_tokens", "extra_special_tokens")
ID_KEY = re.compile(r"\w+_token_id|(unk|bos|eos|pad)_id")

# Reading


def _object_in(files: dict[str, bytes], name: str, folder: Path) -> dict[str, Any]:
    try:
        found = json.loads(files.get(name, b"{}"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{folder / name} is not JSON ({error}). Mend it, or fetch it again.") from None
    if not isinstance(found, dict):
        raise InputError(f"{folder / name} does not hold a JSON object. Mend it, or fetch it again.")
    return found


def read_folder(file: Path, beside_model: bool = True) -> Folder:
    """What lies beside a tokenizer's file. Unless `beside_model`, the model's config.json is passed over."""
    folder = file.parent
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in companions_of(file)}
    if not beside_model:
        files.pop("config.json", None)
    config, model = _object_in(files, "tokenizer_config.json", folder), _object_in(files, "config.json", folder)
    _object_in(files, "added_tokens.json", folder)
    if "added_tokens_decoder" not in config:  # which takes the place of the two older files
        config |= _object_in(files, "special_tokens_map.json", folder)
    if not config.get("tokenizer_class") and model.get("tokenizer_class"):
        config["tokenizer_class"] = model["tokenizer_class"]
    if (snapshot := hub_snapshot(folder)) and is_generic_on_the_hub(snapshot.repository):
        config = in_generic_class(config, None)
    model_type = model.get("model_type")
    return Folder(config, files, model_type, is_described=bool(config.get("tokenizer_class") or model_type))


def _named_tokens(config: Json) -> tuple[list[Any], list[Any]]:
    """The tokens that have roles, and the other special ones. Each is a text or an object."""
    keys = [*ROLE_KEYS, *(key for key in config if key.endswith("_token") and key not in ROLE_KEYS)]
    with_role, others = [config.get(key) for key in keys], []
    for listed in filter(None, map(config.get, LIST_KEYS)):
        if isinstance(listed, dict):
            with_role += listed.values()
        else:
            others += listed
    return [token for token in with_role if isinstance(token, str | dict) and text_of(token)], others


def _entry(token: Json | str, special: bool) -> dict[str, Any]:
    given = token if isinstance(token, dict) else {}
    matching = {**PLAIN_MATCHING, "normalized": not given.get("special", special)}
    flags = {flag: given.get(flag, default) for flag, default in {**matching, "special": special}.items()}
    return {"content": text_of(token), **flags}


def declared_ids(folder: Folder) -> dict[int, Any]:
    """The added tokens that the folder gives ids, in order. Each is a text or an object."""
    if "added_tokens_decoder" in folder.config:
        return dict(sorted((int(number), token) for number, token in folder.config["added_tokens_decoder"].items()))
    listed = json.loads(folder.files.get("added_tokens.json", b"{}"))
    return dict(sorted((number, text) for text, number in listed.items()))


def added_tokens_of(folder: Folder, in_file: Iterable[Json]) -> list[Json]:
    """The added tokens of a tokenizer's file and of all the files beside it, in the order in which they take ids."""
    entries = {entry["content"]: dict(entry) for entry in in_file}
    with_role, others = _named_tokens(folder.config)
    special = set(map(text_of, with_role + others))
    for token in declared_ids(folder).values():
        if isinstance(token, dict):
            entries[token["content"]] = entries.get(token["content"], {}) | _entry(token, special=False)
        else:
            entries.setdefault(token, _entry(token, token in special))
    for token in with_role:
        entries.setdefault(text_of(token), _entry(token, special=True))["special"] = True
    for token in others:
        entries.setdefault(text_of(token), _entry(token, special=True))
    return [entry for text, entry in entries.items() if text]


def with_roles(texts: Sequence[str], folder: Folder) -> SpecialTokens:
    """A loaded file's special tokens. Where the folder names no class and no role, the usual texts have the roles."""
    candidates: Json = {role: (text_of(folder.config.get(f"{role}_token")),) for role in ROLES}
    if not folder.loading_class and not any(named for (named,) in candidates.values()):
        candidates = USUAL_TEXTS
    roles = {role: next((text for text in candidates[role] if text in texts), None) for role in ROLES}
    return SpecialTokens(**roles, extra=[text for text in texts if text not in roles.values()])


# Writing


def _with_current_ids(tokenizer: TokenizerParts, settings: dict[str, Any], old_tokens: Sequence[str]) -> None:
    ids = tokenizer.ids
    for key, number in list(settings.items()):
        if ID_KEY.fullmatch(key) and type(number) is int and 0 <= number < len(old_tokens):
            settings[key] = ids.get(old_tokens[number])
    if "vocab_size" in settings:
        settings["vocab_size"] = len(tokenizer)


def settings_of(tokenizer: TokenizerParts) -> dict[str, Any]:
    """A loaded tokenizer's tokenizer_config.json, with the ids that it has now and a class that gives them."""
    folder, origin = tokenizer.folder, tokenizer.origin
    settings = dict(folder.config)
    settings.pop("auto_map", None)  # it names code that is not copied
    if origin is None:
        return settings
    if tokenizer.model is not origin.model:
        _with_current_ids(tokenizer, settings, origin.model.tokens)
    if "added_tokens_decoder" in settings:
        added, ids = set(tokenizer.added_tokens), tokenizer.ids
        entries = origin.definition.get("added_tokens") or settings["added_tokens_decoder"].values()
        settings["added_tokens_decoder"] = {
            str(ids[entry["content"]]): _entry(entry, special=False) for entry in entries if entry["content"] in added
        }
    if not folder.loading_class or (folder.loading_class != GENERIC and not tokenizer.has_own_steps):
        return in_generic_class(settings, folder.loading_class)
    return settings


def config_text(special: SpecialTokens, settings: Json, is_described: bool = False) -> str:
    """The text of tokenizer_config.json. Where the `settings` describe a tokenizer in full, only roles are added."""
    config: dict[str, Any] = {"clean_up_tokenization_spaces": False, "tokenizer_class": GENERIC}
    if not is_described and CHAT_MARKERS.issubset(special.texts):
        config["chat_template"] = CHAT_TEMPLATE
    if not is_described and "extra_special_tokens" not in settings:
        config["additional_special_tokens"] = [text for text in special.extra if text not in special.by_role.values()]
    config |= settings
    for role, text in special.by_role.items():
        if text_of(config.get(f"{role}_token")) != text:
            config[f"{role}_token"] = text
    return json.dumps(config, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def carried_files(tokenizer: TokenizerParts) -> dict[str, bytes]:
    """The files of a loaded tokenizer that hold no vocabulary: as they were, or else with the ids of now."""
    old = tokenizer.folder.files
    files = {name: contents for name, contents in old.items() if any(map(Path(name).match, AS_THEY_ARE))}
    if "added_tokens.json" in old:
        ids = {text: tokenizer.ids[text] for text in json.loads(old["added_tokens.json"]) if text in tokenizer.ids}
        files["added_tokens.json"] = (json.dumps(ids, indent=2, ensure_ascii=False) + "\n").encode()
    if "special_tokens_map.json" in old and "added_tokens_decoder" not in tokenizer.folder.config:
        roles = json.loads(old["special_tokens_map.json"])  # these would overrule a role that has been changed since
        changed = {f"{role}_token": text for role, text in tokenizer.special_tokens.by_role.items()}
        changed = {key: text for key, text in changed.items() if key in roles and text_of(roles[key]) != text}
        if changed:
            files["special_tokens_map.json"] = json.dumps(roles | changed, indent=2, ensure_ascii=False).encode()
    return files
