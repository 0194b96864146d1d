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
from mergelab.studies.ime.findings import EpochFindings, Findings, TextLoss, best_of
from mergelab.studies.ime.validation import LossSums, validation_subset
from mergelab.studies.shared.findings import TrainingSummary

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


def _test_loss(corpus: Corpus, record: Path, tokenizer: Path, step: int, device: str, threads: int) -> TextLoss:
    trained = TrainedModel.load(record.parent)
    model = LanguageModel.load(trained.checkpoints[step], threads, device)
    codec = Codec.from_sentencepiece(tokenizer)
    sentences = (line.text for line in corpus.lines())
    parts = []
    while batch := list(islice(sentences, SENTENCES_AT_ONCE)):
        parts.append(validation_subset(batch, codec, trained.context).sums(model))
    if not parts:
        raise InputError("the test split of ime.corpus has no text. Add text, or change the split.")
    return LossSums(*map(sum, zip(*parts, strict=True))).loss()


def gather_ime(
    corpus: Path,
    split: Path,
    record: Path,
    tokenizer: Path,
    training: Path,
    epochs: list[Path],
    manifests: list[Path],
    overlap: Path,
    tuned_on: str | None,
    device: str,
    threads: int,
) -> Findings:
    """The findings of every epoch, and the best one's loss on all of the test split."""
    measured = list(map(EpochFindings.read, epochs))
    best = best_of(measured)
    return Findings(
        best_epoch=best.epoch,
        tokenizer=TrainingSummary.read(training),
        benchmarks={manifest.parent.name: read_json(manifest) for manifest in manifests},
        heldout_overlap=read_json(overlap),
        epochs=measured,
        tuned_on=tuned_on,
        test=_test_loss(Corpus(corpus, split, "test"), record, tokenizer, best.step, device, threads),
    )
