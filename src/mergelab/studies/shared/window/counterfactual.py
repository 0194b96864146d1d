"""Counterfactual tokenizers: taking the user's, and cutting one down to a model tokenizer.

A counterfactual's ids follow its merges, so that its first `n` ids are the tokenizer that training to `n` would give.
"""

from pathlib import Path

import numpy as np

from mergelab.errors import InputError
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.models import BPE, NO_PART
from mergelab.tokenizer.special_tokens import BYTE_TOKENS
from mergelab.tokenizer.tokenizer import Tokenizer


def prefix(model: BPE, size: int) -> BPE:
    """The first `size` ids, and the merges among them."""
    left, right, made = model.merges.T
    merges = model.merges[(left < size) & (right < size) & (made < size)]
    return BPE(model.tokens[:size], model.alphabet, merges, model.ignore_merges)


def is_prefix(model: Tokenizer, counterfactual: Tokenizer, cutoff: int) -> bool:
    """Whether the model is the counterfactual's first `cutoff` ids. It may end in tokens that no merge makes."""
    first = prefix(counterfactual.bpe, cutoff)
    cuts_alike = all(
        getattr(model, step) == getattr(counterfactual, step) for step in ("pre_tokenizer", "normalization")
    )
    return cuts_alike and model.tokens[:cutoff] == first.tokens and np.array_equal(model.bpe.merges, first.merges)


def in_merge_order(model: BPE) -> BPE:
    """The model itself if its ids follow its merges. Otherwise unmerged tokens come first, and then merged ones."""
    made, fallback = model.merges[:, 2], set(BYTE_TOKENS if model.alphabet == "characters" else ())
    alphabet = [number for number, token in enumerate(model.tokens) if len(token) == 1 or token in fallback]
    if (np.diff(made, prepend=max(alphabet, default=0)) >= 0).all():
        return model
    unmerged = [number for number in np.flatnonzero(model.parts[:, 0] == NO_PART).tolist() if model.tokens[number]]
    order = [*unmerged, *dict.fromkeys(made.tolist())]
    new_ids = np.zeros(len(model.tokens), np.int32)
    new_ids[order] = np.arange(len(order))
    return BPE([model.tokens[number] for number in order], model.alphabet, new_ids[model.merges], model.ignore_merges)


def load_imported(file: Path, spec: str, key: str = "window.tokenizers") -> Tokenizer:
    """The tokenizer that the config's `key` names, with special tokens as ordinary entries."""
    loaded = load_tokenizer(file)
    if not isinstance(loaded.model, BPE):
        raise InputError(f"{spec} is not BPE, so no order of merges gives it a cutoff. Give {key} BPE.")
    if loaded.pre_tokenizer is None:
        raise InputError(
            f"{spec} normalises or cuts text in steps that mergelab cannot count words by. Give {key} one "
            "that cuts by a single pattern or by metaspace, with no normaliser but NFC, NFD, NFKC or NFKD."
        )
    model = BPE(loaded.tokens, loaded.bpe.alphabet, loaded.bpe.merges, loaded.bpe.ignore_merges)
    return Tokenizer(model, loaded.pre_tokenizer, loaded.normalization)
