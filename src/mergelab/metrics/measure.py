"""Measuring a tokenizer on a text in several languages. catalogue.py declares the metrics."""

from collections.abc import Mapping

import numpy as np

from mergelab.corpus.store.joined import JoinedText
from mergelab.errors import InputError, suggestion
from mergelab.languages import spelled_as
from mergelab.metrics.catalogue import Fidelity, Intervals, Measures, can_be_ranked, fertility_summary, gini
from mergelab.metrics.counts import EncodingCounts, by_topic
from mergelab.metrics.encoding import count_encoding
from mergelab.metrics.intervals import LEVEL, RESAMPLES, TopicBootstrap, each_ratio, mean_ratio, too_few_topics
from mergelab.tokenizer.tokenizer import Tokenizer


def _fidelity(counts: Mapping[str, EncodingCounts]) -> Fidelity:
    lost = max(counted.damage.lost for counted in counts.values())
    return Fidelity(
        faithful=not any(counted.damage.changed for counted in counts.values()),
        marked=lost > 0,
        worst_lost_share=lost,
        ranked=can_be_ranked(lost),
        **Fidelity.computed_by_language(counts),
    )


def is_parallel(one: EncodingCounts, other: EncodingCounts) -> bool:
    """Translations have the same number of lines in each topic. A single line is no evidence of that."""
    if one.lines < 2:
        return False
    if len(one.topics) == len(other.topics) == 1:  # files named one by one are topics of different names
        return one.lines == other.lines
    lines = [dict(zip(counted.topics, counted.topic_lines.tolist(), strict=True)) for counted in (one, other)]
    return lines[0] == lines[1]


def _relative_tokens(counts: Mapping[str, EncodingCounts], reference: str) -> dict[str, float]:
    """For the languages whose text is parallel to that of the reference, if there are any."""
    base = counts[reference]
    parallel = [lang for lang, counted in counts.items() if is_parallel(base, counted)]
    if len(parallel) < 2 or not base.tokens:
        return {}
    return {lang: counts[lang].tokens / base.tokens for lang in parallel}


def fertility_intervals(
    languages: list[str], tokens: np.ndarray, units: np.ndarray, seed: int, resamples: int = RESAMPLES
) -> Intervals:
    """`tokens` and `units` have a row for each topic and a column for each language."""
    bootstrap = TopicBootstrap(tokens, units, seed, resamples)
    by_language = np.maximum(bootstrap.bounds(each_ratio), 0).T.tolist()
    (mean,) = np.maximum(bootstrap.bounds(mean_ratio), 0).T.tolist()
    return Intervals(
        level=LEVEL,
        seed=seed,
        resamples=resamples,
        topics=len(units),
        fertility=dict(zip(languages, by_language, strict=True)),
        spread=bootstrap.spread(),
        mean=mean,
        worst=bootstrap.worst(),
    )


def _why_no_intervals(counts: Mapping[str, EncodingCounts]) -> str | None:
    for lang, counted in counts.items():
        if reason := too_few_topics(counted.topic_units):
            return f"{reason} in the language '{lang}'"
    return None


def reference_language(languages: list[str], wanted: str | None) -> str:
    """By default English, or else the first. Codes match in any case."""
    if (code := spelled_as(wanted or "en", languages)) in languages:
        return code
    if wanted:
        raise InputError(f"there is no text in the reference language '{wanted}'. {suggestion(wanted, languages)}")
    return languages[0]


def summarise(counts: Mapping[str, EncodingCounts], reference: str | None = None, seed: int = 0) -> Measures:
    """The metrics that follow from each language's counts."""
    languages = list(counts)
    for lang in languages:
        if not counts[lang].units:
            raise InputError(f"the text in the language '{lang}' is all whitespace. Add text, or leave it out.")
    metrics = Measures.computed_by_language(counts)
    metrics.update(fertility_summary(metrics["fertility"]))
    reference = reference_language(languages, reference)
    relative = _relative_tokens(counts, reference)
    intervals = None
    if not (reason := _why_no_intervals(counts)):
        intervals = fertility_intervals(
            languages, by_topic(counts, "topic_tokens"), by_topic(counts, "topic_units"), seed
        )
        intervals.topics = len({topic for counted in counts.values() for topic in counted.topics})
    return Measures(
        **metrics,
        gini=gini(metrics["fertility"].values()),
        reference=reference if relative else None,
        relative_tokens={lang: relative.get(lang) for lang in languages} if relative else None,
        gini_tokens=gini(relative.values()) if len(relative) == len(languages) else None,
        fidelity=_fidelity(counts),
        intervals=intervals,
        no_intervals_because=reason,
    )


def count_languages(
    tokenizer: Tokenizer, texts: Mapping[str, JoinedText], threads: int = 1, joined: bool = False
) -> dict[str, EncodingCounts]:
    return {lang: count_encoding(tokenizer, text, threads, joined) for lang, text in texts.items()}


def measure(
    tokenizer: Tokenizer, texts: Mapping[str, JoinedText], reference: str | None = None, seed: int = 0
) -> Measures:
    """`reference` is the language that parallel text is set against, and `seed` that of the intervals."""
    return summarise(count_languages(tokenizer, texts), reference, seed)
