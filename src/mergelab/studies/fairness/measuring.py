"""One tokenizer's entry in the fairness study's findings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mergelab.files import atomic
from mergelab.metrics.catalogue import Measures
from mergelab.metrics.counts import EncodingCounts, topic_table
from mergelab.metrics.measure import count_languages, summarise
from mergelab.studies.fairness.examples import choose_example
from mergelab.studies.fairness.findings import Entry, Gap, Training
from mergelab.studies.fairness.sweep import summary_on, truncated_curve
from mergelab.studies.fairness.texts import Counted, common_names, read_text
from mergelab.tokenizer.loading import load_tokenizer


def by_common_topic(counts: Mapping[str, EncodingCounts], name: str) -> np.ndarray:
    """A count such as `topic_tokens` with a column for each language, and a row for a topic and its translations."""
    topics = dict(zip(counts, common_names([counted.topics for counted in counts.values()]), strict=True))
    return topic_table(topics, {lang: getattr(counted, name) for lang, counted in counts.items()})


def _save_topic_counts(counts: Mapping[str, EncodingCounts], path: Path) -> None:
    tables = {name: by_common_topic(counts, f"topic_{name}") for name in ("tokens", "lines")} if counts else {}
    with atomic(path) as partial:
        np.savez(partial, allow_pickle=False, **tables)


def _gap(heldout: Measures, target: Measures) -> Gap:
    shared = [lang for lang in heldout.fertility if lang in target.fertility]
    gaps = {lang: heldout.fertility[lang] - target.fertility[lang] for lang in shared}
    mean = sum(gaps.values()) / len(gaps) if gaps else None
    return Gap(fertility=gaps, mean=mean, spread=heldout.spread - target.spread)


def measure_entry(
    tokenizer: Path,
    blocks: list[str],
    texts: list[Path],
    training: Path | None,
    counted: Path | None,
    validation: Path | None,
    topic_counts: Path,
    cost_languages: list[str],
    labels: dict[str, Any],
    reference: str | None,
    seed: int,
) -> Entry:
    """Measure each block's text, and save the first one's tokens and lines by topic for `cost_languages`.

    Only the study's own tokenizers have a `training`, and word counts of the first block and the `validation` topics.
    """
    loaded = load_tokenizer(tokenizer)
    measured = {}
    for block, text in zip(blocks, map(read_text, texts), strict=True):
        counts = count_languages(loaded, text)
        measured[block] = summarise(counts, reference if reference in text else next(iter(text)), seed)
        if block == blocks[0]:
            example = {lang: loaded.pieces(sentence) for lang, sentence in choose_example(text).sentences.items()}
            _save_topic_counts({lang: counts[lang] for lang in cost_languages}, topic_counts)
    return Entry(
        **dict(Training.read(training) if training else Training(vocab=loaded.vocab_size)),
        **labels,
        **measured,
        ranked=all(measures.fidelity.ranked for measures in measured.values()),
        example=example,
        gap=_gap(*measured.values()) if len(blocks) == 2 else None,
        curve=truncated_curve(loaded, Counted.load(counted), blocks[0]) if counted else None,
        validation=summary_on(loaded, Counted.load(validation)) if validation else None,
    )
