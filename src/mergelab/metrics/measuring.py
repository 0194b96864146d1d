"""A tokenizer's block of figures on a text in several languages. docs/evaluation.md defines each."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mergelab.corpus.joined import JoinedText
from mergelab.errors import InputError, suggestion
from mergelab.metrics.fidelity import MOST_LOST_TO_RANK
from mergelab.metrics.statistics import bootstrap_intervals, fertility_summary, gini, renyi_efficiency
from mergelab.metrics.tally import Tally, tally
from mergelab.tokenizer.encoders import BYTE, UNKNOWN, Tokenizer


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


def _by_figure(figures: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Turn figures by language into languages by figure."""
    return {name: {lang: row[name] for lang, row in figures.items()} for name in next(iter(figures.values()))}


def _costs(tokenizer: Tokenizer, counted: Tally) -> dict[str, Any]:
    tokens = int(counted.topic_tokens.sum())
    return {
        "tokens": tokens,
        "units": int(counted.topic_units.sum()),
        "bytes_per_token": _share(counted.size, tokens),
        "characters_per_token": _share(counted.characters, tokens),
        "vocabulary_use": _share(int(np.count_nonzero(counted.counts)), tokenizer.vocab_size),
        "renyi_efficiency": renyi_efficiency(counted.counts, tokenizer.vocab_size),
        "byte_fallback_share": _share(counted.counts[tokenizer.ids_of_kind[BYTE]].sum(), tokens),
        "inside_grapheme_share": _share(counted.inside_clusters, tokens - 1),
    }


def _fidelity(tokenizer: Tokenizer, tallies: Mapping[str, Tally]) -> dict[str, Any]:
    figures = _by_figure(
        {
            lang: {
                "changed_share": counted.damage.changed,
                "lost_share": counted.damage.lost,
                "exact_line_share": _share(counted.exact_lines, counted.topic_lines.sum()),
                "unknown_share": _share(
                    counted.counts[tokenizer.ids_of_kind[UNKNOWN]].sum(), counted.topic_tokens.sum()
                ),
            }
            for lang, counted in tallies.items()
        }
    )
    lost = max(figures["lost_share"].values())
    return {
        "faithful": not any(figures["changed_share"].values()),
        "marked": lost > 0,
        "worst_lost_share": lost,
        "ranked": lost <= MOST_LOST_TO_RANK,
        **figures,
    }


def _is_parallel(one: Tally, other: Tally) -> bool:
    """Translations have the same number of lines in each topic. A single line is no evidence of that."""
    lines = [dict(zip(counted.topics, counted.topic_lines.tolist(), strict=True)) for counted in (one, other)]
    single = len(one.topics) == len(other.topics) == 1  # files named one by one are topics of different names
    return one.topic_lines.sum() > 1 and (
        one.topic_lines[0] == other.topic_lines[0] if single else lines[0] == lines[1]
    )


def _relative_tokens(tallies: Mapping[str, Tally], reference: str) -> dict[str, Any]:
    base = tallies[reference]
    parallel = {lang: counted for lang, counted in tallies.items() if _is_parallel(base, counted)}
    if len(parallel) < 2 or not base.topic_tokens.any():
        return dict.fromkeys(["reference", "relative_tokens", "gini_tokens"])
    relative = {lang: float(counted.topic_tokens.sum() / base.topic_tokens.sum()) for lang, counted in parallel.items()}
    return {
        "reference": reference,
        "relative_tokens": {lang: relative.get(lang) for lang in tallies},
        "gini_tokens": gini(relative.values()) if len(parallel) == len(tallies) else None,
    }


def _intervals(tallies: Mapping[str, Tally], seed: int, resamples: int) -> dict[str, Any] | None:
    topics = sorted({topic for counted in tallies.values() for topic in counted.topics})
    row_of = {topic: row for row, topic in enumerate(topics)}
    tokens, units = np.zeros((2, len(topics), len(tallies)), np.int64)
    for column, counted in enumerate(tallies.values()):
        rows = [row_of[topic] for topic in counted.topics]
        tokens[rows, column], units[rows, column] = counted.topic_tokens, counted.topic_units
    return bootstrap_intervals(list(tallies), tokens, units, seed, resamples)


def measure(
    tokenizer: Tokenizer,
    texts: Mapping[str, JoinedText],
    reference: str | None = None,
    seed: int = 0,
    resamples: int = 1000,
) -> dict[str, Any]:
    """Encode each language's text as one string. The reference language is by default English, or else the first."""
    reference = reference or ("en" if "en" in texts else next(iter(texts)))
    if reference not in texts:
        raise InputError(f"there is no text in the reference language '{reference}'. {suggestion(reference, texts)}")
    tallies = {lang: tally(tokenizer, text) for lang, text in texts.items()}
    costs = _by_figure({lang: _costs(tokenizer, counted) for lang, counted in tallies.items()})
    for lang, units in costs["units"].items():
        if not units:
            raise InputError(f"the text in the language '{lang}' is all whitespace. Add text, or leave it out.")
    fertility = {lang: costs["tokens"][lang] / costs["units"][lang] for lang in texts}
    return {
        **fertility_summary(fertility),
        "gini": gini(fertility.values()),
        **costs,
        **_relative_tokens(tallies, reference),
        "fidelity": _fidelity(tokenizer, tallies),
        "intervals": _intervals(tallies, seed, resamples),
    }
