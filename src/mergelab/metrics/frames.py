"""An evaluation's figures as pandas DataFrames, with the findings' keys as columns."""

from collections.abc import Mapping

import pandas as pd

from mergelab.metrics.assessing import Assessment, Comparisons
from mergelab.metrics.checks import TokenSet
from mergelab.metrics.efficiency import EfficiencyTable
from mergelab.metrics.paired import Estimate

ALL_LANGUAGES = "all"


def _bounds(name: str, lower: float | None, upper: float | None) -> dict[str, float | None]:
    return {f"{name}_lower": lower, f"{name}_upper": upper}


def _estimate(name: str, estimate: Estimate) -> dict[str, float | None]:
    return {name: estimate.mean, **_bounds(name, estimate.lower, estimate.upper)}


def _languages(tokenizers: Mapping[str, Assessment], comparisons: Comparisons) -> pd.DataFrame:
    rows = []
    for name, figures in tokenizers.items():
        metrics = figures.by_language()
        for lang in figures.fertility:
            row = {"tokenizer": name, "language": lang, **{metric.name: metric.values[lang] for metric in metrics}}
            if figures.intervals:
                row |= _bounds("fertility", *figures.intervals.fertility[lang])
            if comparisons.bigram:
                row |= _estimate("bigram_bits_per_byte", comparisons.bigram.per_byte[name].by_language[lang])
            rows.append(row)
    return pd.DataFrame(rows).set_index(["tokenizer", "language"])


def _tokenizers(
    tokenizers: Mapping[str, Assessment], efficiency: Mapping[str, EfficiencyTable], comparisons: Comparisons
) -> pd.DataFrame:
    rows = []
    for name, figures in tokenizers.items():
        row = {"tokenizer": name, "vocab": figures.vocab, "tokens": sum(figures.tokens.values())}
        row["ranked"] = figures.fidelity.ranked
        for summary in ("spread", "mean", "worst"):
            row[summary] = getattr(figures, summary)
            if figures.intervals:
                row |= _bounds(summary, *getattr(figures.intervals, summary))
        row |= {"score": figures.score, "gini": figures.gini}
        if comparisons.bigram:
            row |= _estimate("bigram_bits_per_byte", comparisons.bigram.per_byte[name].overall)
        row |= {f"{script}_share": share for script, share in efficiency[name].script_shares.items()}
        for check in figures.checks.rows():
            row[check.name] = check.values.count if isinstance(check.values, TokenSet) else check.values
        rows.append(row)
    return pd.DataFrame(rows).set_index("tokenizer")


def _words(efficiency: Mapping[str, EfficiencyTable]) -> pd.DataFrame:
    rows = [
        {"tokenizer": name, "language": lang, **costs.model_dump(exclude={"examples"})}
        for name, table in efficiency.items()
        for lang, costs in table.languages.items()
    ]
    return pd.DataFrame(rows).set_index(["tokenizer", "language"]) if rows else pd.DataFrame()


def _differences(comparisons: Comparisons) -> pd.DataFrame:
    rows = [
        {"cost": cost, "tokenizer": each.tokenizer, "against": each.against, "language": lang}
        | _estimate("difference", estimate)
        for cost, comparison in comparisons
        for each in (comparison.differences if comparison else [])
        for lang, estimate in {ALL_LANGUAGES: each.overall, **each.by_language}.items()
    ]
    return pd.DataFrame(rows).set_index(["cost", "tokenizer", "against", "language"]) if rows else pd.DataFrame()


def evaluation_frames(
    tokenizers: Mapping[str, Assessment], efficiency: Mapping[str, EfficiencyTable], comparisons: Comparisons
) -> dict[str, pd.DataFrame]:
    """Tables and columns that would be empty are left out."""
    frames = {
        "languages": _languages(tokenizers, comparisons),
        "tokenizers": _tokenizers(tokenizers, efficiency, comparisons),
        "words": _words(efficiency),
        "differences": _differences(comparisons),
    }
    return {name: frame.dropna(axis="columns", how="all") for name, frame in frames.items() if len(frame)}
