"""What mergelab adds to the libraries that it calls: measuring against encoding, and SentencePiece training."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import sentencepiece
import texts
from harness import SCRATCH, THREADS, Timing, compare, in_process, run_chosen

import mergelab
from mergelab.corpus.preparing import prepare_corpus
from mergelab.corpus.settings import Source
from mergelab.corpus.sources import Reading
from mergelab.corpus.store import Corpus
from mergelab.corpus.texts import read_texts
from mergelab.metrics.measuring import measure
from mergelab.studies.sentencepiece.checking import train_and_save
from mergelab.tokenizer.fetching import fetch_tokenizer
from mergelab.tokenizer.loading import load_tokenizer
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
        options = settings.model_dump(include=PASSED_ON - {"control_symbols"}) | {"minloglevel": 2}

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


def _with_fresh_tokenizer(path: Path, work: Any) -> Timing:
    """The libraries remember the words that they have seen. Loading is not timed."""
    tokenizer = load_tokenizer(path)
    return in_process(lambda: work(tokenizer))


def measuring() -> None:
    files = {"en": texts.english(), "hi": texts.indic("hi"), "ja": texts.japanese()}
    for design in ("gpt2", "metaspace"):
        mergelab.train(files.values(), design, 32_000).save(FOLDER / design)
    _train_sentencepiece({"hi": files["hi"]}, TrainingSettings(vocab_size=8000))
    paths = {design: FOLDER / design / "tokenizer.json" for design in ("gpt2", "metaspace")}
    paths |= {"o200k_base": fetch_tokenizer("o200k_base"), "SentencePiece": FOLDER / "tokenizer.model"}
    joined = read_texts(list(map(str, files.values())), Reading())
    strings = [str(text.data, "utf-8") for text in joined.values()]
    work = {
        "encoding": lambda tokenizer: list(map(tokenizer.encode, strings)),
        "all measures": lambda tokenizer: measure(tokenizer, joined),
    }
    for name, path in paths.items():
        title = f"{name} on {sum(len(text.data) for text in joined.values()) / 1e6:.0f} MB of en, hi and ja"
        compare(title, {label: partial(_with_fresh_tokenizer, path, call) for label, call in work.items()})


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    run_chosen(measuring, sentencepiece_training)
