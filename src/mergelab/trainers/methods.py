"""The training methods, by name. Settings import this module, so a method's code is loaded only when it is used.

To add a method, write a module with `train(text: TrainingText, options: TrainingOptions) -> Tokenizer`, and add a line
to `METHODS`.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from mergelab.errors import InputError, suggestion
from mergelab.trainers.options import TrainingOptions, TrainingText

if TYPE_CHECKING:
    from mergelab.tokenizer.tokenizer import Tokenizer


class Method(NamedTuple):
    function: str  # spelled in full, so that the pipeline's fingerprints follow it
    meaning: str  # a sentence for the report
    reads_text: bool = False  # whether it needs `TrainingText.streams` besides the word counts
    needs_characters: bool = False  # whether it cannot work over bytes


METHODS = {
    "bpe": Method(
        "mergelab.trainers.bpe.training:train", "Byte-pair encoding, which again and again merges the commonest pair."
    ),
    "fewest": Method(
        "mergelab.trainers.fewest:train",
        "The pieces with which the training text takes the fewest tokens.",
        needs_characters=True,
    ),
    "unigram": Method(
        "mergelab.trainers.unigram:train",
        "Kudo's Unigram model: the pieces that make the training text likeliest.",
        needs_characters=True,
    ),
    "superword": Method(
        "mergelab.trainers.superword:train", "BPE whose last tokens may span words, after SuperBPE.", reads_text=True
    ),
}
SENTENCEPIECE = "sentencepiece"  # a method too, but its library learns from lines, and not from word counts


def method_named(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"there is no method {name!r}. {suggestion(str(name), METHODS)}")
    return METHODS[name]


def train(method: str, text: TrainingText, options: TrainingOptions) -> "Tokenizer":
    return resolve_name(method_named(method).function)(text, options)
