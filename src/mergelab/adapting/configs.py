"""A model's config and generation config for another vocabulary: its size, and every token id."""

import re
from collections.abc import Mapping
from typing import Any

from mergelab.adapting.model import Model, read_settings
from mergelab.adapting.options import CONFIG, GENERATION_CONFIG
from mergelab.adapting.vocabulary import RowMap
from mergelab.errors import InputError

Settings = dict[str, Any]

SIZE_KEY = re.compile(r"(?!type_|entity_).*vocab_size.*")
ID_KEY = re.compile(r".*token_(ids?|index)|(bos|eos|pad|unk|mask)_index|(lang|task)_to_id|force_words_ids")
SUPPRESSING_KEYS = ("suppress_tokens", "begin_suppress_tokens", "bad_words_ids")


class _Renumbering:
    def __init__(self, model: Model, rows: RowMap) -> None:
        self.model, self.rows = model, rows

    def _is_removed(self, ids: Any) -> bool:
        """Whether an id, or any in a list, is that of a token which the new tokenizer lacks."""
        if isinstance(ids, list):
            return any(map(self._is_removed, ids))
        tokens = self.model.tokenizer.tokens
        return isinstance(ids, int) and 0 <= ids < len(tokens) and bool(tokens[ids]) and ids not in self.rows.moved

    def _ids(self, key: str, ids: Any) -> Any:
        """An id, or ids in lists and mappings. What is no token's id, such as -1 for none, stays."""
        if isinstance(ids, list):
            return [self._ids(key, each) for each in ids]
        if isinstance(ids, dict):
            return {name: self._ids(key, each) for name, each in ids.items()}
        if self._is_removed(ids):
            raise InputError(
                f"the {key} of {self.model.name} is the token {self.model.tokenizer.tokens[ids]!r}, which the new "
                "tokenizer lacks. Make the tokenizer with that special token."
            )
        return self.rows.moved.get(ids, ids) if isinstance(ids, int) and not isinstance(ids, bool) else ids

    def _value(self, key: str, value: Any) -> Any:
        if SIZE_KEY.fullmatch(key) and value == self.rows.old_size:
            return len(self.rows.sources)
        if key == "pad_token_id" and self._is_removed(value):
            return None
        if key == "eos_token_id" and isinstance(value, list):
            return self._ids(key, [each for each in value if not self._is_removed(each)] or value)
        if ID_KEY.fullmatch(key):
            return self._ids(key, value)
        if key in SUPPRESSING_KEYS and value:
            return self._ids(key, [each for each in value if not self._is_removed(each)])
        if key == "forced_decoder_ids" and value:
            return [[position, self._ids(key, number)] for position, number in value]
        if key == "sequence_bias" and value:
            return [[self._ids(key, ids), bias] for ids, bias in value if not self._is_removed(ids)]
        return value

    def settings(self, written: Mapping[str, Any], with_defaults: Mapping[str, Any]) -> Settings:
        """`written` with new values. It gains the keys that it left to a default which no longer holds."""
        changed = dict(written)
        for key, value in {**with_defaults, **written}.items():
            if isinstance(value, dict) and not ID_KEY.fullmatch(key):  # such as the text_config of a multimodal model
                if key in written and key not in ("vision_config", "audio_config", "vq_config"):
                    changed[key] = self.settings(value, with_defaults.get(key) or {})
            elif (new := self._value(key, value)) != value:
                changed[key] = new
        return changed


def _check_ids_can_change(model: Model, rows: RowMap, generation: Settings) -> None:
    """Refuse the models that count on ids in ways that no setting can follow."""
    text_config = model.config.get_text_config(decoder=True)
    for key, size in text_config.to_dict().items():
        if SIZE_KEY.fullmatch(key) and size not in (None, 0, rows.old_size):
            raise InputError(f"{model.name} has a second vocabulary ({key}), so it cannot be adapted. Choose another.")
    if "no_timestamps_token_id" in generation and rows.new_ids:
        raise InputError(f"{model.name} would take every new token for a timestamp. It can only be pruned.")
    pad = getattr(text_config, "pad_token_id", None)
    if pad is not None and rows.moved.get(pad) != pad:
        modules = model.skeleton(model.config).named_modules()
        if any("position" in name and getattr(module, "padding_idx", None) is not None for name, module in modules):
            raise InputError(
                f"{model.name} counts positions from the id of its padding token, which must therefore stay {pad}. "
                "Extend or prune the model's own tokenizer."
            )


def adapted_configs(model: Model, rows: RowMap) -> dict[str, Settings]:
    """By file name."""
    renumbering = _Renumbering(model, rows)
    has_generation = (model.folder / GENERATION_CONFIG).is_file()
    generation = read_settings(model.folder / GENERATION_CONFIG) if has_generation else {}
    _check_ids_can_change(model, rows, generation)
    configs = {CONFIG: renumbering.settings(read_settings(model.folder / CONFIG), model.config.to_dict())}
    # The new tokenizer's own files name its class.
    configs[CONFIG].pop("tokenizer_class", None)
    if has_generation:
        configs[GENERATION_CONFIG] = renumbering.settings(generation, {})
    return configs
