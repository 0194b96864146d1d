"""What mergelab adds to SentencePiece's training."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import sentencepiece
import texts
from harness import SCRATCH, THREADS, compare, in_process, run_chosen

import mergelab
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import GIVEN_IF_CHANGED, HANDLED_HERE

VOCAB_SIZE = 16_000


def _library(files: list[Path], model_type: str) -> None:
    settings = TrainingSettings(model_type=model_type, vocab_size=VOCAB_SIZE, num_threads=THREADS)
    options = settings.model_dump(include=TrainingSettings.model_fields.keys() - HANDLED_HERE - GIVEN_IF_CHANGED)
    sentencepiece.SentencePieceTrainer.Train(
        input=list(map(str, files)), model_writer=io.BytesIO(), minloglevel=2, **options
    )


def _ours(files: list[Path], model_type: str) -> None:
    options: dict[str, Any] = {"method": "sentencepiece", "sentencepiece": {"model_type": model_type}}
    mergelab.train(files, vocab_size=VOCAB_SIZE, threads=THREADS, **options).save(SCRATCH / "sentencepiece")


def _compare(model_type: str, languages: list[str]) -> None:
    files = list(map(texts.indic, languages))
    trainers = {"SentencePiece on the files": _library, "mergelab, files to all formats": _ours}
    compare(
        f"{model_type} on {sum(file.stat().st_size for file in files) / 1e6:.0f} MB",
        {name: partial(in_process, partial(trainer, files, model_type)) for name, trainer in trainers.items()},
    )


def bpe() -> None:
    _compare("bpe", ["hi", "te", "mr"])


def unigram() -> None:
    _compare("unigram", ["hi", "te"])


if __name__ == "__main__":
    run_chosen(bpe, unigram)
