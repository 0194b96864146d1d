"""Build and study tokenizers. docs/python.md describes these names, which load their libraries on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "train": "api",
    "count_files": "api",
    "count_texts": "api",
    "train_bpe": "bpe.training",
    "Vocabulary": "bpe.vocabulary",
    "Dictionary": "counting.dictionary",
    "add_dictionaries": "counting.dictionary",
    "Codec": "ime.codec",
    "validation_subset": "ime.validation",
    "evaluate_epoch": "ime.epochs",
    "InputError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mergelab' has no attribute '{name}'")
    return getattr(import_module(f"mergelab.{_HOMES[name]}"), name)
