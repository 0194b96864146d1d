"""Setting the measured tokenizers, and their transformers, against each other."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from mergelab.corpus.arrays import to_numpy
from mergelab.files import read_json
from mergelab.lm.trained import TrainedModel
from mergelab.metrics.assessing import compare_assessed, not_given_back
from mergelab.metrics.comparing import compare_costs
from mergelab.metrics.counts import topic_table
from mergelab.settings import SplitSettings
from mergelab.studies.compare.findings import ComparedTokenizer, Findings, Transformer
from mergelab.studies.compare.measuring import read_assessed
from mergelab.studies.compare.texts import MeasuredText
from mergelab.studies.shared.origins import Training, origins_of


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
    measured = MeasuredText.read(text)
    languages = list(measured.bytes)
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
        test_topics=measured.topics,
        test_bytes=measured.bytes,
        tokenizers=entries,
        comparisons=comparisons,
        curves=curves,
        heldout_overlap=read_json(overlap),
    )
