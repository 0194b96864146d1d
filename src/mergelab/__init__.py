"""Build and study tokenizers. docs/python.md describes these names, which load their libraries on first use."""

from pkgutil import resolve_name
from typing import Any

_HOMES = {
    "train": "api:train",
    "count_files": "api:count_files",
    "count_texts": "api:count_texts",
    "train_bpe": "trainers.bpe.training:train_bpe",
    "Vocabulary": "tokenizer.vocabulary:Vocabulary",
    "Dictionary": "counting.word_counts:WordCounts",
    "add_dictionaries": "counting.word_counts:add_dictionaries",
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
