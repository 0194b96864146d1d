"""The jobs that train a recipe's tokenizer, and gather the section's findings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.corpus.store.by_language import language_streams
from mergelab.studies.shared.counting_jobs import load_word_counts
from mergelab.studies.tokenizers.findings import Findings, MadeByRecipe
from mergelab.trainers.balancing.validation import unseen_validation
from mergelab.trainers.methods import METHODS
from mergelab.trainers.options import TrainingOptions
from mergelab.trainers.weighting import train_languages


def train_recipe(
    counts: Path,
    corpus: Path,
    split: Path,
    corpus_name: str,
    method: str,
    weights: Mapping[str, float] | str,
    options: TrainingOptions,
    tokenizer: Path,
    threads: int,
    heldout: Path | None = None,
    line_hashes: Sequence[Path] = (),
) -> MadeByRecipe:
    by_language, text = load_word_counts(counts), Corpus(corpus, split)
    streams = language_streams(text.select("train", list(by_language))) if METHODS[method].reads_text else {}
    options = replace(options, threads=threads)
    validation = partial(unseen_validation, text, heldout=heldout, line_hashes=line_hashes)
    trained = train_languages(method, by_language, streams, weights, options, validation)
    trained.tokenizer.save(tokenizer.parent)
    return MadeByRecipe(
        method=method,
        vocab=trained.tokenizer.vocab_size,
        design=next(iter(by_language.values())).pre_tokenizer.name,
        corpus=corpus_name,
        languages=list(by_language),
        shortfall=trained.shortfall,
        balancing=trained.balancing,
    )


def gather_recipes(names: list[str], records: list[Path]) -> Findings:
    return Findings(dict(zip(names, map(MadeByRecipe.read, records), strict=True)))
