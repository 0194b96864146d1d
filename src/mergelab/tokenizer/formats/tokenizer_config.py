"""tokenizer_config.json, from which transformers learns the roles of special tokens, and the chat template."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mergelab.tokenizer.parts import Json
from mergelab.tokenizer.special_tokens import ROLES, SpecialTokens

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


def config_text(special: SpecialTokens, tokenizer_class: str = "PreTrainedTokenizerFast", /, **settings: Any) -> str:
    """The file's text. `settings` are further keys, such as those of a loaded tokenizer's own file."""
    config: dict[str, Any] = {"clean_up_tokenization_spaces": False}
    if CHAT_MARKERS.issubset(special.texts):
        config["chat_template"] = CHAT_TEMPLATE
    if "tokenizer_class" not in settings and "extra_special_tokens" not in settings:
        config["additional_special_tokens"] = [text for text in special.extra if text not in special.by_role.values()]
    config |= settings
    config |= {f"{role}_token": text for role, text in special.by_role.items()}
    # A model's own class, or its list of added tokens, would overrule tokenizer.json.
    config["tokenizer_class"] = tokenizer_class
    for key in ("auto_map", "added_tokens_decoder"):
        config.pop(key, None)
    return json.dumps(config, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def read_config(folder: Path) -> Json:
    """The folder's settings. A tokenizer encodes without them, so they are empty if the file is missing or broken."""
    config = {}
    with suppress(OSError, ValueError, TypeError):
        config = dict(json.loads((folder / "tokenizer_config.json").read_bytes()))
    with suppress(OSError, ValueError):
        config["chat_template"] = (folder / "chat_template.jinja").read_text(encoding="utf-8")
    return config


def _named_text(config: Json, role: str) -> Any:
    named = config.get(f"{role}_token")
    return named.get("content") if isinstance(named, dict) else named


def with_roles(texts: Sequence[str], config: Json) -> SpecialTokens:
    """A loaded file's special tokens. Where no config names its class or any role, the usual texts have the roles."""
    candidates: dict[str, tuple[Any, ...]] = {role: (_named_text(config, role),) for role in ROLES}
    if "tokenizer_class" not in config and not any(named for (named,) in candidates.values()):
        candidates = USUAL_TEXTS
    roles = {role: next((text for text in candidates[role] if text in texts), None) for role in ROLES}
    return SpecialTokens(**roles, extra=[text for text in texts if text not in roles.values()])
