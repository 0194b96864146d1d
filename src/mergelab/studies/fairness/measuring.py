"""Measuring each of the fairness study's tokenizers, and gathering the findings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mergelab.files import atomic, read_json
from mergelab.metrics.catalogue import Measures
from mergelab.metrics.counts import EncodingCounts, topic_table
from mergelab.metrics.encoding import count_encoding
from mergelab.metrics.intervals import Estimate, TopicBootstrap, ratio_estimate, ratio_estimates
from mergelab.metrics.measure import count_languages, summarise
from mergelab.studies.fairness.counts import Counted, summary_on, truncated_curve
from mergelab.studies.fairness.examples import choose_example
from mergelab.studies.fairness.findings import Balance, Curve, Entry, Findings, Gap, TokenCosts, Training
from mergelab.studies.fairness.names import BALANCED, PLAIN
from mergelab.studies.shared.joining_jobs import TextIndex, common_names, read_text
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.trainers.methods import train
from mergelab.trainers.options import TrainingOptions, TrainingText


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
        counts = count_languages(loaded, text, joined=True)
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


def costs_of(
    languages: list[str], tokens: np.ndarray, plain: np.ndarray, denominators: np.ndarray, seed: int
) -> TokenCosts:
    """The arrays have a row for each topic and a column for each language. `plain` has plain BPE's tokens."""
    costs = dict(zip(languages, ratio_estimates(tokens, denominators, seed), strict=True))
    worst_language = max(costs, key=lambda lang: costs[lang].mean)
    worst = Estimate(mean=costs[worst_language].mean)
    if all(cost.lower is not None for cost in costs.values()):
        worst.lower, worst.upper = TopicBootstrap(tokens, denominators, seed).worst()
    return TokenCosts(
        by_language=costs,
        worst_language=worst_language,
        worst=worst,
        mean=sum(cost.mean for cost in costs.values()) / len(costs),
        against_plain=dict(zip(languages, ratio_estimates(tokens - plain, plain, seed), strict=True)),
        total_against_plain=ratio_estimate((tokens - plain).sum(axis=1), plain.sum(axis=1), seed),
    )


def _tokens_alone(test: Path, training: Path, languages: list[str], options: TrainingOptions) -> np.ndarray:
    """By topic and language: the test text's tokens under a tokenizer of the language's own."""
    texts, counted = read_text(test), Counted.load(training)
    counts = {}
    for lang in languages:
        alone = train("bpe", TrainingText([counted.counts[counted.languages.index(lang)]]), options)
        counts[lang] = count_encoding(alone, texts[lang], joined=True)
    return by_common_topic(counts, "topic_tokens")


def compare_costs(
    names: list[str],
    topic_counts: list[Path],
    languages: list[str],
    balance: Path,
    test: Path,
    training: Path,
    options: TrainingOptions,
    seed: int,
) -> dict[str, TokenCosts]:
    """Each named tokenizer's costs. There are none where parallel text has no translated test topic."""
    chosen = Balance.read(balance)
    if chosen.cost == "overhead":
        alone = replace(options, alphabet=chosen.alphabet, limit_alphabet=chosen.limit_alphabet)
        denominators = _tokens_alone(test, training, languages, alone)
        is_compared = np.ones(len(denominators), bool)
    else:
        denominators = np.load(topic_counts[0])["lines"]
        is_compared = np.ptp(denominators, axis=1) == 0  # only a translated topic says the same in every language
    if not denominators[is_compared].any():
        return {}
    tokens = {name: np.load(file)["tokens"][is_compared] for name, file in zip(names, topic_counts, strict=True)}
    return {name: costs_of(languages, tokens[name], tokens[PLAIN], denominators[is_compared], seed) for name in names}


def gather_findings(
    outline: dict[str, Any],
    entries: list[Path],
    text_names: list[str],
    texts: list[Path],
    example_text: Path,
    sweep: Path | None,
    overlap: Path | None,
    balance: Path | None,
    curve: Path | None,
    costs: Path | None,
) -> Findings:
    """`entries` go with the outline's tokenizers."""
    by_name = dict(zip(outline["tokenizers"], map(Entry.read, entries), strict=True))
    for name, token_costs in read_json(costs).items() if costs else []:
        by_name[name].token_costs = TokenCosts.model_validate(token_costs)
    if curve:
        by_name[BALANCED].curve = Curve.read(curve)
    topics = {name: TextIndex.read(index).topics for name, index in zip(text_names, texts, strict=True)}
    spreads = {name: entry.blocks[outline["blocks"][0]].spread for name, entry in by_name.items() if entry.ranked}
    return Findings(
        **outline,
        recommended=BALANCED if balance else None,
        ranking=sorted(spreads, key=spreads.__getitem__),
        heldout_topics_train=topics["train"],
        heldout_topics_validation=topics.get("validation", []),
        heldout_topics_test=topics.get("test", []),
        heldout_overlap=read_json(overlap) if overlap else None,
        sweep=read_json(sweep) if sweep else [],
        balance=Balance.read(balance) if balance else None,
        example=choose_example(read_text(example_text)),
        **by_name,
    )
