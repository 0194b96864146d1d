"""What each tokenizer costs the trained languages on the test topics, by the cost that `balanced` was chosen on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mergelab.metrics.encoding import count_encoding
from mergelab.metrics.intervals import Estimate, TopicBootstrap, ratio_estimate, ratio_estimates
from mergelab.studies.fairness.findings import Balance, TokenCosts
from mergelab.studies.fairness.measuring import by_common_topic
from mergelab.studies.fairness.names import PLAIN
from mergelab.studies.fairness.texts import Counted, read_text
from mergelab.trainers.methods import train
from mergelab.trainers.options import TrainingOptions, TrainingText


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
        counts[lang] = count_encoding(alone, texts[lang])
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
