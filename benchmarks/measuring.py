"""What measuring and the bigram model cost, against encoding alone."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import texts
from harness import SCRATCH, Timing, compare, in_process, run_chosen

import mergelab
from mergelab.corpus.options import Reading
from mergelab.corpus.reading import text_streams
from mergelab.corpus.store.by_language import read_texts
from mergelab.metrics.bigram.counting import count_pairs
from mergelab.metrics.bigram.model import BigramModel, fit_bigram
from mergelab.metrics.bigram.scoring import topic_bits
from mergelab.metrics.measure import measure
from mergelab.tokenizer.loading import open_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer

FOLDER = SCRATCH / "measuring"


def _files() -> list[Path]:
    return [texts.english(), texts.indic("hi"), texts.japanese()]


def _tokenizers() -> dict[str, str]:
    specs = {design: str(FOLDER / design) for design in ("gpt2", "metaspace")}
    for design, folder in specs.items():
        if not Path(folder).is_dir():
            mergelab.train(_files(), design, 32_000).save(folder)
    return specs | {"o200k_base": "o200k_base"}


def _with_fresh_tokenizer(spec: str, work: Callable[[Tokenizer], Any]) -> Timing:
    """The libraries remember the words that they have seen. Loading is not timed."""
    tokenizer = open_tokenizer(spec)
    assert tokenizer.table
    return in_process(lambda: work(tokenizer))


def _against_encoding(strings: list[str], label: str, work: Callable[[Tokenizer], Any]) -> None:
    contenders = {"encoding": lambda tokenizer: list(map(tokenizer.encode, strings)), label: work}
    for name, spec in _tokenizers().items():
        title = f"{name} on {sum(len(text.encode()) for text in strings) / 1e6:.0f} MB"
        compare(title, {key: partial(_with_fresh_tokenizer, spec, call) for key, call in contenders.items()})


def measures() -> None:
    joined = read_texts(_files(), Reading())
    _against_encoding([file.read_text() for file in _files()], "all measures", lambda each: measure(each, joined))


def bigram() -> None:
    """From the training files to the bits of a test text, against encoding both."""
    training, test = _files(), texts.indic("mr")
    (joined,) = read_texts(test, Reading()).values()

    def fit_and_score(tokenizer: Tokenizer) -> None:
        pairs = count_pairs(tokenizer, text_streams(training, Reading()))
        fit_bigram(pairs, tokenizer.table.kinds, FOLDER / "bigram.npz")
        topic_bits(BigramModel.load(FOLDER / "bigram.npz"), tokenizer, joined)

    _against_encoding([file.read_text() for file in [*training, test]], "bigram bits per byte", fit_and_score)


if __name__ == "__main__":
    run_chosen(measures, bigram)
