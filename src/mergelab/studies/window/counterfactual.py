"""Counterfactual tokenizers: training one, or taking the user's, and cutting it down to a model tokenizer.

A counterfactual's ids follow its merges, so that its first `n` ids are the tokenizer that training to `n` would give.
"""

from pathlib import Path

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.files import read_json
from mergelab.tokenizer.formats.tokenizer_json_reading import read_definition
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.models import BPE, NO_PART
from mergelab.tokenizer.special_tokens import BYTE_TOKENS
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.training import train_aligned, train_bpe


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


def load_imported(file: Path, spec: str) -> Tokenizer:
    """The user's tokenizer, with only what decides how words are split: special tokens become ordinary entries."""
    loaded = load_tokenizer(file)
    if not isinstance(loaded.model, BPE):
        raise InputError(f"{spec} is not BPE, so no order of merges gives it a cutoff. Give window.tokenizers BPE.")
    if loaded.pre_tokenizer is None:
        raise InputError(
            f"{spec} normalises or cuts text in steps that mergelab cannot count words by. Give window.tokenizers one "
            "that cuts by a single pattern or by metaspace, with no normaliser but NFC, NFD, NFKC or NFKD."
        )
    model = BPE(loaded.tokens, loaded.bpe.alphabet, loaded.bpe.merges, loaded.bpe.ignore_merges)
    return Tokenizer(model, loaded.pre_tokenizer, loaded.normalization)


def save_tokenizer(tokenizer: Tokenizer, folder: Path) -> None:
    """With vocab.json and merges.txt, where it is byte-level."""
    if tokenizer.bpe.alphabet == "bytes":
        tokenizer.save_all(folder)
    else:
        tokenizer.save(folder)


def read_saved(file: Path) -> Tokenizer:
    """A tokenizer that `save_tokenizer` wrote. `load_tokenizer` would also compile an encoder, to check the file."""
    parts = read_definition(read_json(file), {})
    return Tokenizer(parts.model, parts.pre_tokenizer, parts.normalization)


def import_counterfactual(source: Path, spec: str, tokenizer: Path) -> None:
    imported = load_imported(source, spec)
    ordered = Tokenizer(in_merge_order(imported.bpe), imported.pre_tokenizer, imported.normalization)
    save_tokenizer(ordered, tokenizer.parent)


def train_counterfactual(
    counts: Path, morphemes: Path | None, tokenizer: Path, alignment: int, inverted: bool, size: int
) -> None:
    """At alignment 0 there are no `morphemes`."""
    words = WordCounts.load(counts)
    if morphemes:
        trained = train_aligned(words, np.load(morphemes), size, alignment, inverted)
    else:
        trained = train_bpe(words, size)
    save_tokenizer(trained, tokenizer.parent)
