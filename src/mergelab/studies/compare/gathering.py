"""Setting the measured tokenizers, and their transformers, against each other."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from mergelab.corpus.arrays import to_numpy
from mergelab.errors import InputError, listing
from mergelab.files import read_json
from mergelab.languages import spelled_as
from mergelab.lm.trained import TrainedModel
from mergelab.metrics.assessing import Comparisons, compare_assessed, not_given_back
from mergelab.metrics.bigram.scoring import topic_bytes
from mergelab.metrics.comparing import Comparison
from mergelab.metrics.counts import topic_table
from mergelab.records import HeldoutOverlap
from mergelab.settings import SplitSettings
from mergelab.studies.compare.choosing import MeasuredPart, choose
from mergelab.studies.compare.findings import ComparedTokenizer, Findings, Transformer
from mergelab.studies.compare.measuring import Sample, read_measured
from mergelab.studies.compare.settings import Contestant
from mergelab.studies.shared.costs import Denominators, language_costs, repeated_share
from mergelab.studies.shared.examples import choose_example
from mergelab.studies.shared.joining_jobs import read_text
from mergelab.studies.shared.origins import Training, origins_of
from mergelab.studies.shared.recipes import Criterion

Weights = Mapping[str, float] | str | None  # as the config has them


def _bits(losses: Path, languages: Sequence[str]) -> np.ndarray:
    """One model's, by topic and language."""
    with pq.ParquetFile(losses) as file:
        table = file.read()
    codes, names = (np.array(table[column].to_pylist(), object) for column in ("lang", "topic"))
    rows = {lang: np.flatnonzero(codes == lang) for lang in languages}
    topics = {lang: names[rows[lang]].tolist() for lang in languages}
    return topic_table(topics, {lang: to_numpy(table["nats"])[rows[lang]] for lang in languages}) / math.log(2)


def _by_tokenizer(files: Sequence[Path], names: Sequence[str]) -> dict[str, Sequence[Path]]:
    """`files` has each tokenizer's seeds in turn, or nothing."""
    seeds = len(files) // len(names)
    return {name: files[number * seeds : (number + 1) * seeds] for number, name in enumerate(names) if seeds}


def _transformer(records: Sequence[Path], bits_per_byte: np.ndarray) -> Transformer:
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
        bits_per_byte_by_seed=bits_per_byte.tolist(),
        training_losses=[model.training_losses for model in models],
        validation_losses=[model.validation_losses for model in models],
    )


def _weights_of(weights: Weights, languages: Sequence[str]) -> dict[str, float] | None:
    listed = (
        {spelled_as(code, languages): weight for code, weight in weights.items()}
        if isinstance(weights, Mapping)
        else {}
    )
    return {lang: listed.get(lang, 1) for lang in languages} if weights else None


def _check_weights(weights: Weights, languages: Sequence[str]) -> None:
    codes = weights if isinstance(weights, Mapping) else {}
    if unknown := [code for code in codes if spelled_as(code, languages) not in languages]:
        raise InputError(
            f"compare.weights has {listing(unknown)}, but the test text is in {listing(languages, 30)}. "
            "Correct the code, or leave it out."
        )


def _show_nothing(comparison: Comparison, because: str) -> None:
    comparison.winner, comparison.loser, comparison.no_intervals_because = None, None, because
    for difference in comparison.differences:
        for estimate in (difference.overall, *difference.by_language.values()):
            estimate.lower = estimate.upper = None


def _comparisons(test: MeasuredPart) -> Comparisons:
    names = list(test.assessed)
    comparisons = compare_assessed(test.assessed, test.seed, test.weights)
    if test.transformer_bits:
        comparisons.transformer = test.compare("transformer", names, not_given_back(test.assessed))
    for _, comparison in comparisons:
        if comparison and (leak := test.leak(names)):
            _show_nothing(comparison, leak)
    return comparisons


def gather_comparison(
    test_text: Path,
    validation_text: Path | None,
    overlap: Path,
    own_overlaps: Path | None,
    denominators: Path | None,
    bounds: Path | None,
    samples: list[Path],
    models: list[Path],
    test_losses: list[Path],
    validation_losses: list[Path],
    training_corpora: list[Path],
    corpus: str,
    split: SplitSettings,
    trainings: dict[str, Training],
    contestants: dict[str, Contestant],
    choose_by: Criterion,
    weights: Weights,
    curves: dict[str, list[str]],
    seed: int,
) -> Findings:
    """`trainings` is by the tokenizers' names, and `samples` go with it. `validation_losses` are the contestants'."""
    sample_of = dict(zip(trainings, samples, strict=True))
    costs = Denominators.read(denominators) if denominators else None
    split_overlap = TypeAdapter(HeldoutOverlap).validate_python(read_json(overlap))
    overlaps = TypeAdapter(dict[str, HeldoutOverlap]).validate_python(read_json(own_overlaps) if own_overlaps else {})

    def measured_part(part: str, index: Path, names: list[str], losses: list[Path]) -> MeasuredPart:
        texts = read_text(index)
        measured = {name: read_measured(sample_of[name], part) for name in names}
        return MeasuredPart(
            name=part,
            assessed={name: assessed for name, (assessed, _) in measured.items()},
            transformer_bits={
                name: np.array([_bits(file, list(texts)) for file in files])
                for name, files in _by_tokenizer(losses, names).items()
            },
            cost_tokens={name: tokens for name, (_, tokens) in measured.items() if tokens is not None},
            denominators=costs.table(part) if costs else None,
            repeated={name: repeated_share(own, part, texts) for name, own in overlaps.items()},
            repeated_by_split=repeated_share(split_overlap, part, texts),
            weights=_weights_of(weights, list(texts)),
            seed=seed,
        )

    texts = read_text(test_text)
    languages = list(texts)
    _check_weights(weights, languages)
    test = measured_part("test", test_text, list(trainings), test_losses)
    comparisons = _comparisons(test)
    origins, records = origins_of(trainings, languages, training_corpora), _by_tokenizer(models, list(trainings))
    entries = {}
    for name, assessed in test.assessed.items():
        entry = entries[name] = ComparedTokenizer(
            **dict(assessed.figures),
            **dict(origins[name]),
            **dict(Sample.read(sample_of[name])),
            file=contestants[name].file if name in contestants else None,
            heldout_overlap=overlaps.get(name),
            repeated_share=test.repeated.get(name),
        )
        if costs and costs.table("test").any():
            entry.token_costs = language_costs(
                costs.languages["test"], test.cost_tokens[name], costs.table("test"), seed
            )
        if comparisons.transformer:
            entry.bits_per_byte = comparisons.transformer.per_byte[name].overall
            by_seed = test.transformer_bits[name].sum(axis=(1, 2)) / assessed.sizes.sum()
            entry.transformer = _transformer(records[name], by_seed)

    choice, judged = None, test
    no_choice_because = (
        "the split has no validation topics to choose on" if contestants else "the config makes none of them"
    )
    if validation_text:
        judged = measured_part("validation", validation_text, list(contestants), validation_losses)
        choice = choose(contestants, choose_by, costs and costs.used, judged, test)
        no_choice_because = "none of those that the config makes gives the text back"
    return Findings(
        corpus=corpus,
        split=split,
        languages=languages,
        test_topics=len({topic for text in texts.values() for topic in text.topics}),
        test_bytes={lang: topic_bytes(text).sum() for lang, text in texts.items()},
        tokenizers=entries,
        comparisons=comparisons,
        curves=curves,
        heldout_overlap=split_overlap,
        weights=test.weights and dict(test.weights),
        example=choose_example(texts),
        undertrained=judged.is_undertrained,
        choice=choice,
        no_choice_because=None if choice else no_choice_because,
        bounds=read_json(bounds) if bounds else [],
    )
