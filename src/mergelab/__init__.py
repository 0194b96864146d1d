"""Build and study tokenizers. docs/python.md describes these names, which load their libraries on first use."""

from pkgutil import resolve_name
from typing import Any

_HOMES = {
    "train": "api.training:train",
    "extend": "api.applying:extend",
    "prune": "api.applying:prune",
    "adapt": "api.adapting:adapt",
    "encode": "api.applying:encode",
    "evaluate": "metrics.evaluating:evaluate",
    "check": "runtimes.checking:check",
    "to_gguf": "runtimes.converting:to_gguf",
    "bound": "api.bounding:bound",
    "load_tokenizer": "tokenizer.loading:open_tokenizer",
    "load_study": "pipeline.finished:load_study",
    "count_files": "api.counting:count_files",
    "count_texts": "api.counting:count_texts",
    "add_dictionaries": "counting.word_counts:add_dictionaries",
    "train_bpe": "trainers.bpe.training:train_bpe",
    "Tokenizer": "tokenizer.tokenizer:Tokenizer",
    "SpecialTokens": "tokenizer.special_tokens:SpecialTokens",
    "WordCounts": "counting.word_counts:WordCounts",
    "Codec": "studies.ime.codec:Codec",
    "validation_subset": "studies.ime.validation:validation_subset",
    "evaluate_epoch": "studies.ime.epochs:evaluate_epoch",
    "InputError": "errors:InputError",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mergelab' has no attribute '{name}'")
    return resolve_name(f"mergelab.{_HOMES[name]}")
