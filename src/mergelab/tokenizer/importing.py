"""The window study's way to read vocabularies. It goes when its users have moved to `load_tokenizer`."""

from itertools import zip_longest
from pathlib import Path

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.tokenizer.formats.vocab_merges import read_model
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer


def read_trained(path: PathLike, design: str) -> Tokenizer:
    return load_tokenizer(path)


def read_vocabulary(folder: PathLike) -> Tokenizer:
    return Tokenizer(read_model(Path(folder)), PreTokenizer.named("gpt2"))


def check_model(folder: Path, model: Tokenizer) -> None:
    """Refuse a user's model tokenizer that is not `model`. It may end in tokens that no merge makes."""
    theirs = read_vocabulary(folder)
    pairs = zip_longest(theirs.merge_strings(), model.merge_strings())
    differing = next((number for number, (their, our) in enumerate(pairs, 1) if their != our), None)
    if differing or theirs.tokens[: len(model)] != model.tokens:
        raise InputError(
            f"{folder} ({len(theirs):,} tokens) is not the first {len(model):,} ids of its counterfactual: "
            f"{f'merge {differing:,} differs' if differing else 'the ids differ'}. Check window.cutoff and the folders."
        )
