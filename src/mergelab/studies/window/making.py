"""The jobs that make counterfactual tokenizers, and that read and write the dict.txt which they are trained on."""

from pathlib import Path

import numpy as np

from mergelab.counting.spelling import read_dict_txt, write_dict_txt
from mergelab.counting.word_counts import WordCounts
from mergelab.files import read_json
from mergelab.studies.shared.window.counterfactual import in_merge_order, load_imported
from mergelab.tokenizer.formats.tokenizer_json import read_definition
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.training import train_aligned, train_bpe


def import_dictionary(files: list[str], counts: Path) -> None:
    (text,) = files
    WordCounts.from_counts(read_dict_txt(text), "gpt2").save(counts)


def export_dictionary(counts: Path, text: Path) -> None:
    write_dict_txt(WordCounts.load(counts).to_counts(), text)


def save_tokenizer(tokenizer: Tokenizer, folder: Path) -> None:
    """With vocab.json and merges.txt, where it is byte-level."""
    if tokenizer.bpe.alphabet == "bytes":
        tokenizer.save_all(folder)
    else:
        tokenizer.save(folder)


def read_saved(file: Path) -> Tokenizer:
    """A tokenizer that `save_tokenizer` wrote. `load_tokenizer` would also compile an encoder, to check the file."""
    parts = read_definition(read_json(file))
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
