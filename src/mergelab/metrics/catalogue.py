"""The metrics of a tokenizer on a text in several languages. Each is computed from a language's `EncodingCounts`.

A metric is a field of a findings class, annotated with a `Metric`, above a sentence on its meaning. The field gives its
key and its place in the schema, and the tables of the command line and the report list all such fields. To add one, add
a field to `Measures`, with the default `{}` so that findings without it still open.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypedDict

import numpy as np

from mergelab.records import Record
from mergelab.tokenizer.encoders import BYTE, UNKNOWN

RENYI_ORDER = 2.5
MOST_LOST_TO_RANK = 0.001
RANKING_RULE = f"A tokenizer that loses over {MOST_LOST_TO_RANK:.1%} of a language's text is not ranked."

ByLanguage = dict[str, float | None]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Metric:
    heading: str
    format: str
    compute: Callable[[Any], Any] | None = None  # from the evidence that the class names; else the caller gives it
    unit: str = ""  # where the heading does not say it


class MetricRow(NamedTuple):
    name: str
    heading: str
    format: str
    meaning: str
    values: Any  # by language, in a class whose metrics are
    unit: str


class Metrics(Record):
    @classmethod
    def _declared(cls) -> Iterator[tuple[str, Metric]]:
        for name, field in cls.model_fields.items():
            yield from ((name, metric) for metric in field.metadata if isinstance(metric, Metric))

    @classmethod
    def computed(cls, evidence: object) -> dict[str, Any]:
        """The fields that can be computed, as keyword arguments for the class."""
        return {name: metric.compute(evidence) for name, metric in cls._declared() if metric.compute}

    @classmethod
    def computed_by_language(cls, evidence: Mapping[str, object]) -> dict[str, Any]:
        by_language = {lang: cls.computed(each) for lang, each in evidence.items()}
        names = next(iter(by_language.values()))
        return {name: {lang: values[name] for lang, values in by_language.items()} for name in names}

    def rows(self) -> list[MetricRow]:
        """The declared metrics that have a value, in order."""
        fields = type(self).model_fields
        return [
            MetricRow(
                name, metric.heading, metric.format, " ".join(str(fields[name].description).split()), value, metric.unit
            )
            for name, metric in self._declared()
            if (value := getattr(self, name)) not in (None, {})
        ]


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None


class FertilityFields(TypedDict):
    """Keyword arguments for the findings classes that summarise fertility."""

    fertility: dict[str, float]
    spread: float
    score: float | None
    mean: float
    worst: float


def fertility_summary(fertility: Mapping[str, float]) -> FertilityFields:
    values = list(fertility.values())
    spread = max(values) - min(values)
    return {
        "fertility": dict(fertility),
        "spread": spread,
        "score": 1000 / spread if spread else None,
        "mean": sum(values) / len(values),
        "worst": max(values),
    }


def gini(costs: Collection[float]) -> float:
    """Half the mean absolute difference between two costs, over the mean cost."""
    total = sum(costs)
    return sum(abs(one - other) for one in costs for other in costs) / (2 * len(costs) * total) if total else 0.0


def renyi_efficiency(counts: np.ndarray, vocab_size: int) -> float:
    """The Renyi entropy of the tokens' distribution, over that of a uniform one on the vocabulary."""
    used = counts[counts > 0]
    if len(used) < 2:
        return 0.0
    return float(np.log(np.sum((used / used.sum()) ** RENYI_ORDER)) / (1 - RENYI_ORDER) / np.log(vocab_size))


def can_be_ranked(lost_share: float) -> bool:
    """The one rule for every ranking of tokenizers: dropping text is no way to win."""
    return lost_share <= MOST_LOST_TO_RANK


class Fidelity(Metrics):
    """How much of the text comes back when its tokens are decoded."""

    faithful: bool
    """Whether every visible character comes back."""
    marked: bool
    """Whether any visible text is lost."""
    worst_lost_share: float
    ranked: bool
    """Whether at most 0.1% of each language's visible text is lost. No other tokenizer is ranked."""

    exact_line_share: Annotated[
        ByLanguage,
        Metric("exact lines", ".2%", lambda text: share(np.clip(text.exact_lines, 0, text.lines), text.lines)),
    ]
    """The share of lines that come back exactly, with their whitespace."""
    unknown_share: Annotated[
        ByLanguage, Metric("unknown tokens", ".3%", lambda text: share(text.tokens_of_kind(UNKNOWN), text.tokens))
    ]
    """The share of tokens that are the unknown token."""
    changed_share: Annotated[dict[str, float], Metric("visible text changed", ".3%", lambda text: text.damage.changed)]
    """The share of visible characters that do not come back."""
    lost_share: Annotated[dict[str, float], Metric("visible text lost", ".3%", lambda text: text.damage.lost)]
    """The share of visible characters that do not come back in another Unicode normal form either."""
    lost_whitespace_share: Annotated[
        dict[str, float], Metric("whitespace lost", ".3%", lambda text: text.damage.lost_whitespace)
    ] = {}
    """Spaces, tabs and line ends that do not come back, as a share of all characters."""

    @property
    def gives_text_back(self) -> bool:
        """Whether bits per byte can be compared. A model also saves bits on whitespace that it never sees."""
        return self.ranked and all(map(can_be_ranked, self.lost_whitespace_share.values()))


class Intervals(Record):
    """Confidence intervals from resamples of the topics, which are drawn jointly for all languages."""

    level: float
    seed: int
    resamples: int
    topics: int
    fertility: dict[str, Interval]
    spread: Interval
    mean: Interval
    worst: Interval


class Measures(Metrics):
    """One tokenizer on one text."""

    fertility: Annotated[
        dict[str, float], Metric("fertility", ".4f", lambda text: text.tokens / text.units, "tokens a unit")
    ]
    """Tokens over units."""
    spread: float
    """The highest fertility less the lowest."""
    score: float | None
    """1000 over the spread, or null where the spread is 0."""
    mean: float
    """The mean of the languages' fertilities."""
    worst: float
    """The highest fertility."""
    gini: float
    """The Gini coefficient of the fertilities."""

    tokens: Annotated[dict[str, int], Metric("tokens", ",d", lambda text: text.tokens)]
    """The tokens of a language's documents, joined by line ends and encoded as one text."""
    units: Annotated[dict[str, int], Metric("units", ",d", lambda text: text.units)]
    """Words and numbers, and each other visible character."""
    bytes_per_token: Annotated[ByLanguage, Metric("bytes a token", ".2f", lambda text: share(text.bytes, text.tokens))]
    """The text's UTF-8 bytes over its tokens."""
    characters_per_token: Annotated[
        ByLanguage, Metric("characters a token", ".2f", lambda text: share(text.characters.total(), text.tokens))
    ]
    """The text's characters over its tokens."""
    tokens_per_line: Annotated[
        ByLanguage, Metric("tokens a line", ".2f", lambda text: share(text.tokens, text.lines))
    ] = {}
    """Tokens over the lines that are not empty. This is the usual measure of cost on source code."""
    relative_tokens: Annotated[
        ByLanguage | None, Metric("relative tokens", ".3f", unit="times the reference language's")
    ]
    """Tokens over those of the reference language, where the text is a translation of it."""
    vocabulary_use: Annotated[
        ByLanguage,
        Metric("vocabulary use", ".2%", lambda text: share(np.count_nonzero(text.token_counts), text.vocab_size)),
    ]
    """The share of the vocabulary that occurs."""
    renyi_efficiency: Annotated[
        ByLanguage, Metric("Renyi efficiency", ".3f", lambda text: renyi_efficiency(text.token_counts, text.vocab_size))
    ]
    """How evenly the vocabulary is used, from 0 to 1: the Renyi entropy of order 2.5 over its highest value."""
    byte_fallback_share: Annotated[
        ByLanguage, Metric("byte fallback", ".2%", lambda text: share(text.tokens_of_kind(BYTE), text.tokens))
    ]
    """The share of tokens that are a fallback byte, or hold part of a character."""
    inside_grapheme_share: Annotated[
        ByLanguage, Metric("cuts inside graphemes", ".2%", lambda text: share(text.inside_clusters, text.tokens - 1))
    ]
    """The share of token boundaries inside what a reader sees as one character (an extended grapheme cluster)."""

    reference: str | None
    """The language that `relative_tokens` are set against, or null where no text is parallel."""
    gini_tokens: float | None
    """The Gini coefficient of the relative tokens, where all the text is parallel."""
    fidelity: Fidelity
    intervals: Intervals | None
    no_intervals_because: str | None = None
    """Why `intervals` is null."""

    def by_language(self) -> list[MetricRow]:
        """Every metric that has a value for each language."""
        return self.rows() + self.fidelity.rows()
