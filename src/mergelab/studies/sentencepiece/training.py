"""Training a study's SentencePiece model."""

import hashlib
from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.errors import InputError, listing
from mergelab.files import write_bytes
from mergelab.studies.sentencepiece.findings import TrainingSummary
from mergelab.tokenizer.sentencepiece_export import model_files, why_no_tokenizer_json
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import train_on_lines


def train_model(
    corpus: Path, split: Path, settings: TrainingSettings, model: Path, languages: list[str] | None = None
) -> TrainingSummary:
    """Train on the training split, and write `model` with the other files beside it."""
    trained = train_on_lines(Corpus(corpus, split, "train", languages).line_batches(), settings)
    present = trained.sentences.read_by_language
    if missing := [lang for lang in languages or () if lang not in present]:
        raise InputError(
            f"the train split has no text in {listing(missing)}, only in {listing(present, 30)}. "
            "Correct sentencepiece.languages, or change the split."
        )
    for name, contents in model_files(trained.model).items():
        write_bytes(model.with_name(name), contents)
    return TrainingSummary(
        model_type=settings.model_type,
        vocab=settings.vocab_size,
        settings=settings.model_dump(),
        sentences=trained.sentences,
        model_bytes=len(trained.model),
        model_sha256=hashlib.sha256(trained.model).hexdigest(),
        no_tokenizer_json_because=why_no_tokenizer_json(trained.model),
    )
