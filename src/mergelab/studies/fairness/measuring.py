"""Measuring each of the fairness study's tokenizers, and gathering the findings.

Tokens are counted document by document. Only a fertility tokenizer's own measures are of the joined text.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mergelab.corpus.store import Corpus
from mergelab.files import atomic, read_json
from mergelab.metrics.catalogue import Measures, fertility_summary
from mergelab.metrics.counts import EncodingCounts
from mergelab.metrics.intervals import ratio_estimate, ratio_estimates, worst_difference
from mergelab.metrics.measure import count_languages, summarise
from mergelab.studies.fairness.counts import Counted, summary_on, truncated_curve
from mergelab.studies.fairness.findings import (
    Balance,
    Curve,
    Entry,
    FertilitySummary,
    Findings,
    Gap,
    TokenCosts,
    Training,
)
from mergelab.studies.fairness.names import BALANCED, PLAIN
from mergelab.studies.shared.costs import MOST_REPEATED, Denominators, language_costs, repeated_share
from mergelab.studies.shared.examples import choose_example, readiness_of, split_example
from mergelab.studies.shared.findings import MadeByRecipe
from mergelab.studies.shared.joining_jobs import TextIndex, read_text
from mergelab.studies.shared.training_jobs import training_text
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.special_tokens import BYTE_TOKENS
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.record import CostChoice
from mergelab.trainers.balancing.search import train_balanced
from mergelab.trainers.balancing.validation import unseen_validation
from mergelab.trainers.options import TrainingOptions

SMALLER_BY = (4, 2)  # the other sizes in the curves of the recipes are the vocabulary's over these


def _gap(heldout: Measures, target: Measures) -> Gap:
    shared = [lang for lang in heldout.fertility if lang in target.fertility]
    gaps = {lang: heldout.fertility[lang] - target.fertility[lang] for lang in shared}
    mean = sum(gaps.values()) / len(gaps) if gaps else None
    return Gap(fertility=gaps, mean=mean, spread=heldout.spread - target.spread)


def _fertility(counts: Mapping[str, EncodingCounts]) -> dict[str, float]:
    return {lang: counted.tokens / counted.units for lang, counted in counts.items()}


def _training(tokenizer: Tokenizer, fit: Path | None, recipe: Path | None) -> Training:
    if fit:
        return Training.read(fit)
    if not recipe:
        return Training(vocab=tokenizer.vocab_size)
    made = MadeByRecipe.read(recipe)
    weights = list(made.balancing.chosen.weights.values()) if made.balancing else [1.0] * len(made.languages)
    return Training(vocab=made.vocab, trained_languages=made.languages, weights=weights)


def measure_entry(
    tokenizer: Path,
    blocks: list[str],
    texts: list[Path],
    denominators: Path | None,
    topic_tokens: Path,
    labels: dict[str, Any],
    reference: str | None,
    seed: int,
    threads: int,
    fit: Path | None = None,
    counted: Path | None = None,
    counted_validation: Path | None = None,
    recipe: Path | None = None,
    validation: Path | None = None,
) -> Entry:
    """Measure each block's text, and save the tokens by topic that costs are made from.

    A fertility tokenizer has a `fit`, and the word counts of the first block and of the validation topics. `balanced`
    and `plain_bpe` have a `recipe`, and the `validation` text. A baseline has neither.
    """
    loaded = load_tokenizer(tokenizer)
    measured, by_part, summary = {}, {}, None
    for block, text in zip(blocks, map(read_text, texts), strict=True):
        counts = count_languages(loaded, text, threads, joined=bool(fit))
        measured[block] = summarise(counts, reference if reference in text else next(iter(text)), seed)
        if denominators and block == blocks[0]:
            by_part["test"] = count_languages(loaded, text, threads, joined=False) if fit else counts
    if validation:
        by_part["validation"] = count_languages(loaded, read_text(validation), threads, joined=False)
        summary = FertilitySummary(**fertility_summary(_fertility(by_part["validation"])))
    tables = {part: Denominators.read(denominators).tokens(part, by_part[part]) for part in by_part if denominators}
    with atomic(topic_tokens) as partial:
        np.savez(partial, allow_pickle=False, **tables)
    return Entry(
        **dict(_training(loaded, fit, recipe)),
        **labels,
        **measured,
        ranked=all(measures.fidelity.ranked for measures in measured.values()),
        example=split_example(choose_example(read_text(texts[0])), loaded),
        gap=_gap(*measured.values()) if len(blocks) == 2 else None,
        curve=truncated_curve(loaded, Counted.load(counted), blocks[0]) if counted else None,
        validation=summary_on(loaded, Counted.load(counted_validation)) if counted_validation else summary,
    )


def _has_characters(tokenizer: Tokenizer) -> bool:
    """Only an alphabet of characters needs byte tokens to fall back on."""
    return set(BYTE_TOKENS) <= set(tokenizer.tokens)


def _least_size(tokenizer: Tokenizer) -> int:
    characters = sum(len(token) == 1 for token in tokenizer.tokens) if _has_characters(tokenizer) else 0
    return len(BYTE_TOKENS) + characters + len(tokenizer.special_tokens.texts)


def refit_curves(
    counts: Path,
    corpus: Path,
    split: Path,
    heldout: Path,
    line_hashes: list[Path],
    tokenizers: list[Path],
    text: Path,
    block: str,
    method: str,
    cost: CostChoice,
    options: TrainingOptions,
    threads: int,
) -> dict[str, Curve]:
    """Fertility by size, from a search at each size. Cutting one fit short would leave the languages unbalanced."""
    languages, training = training_text(counts, Corpus(corpus, split), method)
    validation = unseen_validation(Corpus(corpus, split), languages, heldout, line_hashes)
    largest = list(map(load_tokenizer, tokenizers))
    fits = [
        train_balanced(method, training, validation, replace(options, vocab_size=size, threads=threads), cost)[:2]
        for size in (len(largest[0]) // divisor for divisor in SMALLER_BY)
        if size > max(map(_least_size, largest))
    ]
    curves, texts = {}, read_text(text)
    for name, by_size in zip((BALANCED, PLAIN), zip(*fits, largest, strict=True), strict=True):
        points = [_fertility(count_languages(each, texts, threads, joined=False)) for each in by_size]
        fertility = {lang: [round(point[lang], 4) for point in points] for lang in texts}
        curves[name] = Curve(on=block, vocab=list(map(len, by_size)), fertility=fertility, refitted=True)
    return curves


def _balance(recipe: Path, tokenizer: Path, limit_alphabet: int | None) -> Balance:
    loaded = load_tokenizer(tokenizer)
    return Balance(
        **dict(MadeByRecipe.read(recipe).balancing or {}),
        pattern=loaded.pre_tokenizer.pattern if loaded.pre_tokenizer else None,
        alphabet="characters" if _has_characters(loaded) else "bytes",
        limit_alphabet=limit_alphabet,
        readiness=readiness_of(loaded, tokenizer),
        tied_with_plain=True,
    )


def _token_costs(
    languages: list[str], tokens: np.ndarray, plain: np.ndarray, denominators: np.ndarray, seed: int
) -> TokenCosts:
    return TokenCosts(
        **dict(language_costs(languages, tokens, denominators, seed)),
        against_plain=dict(zip(languages, ratio_estimates(tokens - plain, plain, seed), strict=True)),
        total_against_plain=ratio_estimate((tokens - plain).sum(axis=1), plain.sum(axis=1), seed),
        worst_against_plain=worst_difference(tokens, plain, denominators, seed),
    )


def _add_costs(
    study: Findings, denominators: Denominators, topic_tokens: list[Path], texts: Mapping[str, Path], seed: int
) -> None:
    """There are none where parallel text has no translated test topic."""
    assert study.balance and study.heldout_overlap
    tokens = {name: dict(np.load(file)) for name, file in zip(study.tokenizers, topic_tokens, strict=True)}
    repeated = {
        part: repeated_share(study.heldout_overlap, part, read_text(texts[part])) for part in denominators.tables
    }
    if "validation" in repeated and repeated["validation"] <= MOST_REPEATED:
        plain, balanced = (tokens[name]["validation"] for name in (PLAIN, BALANCED))
        loss = worst_difference(plain, balanced, denominators.table("validation"), seed)
        study.balance.tied_with_plain = not loss.shown_above_zero
    if repeated["test"] > MOST_REPEATED:
        study.balance.no_difference_because = f"the training text repeats {repeated['test']:.0%} of the test text"
    if not (table := denominators.table("test")).any():
        return
    for name, entry in study.entries.items():
        costs = _token_costs(denominators.languages["test"], tokens[name]["test"], tokens[PLAIN]["test"], table, seed)
        for difference in (costs.total_against_plain, costs.worst_against_plain, *costs.against_plain.values()):
            if difference and study.balance.no_difference_because:
                difference.lower = difference.upper = None
        entry.token_costs = costs


def gather_findings(
    outline: dict[str, Any],
    entries: list[Path],
    topic_tokens: list[Path],
    text_names: list[str],
    texts: list[Path],
    example_text: Path,
    sweep: Path | None,
    overlap: Path | None,
    denominators: Path | None,
    seed: int,
    limit_alphabet: int | None,
    recipe: Path | None = None,
    balanced: Path | None = None,
    curves: Path | None = None,
) -> Findings:
    """`entries` and `topic_tokens` go with the outline's tokenizers."""
    by_name = dict(zip(outline["tokenizers"], map(Entry.read, entries), strict=True))
    for name, curve in read_json(curves).items() if curves else []:
        by_name[name].curve = Curve.model_validate(curve)
    indexes = dict(zip(text_names, texts, strict=True))
    topics = {name: TextIndex.read(index).topics for name, index in indexes.items()}
    spreads = {name: entry.blocks[outline["blocks"][0]].spread for name, entry in by_name.items() if entry.ranked}
    study = Findings(
        **outline,
        recommended=BALANCED if balanced else None,
        ranking=sorted(spreads, key=spreads.__getitem__),
        heldout_topics_train=topics["train"],
        heldout_topics_validation=topics.get("validation", []),
        heldout_topics_test=topics.get("test", []),
        heldout_overlap=read_json(overlap) if overlap else None,
        sweep=read_json(sweep) if sweep else [],
        balance=_balance(recipe, balanced, limit_alphabet) if recipe and balanced else None,
        example=choose_example(read_text(example_text)),
        **by_name,
    )
    if denominators:
        _add_costs(study, Denominators.read(denominators), topic_tokens, indexes, seed)
    return study
