"""The window study's section of the report."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from mergelab.report.parts import Column, Figure, Part, Section, Table, overlap_note
from mergelab.studies.shared.window.findings import LEAST_MEDIAN_OCCURRENCES, MOST_NEVER_OCCURRING, NOT_HELD_OUT
from mergelab.studies.window.findings import Findings, WindowEntry

# The two halves of the grid meet at alignment 0, so their markers are hollow and differ in shape.
MARKERS = {
    ("aligned", "observed"): "o",
    ("aligned", "oov"): "s",
    ("inverted", "observed"): "x",
    ("inverted", "oov"): "+",
}
COLUMNS = [
    Column("tokenizer"),
    Column("tokens", ",d", "How many tokens the window holds."),
    Column("median frequency", ",d", "How often the window's middle token occurs.", unit="occurrences"),
    Column("observed", ",d", "The same, among the observed tokens.", unit="median occurrences"),
    Column("oov", ",d", "The same, among the oov tokens.", unit="median occurrences"),
    Column(
        "fertility",
        ".4f",
        "The model tokenizer's tokens a unit, which is a word, a number or another character.",
        unit="tokens a unit",
    ),
    Column("precision", ".3f", "The share of the cuts inside the gold words that lie between two morphemes."),
    Column("recall", ".3f", "The share of the gold words' morpheme boundaries at which the tokenizer cuts."),
    Column("F1", ".3f", "The harmonic mean of precision and recall."),
    Column("overlap with m000", ".1%", "The share of the tokens of m000 that the model tokenizer has too."),
    Column("held-out tokens", ",d", "The tokens of the test split, which judges the window."),
    Column("held-out median", ",d", "How often the middle one of the usable tokens occurs there.", unit="occurrences"),
    Column("never occur", ".1%", "The share of the window's tokens that do not occur in the text that judges it."),
    Column("verdict", "", "Whether held-out text gives the window enough data for an estimate of tokenization bias."),
]


def _halves(study: Findings) -> Iterator[tuple[str, str, list[WindowEntry]]]:
    """The label, colour and tokenizers of the aligned half of the grid, and of the inverted half."""
    for inverted, label in enumerate(("aligned", "inverted")):
        if entries := [entry for entry in study.tokenizers.values() if entry.inverted == inverted]:
            yield label, f"C{inverted}", entries


def _frequencies(study: Findings, axes: Any) -> None:
    for label, colour, entries in _halves(study):
        alignments = [entry.alignment for entry in entries]
        for side, dashes in (("observed", "-"), ("oov", "--")):
            medians = [entry.frequencies[side].median_freq for entry in entries]
            style = {"marker": MARKERS[label, side], "mfc": "none", "ls": dashes, "lw": 1, "color": colour}
            axes.plot(alignments, medians, label=f"{label}, {side}", **style)
    axes.set(xlabel="alignment", ylabel="median frequency in the window", ylim=(0, None))


def _boundaries(study: Findings, axes: Any) -> None:
    for label, colour, entries in _halves(study):
        scores = [entry.boundaries and entry.boundaries.f1 for entry in entries]
        style = {"marker": MARKERS[label, "observed"], "mfc": "none", "lw": 1, "color": colour}
        axes.plot([entry.alignment for entry in entries], scores, label=label, **style)
    axes.set(xlabel="alignment", ylabel="boundary F1")


def _figures(study: Findings) -> Iterator[Figure]:
    if len(study.tokenizers) > 1:
        caption = (
            "Window frequencies by alignment. Later merges absorb oov tokens, so the two sides are not comparable."
        )
        yield Figure("window-frequencies", caption, partial(_frequencies, study))
        if study.gold:
            caption = f"Token boundaries against the morphemes of {study.gold.words:,} gold words."
            yield Figure("boundaries", caption, partial(_boundaries, study))


def _faults(study: Findings, entry: WindowEntry) -> list[str]:
    """Why a window is not valid. Findings from earlier releases do not count training text as a fault."""
    return entry.verdict.reasons or ([] if study.judged_on == "test" else [NOT_HELD_OUT])


def _row(study: Findings, name: str, entry: WindowEntry) -> list[object]:
    faults = _faults(study, entry)
    return [
        name,
        entry.frequencies["all"].n_tokens,
        *(entry.frequencies[side].median_freq for side in ("all", "observed", "oov")),
        entry.fertility,
        *(getattr(entry.boundaries, key, None) for key in ("precision", "recall", "f1")),
        None if study.is_imported and len(study.tokenizers) == 1 else entry.overlap_with_m000,
        *((entry.tokens, entry.verdict.median_occurrences) if study.judged_on == "test" else (None, None)),
        entry.verdict.never_occur,
        f"invalid: {'; '.join(faults)}" if faults else "valid",
    ]


def _supported_cutoff(study: Findings) -> str:
    name, first = next(iter(study.tokenizers.items()))
    is_for_all = first.verdict.supported_cutoffs is not None  # earlier releases went by the first tokenizer
    subject = f"all {len(study.tokenizers)} tokenizers" if is_for_all and len(study.tokenizers) > 1 else name
    if study.largest_supported_cutoff:
        return f"The largest cutoff that this text supports for {subject} is {study.largest_supported_cutoff:,}."
    return f"Of the cutoffs tried, this text supports none for {subject}."


def _details(study: Findings) -> Iterator[str]:
    if study.judged_on == "test":
        yield (
            f"A valid window's median token occurs at least {LEAST_MEDIAN_OCCURRENCES} times in the test split, "
            f"at most {MOST_NEVER_OCCURRING:.0%} of its tokens never occur there, and its two sides are alike."
        )
        if invalid := [name for name, entry in study.tokenizers.items() if not entry.verdict.valid]:
            yield f"The window of {invalid[0]} is invalid: {'; '.join(study.tokenizers[invalid[0]].verdict.reasons)}."
        yield _supported_cutoff(study)
    else:
        yield "A token always occurs in the text that it was learned from. To judge a window, give a split corpus."
    if segmented := study.segmentation:
        yield (
            f"The segmenter ({segmented.segmenter}) finds the morphemes of {segmented.share_of_types:.0%} of the "
            f"distinct words and {segmented.share_of_running_words:.0%} of the running words."
        )
    yield from overlap_note(study.heldout_overlap)


def _terms(study: Findings) -> dict[str, str]:
    terms = {
        "counterfactual": "A BPE tokenizer that goes on merging past the cutoff, which is the model tokenizer's size.",
        "window": f"The counterfactual's {study.half_width:,} ids, the half-width, on each side of the cutoff.",
        "observed": "A window token below the cutoff, which the model tokenizer has.",
        "oov": "Out of vocabulary: a window token above the cutoff, which the model tokenizer splits.",
    }
    if study.is_imported and len(study.tokenizers) == 1:
        return terms | dict.fromkeys(study.tokenizers, "The name that the study gives to the imported tokenizers.")
    terms["alignment"] = "How strongly merges avoid crossing the boundaries between morphemes, from 0 to 100."
    terms["m000"] = "Plain BPE. In such a name the number is the alignment, so m050 has alignment 50."
    if any(entry.inverted for entry in study.tokenizers.values()):
        terms["inverted"] = "The control, named mi050 and so on, whose merges prefer to cross those boundaries."
    if study.gold:
        terms["gold words"] = "Words whose true morphemes are known, and which the segmenter's lexicon lacks."
    return terms


def _span(counts: list[int]) -> str:
    return f"{min(counts):,} to {max(counts):,}" if min(counts) < max(counts) else f"{counts[0]:,}"


def _answer(study: Findings) -> str:
    entries = study.tokenizers.values()
    start = f"At cutoff {study.cutoff:,} and half-width {study.half_width:,}"
    if study.corpus:
        start += f" on the corpus '{study.corpus}'"
    frequencies = _span([entry.frequencies["all"].median_freq for entry in entries])
    counted = f"A window's median token has a frequency of {frequencies} in the {study.count_on} split."
    if study.judged_on != "test":
        return f"{start}, no window can be called valid, because no text was held out to judge it. {counted}"
    return (
        f"{start}, {study.valid_windows} of {len(entries)} windows have enough data for a bias estimate. In the test "
        f"split, which takes {_span([entry.tokens for entry in entries])} tokens, a window's median token occurs "
        f"{_span([entry.verdict.median_occurrences for entry in entries])} times."
    )


def section(findings: Findings) -> Section:
    rows = [_row(findings, name, entry) for name, entry in findings.tokenizers.items()]
    table = Table("windows", f"Each window, with frequencies on the {findings.count_on} split", COLUMNS, rows)
    title = "How rare are the tokens at the cutoff?"
    parts: list[Part] = [*_figures(findings), table]
    return Section(title, _answer(findings), list(_details(findings)), parts, _terms(findings))
