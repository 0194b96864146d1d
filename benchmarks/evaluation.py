"""What mergelab adds to SentencePiece's training."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import sentencepiece
import texts
from harness import SCRATCH, THREADS, compare, in_process, run_chosen

from mergelab.corpus.preparing import prepare_corpus
from mergelab.corpus.settings import Source
from mergelab.corpus.store import Corpus
from mergelab.studies.sentencepiece.checking import train_and_save
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import PASSED_ON

FOLDER = SCRATCH / "evaluation"


def _train_sentencepiece(files: dict[str, Path], settings: TrainingSettings) -> None:
    sources = [Source(path=str(file), lang=lang) for lang, file in files.items()]
    prepare_corpus("text", sources, {}, FOLDER / "corpus.parquet", FOLDER / "summary.json")
    train_and_save(Corpus(FOLDER / "corpus.parquet"), settings, FOLDER, FOLDER / "training.json")


def sentencepiece_training() -> None:
    eleven = ["hi", "te", "mr", "as", "bn", "gu", "kn", "ml", "or", "pa", "ta"]
    for model_type, languages in (("bpe", eleven[:3]), ("bpe", eleven), ("unigram", eleven[:2])):
        files = {lang: texts.indic(lang) for lang in languages}
        settings = TrainingSettings(
            model_type=model_type, vocab_size=min(8000 * len(files), 32_000), num_threads=THREADS
        )
        options = settings.model_dump(include=PASSED_ON - {"control_symbols", "user_defined_symbols"})
        options["minloglevel"] = 2

        def direct(files: Any = files, options: Any = options) -> None:
            sentencepiece.SentencePieceTrainer.Train(
                input=list(map(str, files.values())), model_writer=io.BytesIO(), **options
            )

        work = {
            "SentencePiece on the files": direct,
            "mergelab, files to all formats": partial(_train_sentencepiece, files, settings),
            "the same with hi weighted 10": partial(
                _train_sentencepiece, files, settings.model_copy(update={"weights": {"hi": 10}})
            ),
        }
        title = f"{model_type} on {sum(file.stat().st_size for file in files.values()) / 1e6:.0f} MB"
        compare(title, {name: partial(in_process, call) for name, call in work.items()})


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    run_chosen(sentencepiece_training)
