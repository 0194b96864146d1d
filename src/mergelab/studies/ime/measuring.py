"""The jobs that measure the pipeline's own model."""

from itertools import islice
from pathlib import Path
from statistics import fmean

from mergelab.corpus.store import Corpus
from mergelab.errors import InputError
from mergelab.files import read_json, sha256_of
from mergelab.lm.checkpoints import load_checkpoint
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.trained import TrainedModel
from mergelab.studies.ime.codec import Codec
from mergelab.studies.ime.epochs import rerank_benchmarks
from mergelab.studies.ime.findings import EpochFindings, TextLoss, best_of
from mergelab.studies.ime.validation import LossSums, validation_subset

SENTENCES_AT_ONCE = 20_000


def draw_validation(corpus: Path, split: Path, tokenizer: Path, context: int, windows: int, seed: int) -> list[str]:
    sentences = (line.text for line in Corpus(corpus, split, "validation").lines())
    return validation_subset(sentences, Codec.from_sentencepiece(tokenizer), context, windows, seed).sentences


def measure_epoch(
    epoch: int,
    record: Path,
    tokenizer: Path,
    sentences: Path,
    manifests: list[Path],
    result: Path,
    tune_on: str | None,
    device: str,
    threads: int,
) -> EpochFindings:
    trained = TrainedModel.load(record.parent)
    step = epoch * trained.steps_per_epoch
    checkpoint = trained.checkpoints[step]
    model, codec = LanguageModel.load(checkpoint, threads, device), Codec.from_sentencepiece(tokenizer)
    _, (history,) = load_checkpoint(checkpoint, "history")
    provenance = {"step": step, "model": model.settings.identity, "tokenizer_sha256": sha256_of(tokenizer)}
    benchmarks = {manifest.parent.name: manifest.parent for manifest in manifests}
    reranking = rerank_benchmarks(model, codec, trained.context, benchmarks, epoch, result.parent, provenance, tune_on)
    return EpochFindings(
        epoch=epoch,
        step=step,
        training_loss=fmean(history["losses"][-trained.steps_per_epoch :]),
        validation=validation_subset(read_json(sentences), codec, trained.context).sums(model).loss(),
        benchmarks=reranking.metrics,
        fallbacks=reranking.fallbacks,
        rank_weight=reranking.rank_weight,
    )


def score_test(
    corpus: Path, split: Path, record: Path, tokenizer: Path, epochs: list[Path], device: str, threads: int
) -> TextLoss:
    """The loss on all of the test split, at the best epoch."""
    trained, best = TrainedModel.load(record.parent), best_of(list(map(EpochFindings.read, epochs)))
    model = LanguageModel.load(trained.checkpoints[best.step], threads, device)
    codec = Codec.from_sentencepiece(tokenizer)
    sentences = (line.text for line in Corpus(corpus, split, "test").lines())
    parts = []
    while batch := list(islice(sentences, SENTENCES_AT_ONCE)):
        parts.append(validation_subset(batch, codec, trained.context).sums(model))
    if not parts:
        raise InputError("the test split of ime.corpus has no text. Add text, or change the split.")
    return LossSums(*map(sum, zip(*parts, strict=True))).loss()
