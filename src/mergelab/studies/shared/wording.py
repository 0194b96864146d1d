"""The sentences and parts of the report that the sections on tokenizers share."""

from collections.abc import Iterable, Mapping, Sequence

from mergelab.errors import listing
from mergelab.metrics.intervals import Estimate
from mergelab.report.names import language_name
from mergelab.report.parts import Column, Splits
from mergelab.studies.shared.findings import Example, Readiness

MOST_EXAMPLES = 20  # languages
MOST_NAMED = 6  # in a sentence on the first screen

COST_MEANINGS = {
    "tokens_per_line": "A language's tokens for an average line, which in parallel text says the same in each.",
    "overhead": (
        "A language's overhead: its tokens, over its tokens under a tokenizer that is trained on that language alone. "
        "1.25 means that sharing the vocabulary costs it a quarter more."
    ),
}


def languages_named(codes: Iterable[str]) -> str:
    return listing(map(language_name, codes), MOST_NAMED)


def share_text(share: float) -> str:
    """Without its sign, and with the digits that a small share needs."""
    return format(abs(share), ".2%" if abs(share) < 0.01 else ".1%")


def more_or_fewer(share: float) -> str:
    return f"{share_text(share)} {'more' if share >= 0 else 'fewer'}"


def whether_shown(difference: Estimate) -> str:
    """A sentence on a paired difference in cost, in which below 0 is a gain."""
    if difference.lower is None:
        return "That difference is not shown, because it has no interval."
    interval = f"(95% interval {difference.lower:+.2%} to {difference.upper:+.2%})"
    if difference.shown_below_zero or difference.shown_above_zero:
        return f"That {'gain' if difference.shown_below_zero else 'loss'} is shown {interval}."
    return f"That difference is not shown {interval}."


def readiness_facts(readiness: Readiness | None, caveats: Sequence[str]) -> list[tuple[str, str]]:
    """The last facts of a recommendation."""
    if readiness and not readiness.has_end_token:
        caveats = [*caveats, "It has no end token, which a model needs. Set 'special_tokens'."]
    runs = [("Where it runs", readiness.runs_in)] if readiness else []
    return [*runs, ("Caveat", " ".join(caveats) or "On text that is unlike this corpus, the order may differ.")]


def with_interval(heading: str, form: str, meaning: str = "", unit: str = "") -> list[Column]:
    explained = "The 95% interval of the figure before it, from resamples of the topics."
    interval = Column(f"{heading}, 95%", form, explained, is_interval=True, unit=unit)
    return [Column(heading, form, meaning, unit=unit), interval]


def interval_cells(estimate: Estimate | None) -> list[object]:
    """The cells under the columns of `with_interval`."""
    if not estimate:
        return [None, None]
    return [estimate.mean, None if estimate.lower is None else (estimate.lower, estimate.upper)]


def splits(example: Example | None, pieces: Mapping[str, Mapping[str, list[str]]]) -> Splits:
    """`pieces` is by tokenizer, and then by language."""
    languages = list(next(iter(pieces.values())))[:MOST_EXAMPLES]
    groups = {language_name(lang): {name: own[lang] for name, own in pieces.items()} for lang in languages}
    if not example:
        return Splits("A line of each language's text, split by each tokenizer", groups)
    texts = {language_name(lang): example.sentences[lang] for lang in languages}
    subject = "The same sentence in each language" if example.is_parallel else "An example from each language"
    return Splits(f"{subject}, whole and then split by each tokenizer", groups, texts)
