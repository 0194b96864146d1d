"""The jobs that measure one tokenizer, and the one that finds what held-out text each has seen in training."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mergelab.corpus.store import Corpus
from mergelab.corpus.store.overlap import compare_lines
from mergelab.files import atomic, write_json
from mergelab.metrics.assessing import (
    Assessed,
    Assessment,
    BigramResult,
    assess_counts,
)
from mergelab.metrics.bigram.counting import count_pairs
from mergelab.metrics.bigram.model import BigramModel, fit_bigram
from mergelab.metrics.bigram.runs import merged_runs, write_run
from mergelab.metrics.bigram.scoring import topic_bits
from mergelab.metrics.measure import count_languages
from mergelab.records import HeldoutOverlap, Record
from mergelab.studies.compare.settings import TrainedOn
from mergelab.studies.shared.costs import Denominators
from mergelab.studies.shared.examples import choose_example, readiness_of, split_example
from mergelab.studies.shared.findings import Readiness
from mergelab.studies.shared.joining_jobs import read_text
from mergelab.tokenizer.loading import load_tokenizer


def count_bigrams(
    tokenizer: Path, shard: Path, split: Path, share: tuple[int, int], languages: list[str] | None, pairs: Path
) -> None:
    training = Corpus(shard, split, "train", languages, share).streams()
    write_run(count_pairs(load_tokenizer(tokenizer), training), pairs)


class Sample(Record):
    """What a reader is shown of a tokenizer."""

    example: dict[str, list[str]]
    readiness: Readiness


def measure_tokenizer(
    tokenizer: Path,
    pieces: list[Path],
    parts: list[str],
    texts: list[Path],
    denominators: Path | None,
    reference: str | None,
    seed: int,
    result: Path,
    threads: int,
) -> Sample:
    """Fit the bigram model to the `pieces`' counts, and save each part's measures beside `result`.

    `texts` go with `parts`, and the test text is the first.
    """
    loaded = load_tokenizer(tokenizer)
    with TemporaryDirectory(prefix="mergelab-") as folder:
        fit_bigram(merged_runs(pieces), loaded.table.kinds, Path(folder, "bigram.npz"))
        model = BigramModel.load(Path(folder, "bigram.npz"))
        for part, text in zip(parts, map(read_text, texts), strict=True):
            bits = {lang: topic_bits(model, loaded, joined, threads) for lang, joined in text.items()}
            counts = count_languages(loaded, text, threads, joined=False)
            scored = BigramResult(bits, model.tables.token_counts)
            tables = assess_counts(loaded, text, counts, scored, reference if part == "test" else None, seed)._asdict()
            write_json(result.with_name(f"{part}.json"), tables.pop("figures"))
            if denominators:
                tables["cost_tokens"] = Denominators.read(denominators).tokens(part, counts)
            with atomic(result.with_name(f"{part}.npz")) as partial:
                np.savez_compressed(partial, allow_pickle=False, **tables)
    example = split_example(choose_example(read_text(texts[0])), loaded)
    return Sample(example=example, readiness=readiness_of(loaded, tokenizer))


def read_measured(sample: Path, part: str) -> tuple[Assessed, np.ndarray | None]:
    """A tokenizer's measures on one part, and the tokens that its languages' costs are made from."""
    with np.load(sample.with_name(f"{part}.npz")) as saved:
        tables = dict(saved)
    cost_tokens = tables.pop("cost_tokens", None)
    return Assessed(Assessment.read(sample.with_name(f"{part}.json")), **tables), cost_tokens


def find_overlaps(
    measured: list[Path], hashes: list[Path], trained_on: dict[str, list[TrainedOn]]
) -> dict[str, HeldoutOverlap]:
    """For each tokenizer, how much of the `measured` corpus's held-out text its own training text repeats."""
    by_texts: dict[str, HeldoutOverlap] = {}
    for texts in trained_on.values():
        if str(texts) not in by_texts:
            training = [(index, languages) for first, stop, languages in texts for index in hashes[first:stop]]
            by_texts[str(texts)] = compare_lines(measured, training)
    return {name: by_texts[str(texts)] for name, texts in trained_on.items()}
