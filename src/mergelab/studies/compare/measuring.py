"""The jobs that measure each tokenizer, and the one that sets them, and their transformers, against each other."""

import math
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from mergelab.corpus.arrays import to_numpy
from mergelab.corpus.store import Corpus
from mergelab.files import atomic, read_json, write_json
from mergelab.lm.trained import TrainedModel
from mergelab.metrics.assessing import (
    Assessed,
    Assessment,
    BigramResult,
    assess_counts,
    compare_assessed,
    not_given_back,
)
from mergelab.metrics.bigram.counting import count_pairs
from mergelab.metrics.bigram.model import BigramModel, fit_bigram
from mergelab.metrics.bigram.runs import merged_runs, write_run
from mergelab.metrics.bigram.scoring import topic_bits, topic_bytes
from mergelab.metrics.comparing import compare_costs
from mergelab.metrics.counts import topic_table
from mergelab.metrics.measure import count_languages
from mergelab.settings import SplitSettings
from mergelab.studies.compare.findings import ComparedTokenizer, Findings, Transformer
from mergelab.studies.shared.joining_jobs import read_text
from mergelab.studies.shared.origins import Training, origins_of
from mergelab.tokenizer.loading import load_tokenizer


def count_bigrams(
    tokenizer: Path, shard: Path, split: Path, share: tuple[int, int], languages: list[str] | None, pairs: Path
) -> None:
    training = Corpus(shard, split, "train", languages, share).streams()
    write_run(count_pairs(load_tokenizer(tokenizer), training), pairs)


def measure_tokenizer(
    tokenizer: Path, pieces: list[Path], text: Path, reference: str | None, seed: int, figures: Path, threads: int
) -> None:
    """Fit the bigram model to the `pieces`' counts, and measure the test text."""
    loaded, texts = load_tokenizer(tokenizer), read_text(text)
    with TemporaryDirectory(prefix="mergelab-") as folder:
        fit_bigram(merged_runs(pieces), loaded.table.kinds, Path(folder, "bigram.npz"))
        model = BigramModel.load(Path(folder, "bigram.npz"))
        bits = {lang: topic_bits(model, loaded, joined) for lang, joined in texts.items()}
    counts = count_languages(loaded, texts, threads)
    costs = assess_counts(
        loaded, texts, counts, BigramResult(bits, model.tables.token_counts), reference, seed
    )._asdict()
    write_json(figures, costs.pop("figures"))
    with atomic(figures.with_name("by-topic.npz")) as partial:
        np.savez_compressed(partial, allow_pickle=False, **costs)


def read_assessed(figures: Path) -> Assessed:
    with np.load(figures.with_name("by-topic.npz")) as costs:
        return Assessed(Assessment.read(figures), **costs)


class Losses(NamedTuple):
    """Of one model, by topic and language."""

    bits: np.ndarray
    sizes: np.ndarray


def _read_losses(path: Path, languages: Sequence[str]) -> Losses:
    with pq.ParquetFile(path) as file:
        table = file.read()
    codes, names = (np.array(table[column].to_pylist(), object) for column in ("lang", "topic"))
    rows = {lang: np.flatnonzero(codes == lang) for lang in languages}
    topics = {lang: names[rows[lang]].tolist() for lang in languages}
    nats, sizes = (
        topic_table(topics, {lang: to_numpy(table[column])[rows[lang]] for lang in languages})
        for column in ("nats", "bytes")
    )
    return Losses(nats / math.log(2), sizes)


def _transformer(records: Sequence[Path], losses: Sequence[Losses]) -> Transformer:
    models = [TrainedModel.load(record.parent) for record in records]
    return Transformer(
        parameters=models[0].parameters,
        non_embedding_parameters=models[0].non_embedding_parameters,
        context=models[0].context,
        steps=models[0].steps,
        epochs=models[0].steps / models[0].steps_per_epoch,
        tokens_seen=models[0].tokens_seen,
        flops=models[0].flops,
        hardware=sorted({model.hardware for model in models}),
        bits_per_byte_by_seed=[each.bits.sum() / each.sizes.sum() for each in losses],
    )


def gather_comparison(
    text: Path,
    overlap: Path,
    figures: list[Path],
    models: list[Path],
    losses: list[Path],
    training_corpora: list[Path],
    corpus: str,
    split: SplitSettings,
    trainings: dict[str, Training],
    curves: dict[str, list[str]],
    seed: int,
) -> Findings:
    """`trainings` is by the tokenizers' names. `models` and `losses` have each tokenizer's seeds in turn."""
    texts = read_text(text)
    languages = list(texts)
    assessed = dict(zip(trainings, map(read_assessed, figures), strict=True))
    origins = origins_of(trainings, languages, training_corpora)
    entries = {name: ComparedTokenizer(**dict(assessed[name].figures), **dict(origins[name])) for name in trainings}
    comparisons = compare_assessed(assessed, seed)
    if seeds := len(models) // len(entries):
        bits = {}
        for number, (name, entry) in enumerate(entries.items()):
            own = slice(number * seeds, (number + 1) * seeds)
            by_seed = [_read_losses(path, languages) for path in losses[own]]
            entry.transformer = _transformer(models[own], by_seed)
            bits[name] = np.array([each.bits for each in by_seed])
        comparisons.transformer = compare_costs(bits, by_seed[0].sizes, languages, not_given_back(assessed), seed)
        for name, entry in entries.items():
            entry.bits_per_byte = comparisons.transformer.per_byte[name].overall
    return Findings(
        corpus=corpus,
        split=split,
        languages=languages,
        test_topics=len({topic for joined in texts.values() for topic in joined.topics}),
        test_bytes={lang: topic_bytes(joined).sum() for lang, joined in texts.items()},
        tokenizers=entries,
        comparisons=comparisons,
        curves=curves,
        heldout_overlap=read_json(overlap),
    )
