"""The jobs that train a recipe's tokenizer from word counts, and a SentencePiece model from lines."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.corpus.store.by_language import language_streams
from mergelab.errors import InputError, listing
from mergelab.studies.shared.counting_jobs import load_word_counts
from mergelab.studies.shared.findings import MadeByRecipe, TrainingSummary
from mergelab.tokenizer.folder import write_folder
from mergelab.tokenizer.sentencepiece_export import model_files, why_no_tokenizer_json
from mergelab.trainers.balancing.record import CostChoice
from mergelab.trainers.balancing.validation import unseen_validation
from mergelab.trainers.methods import METHODS
from mergelab.trainers.options import TrainingOptions, TrainingText
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import train_on_lines
from mergelab.trainers.weighting import train_languages


def training_text(counts: Path, corpus: Corpus, method: str) -> tuple[list[str], TrainingText]:
    """A recipe's languages, and what its method learns from."""
    by_language = load_word_counts(counts)
    languages = list(by_language)
    streams = language_streams(corpus.select("train", languages)) if METHODS[method].reads_text else {}
    return languages, TrainingText(list(by_language.values()), streams=[streams[lang] for lang in languages if streams])


def train_recipe(
    counts: Path,
    corpus: Path,
    split: Path,
    corpus_name: str,
    method: str,
    weights: Mapping[str, float] | str,
    cost: CostChoice,
    options: TrainingOptions,
    tokenizer: Path,
    threads: int,
    heldout: Path | None = None,
    line_hashes: Sequence[Path] = (),
) -> MadeByRecipe:
    languages, text = training_text(counts, Corpus(corpus, split), method)
    by_language = dict(zip(languages, text.counts, strict=True))
    streams = dict(zip(languages, text.streams, strict=False))
    options = replace(options, threads=threads)
    validation = partial(unseen_validation, Corpus(corpus, split), heldout=heldout, line_hashes=line_hashes)
    trained = train_languages(method, by_language, streams, weights, options, validation, cost)
    trained.tokenizer.save(tokenizer.parent)
    return MadeByRecipe(
        method=method,
        vocab=trained.tokenizer.vocab_size,
        design=text.pre_tokenizer.name,
        corpus=corpus_name,
        languages=languages,
        shortfall=trained.shortfall,
        balancing=trained.balancing,
    )


def train_sentencepiece(
    corpus: Path, split: Path, settings: TrainingSettings, model: Path, languages: list[str] | None = None
) -> TrainingSummary:
    """Train on the training split, and write `model` with the other files beside it."""
    trained = train_on_lines(Corpus(corpus, split, "train", languages).line_batches(), settings)
    present = trained.sentences.read_by_language
    if missing := [lang for lang in languages or () if lang not in present]:
        raise InputError(
            f"the train split has no text in {listing(missing)}, only in {listing(present, 30)}. "
            "Correct 'languages', or change the split."
        )
    write_folder(model.parent, model_files(trained.model))
    return TrainingSummary(
        model_type=settings.model_type,
        vocab=settings.vocab_size,
        settings=settings.model_dump(),
        sentences=trained.sentences,
        model_bytes=len(trained.model),
        model_sha256=hashlib.sha256(trained.model).hexdigest(),
        no_tokenizer_json_because=why_no_tokenizer_json(trained.model),
    )
