"""The window study's section."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from mergelab.report.parts import Figure, Section, Table, columns, overlap_note


def _series(study: Mapping[str, Any]) -> Iterator[tuple[str, str, list[Any], list[int]]]:
    """The label, colour, tokenizers and alignments of the plain half of the grid, and of the inverted half."""
    for inverted, label in enumerate(("aligned", "inverted")):
        if entries := [entry for entry in study["tokenizers"].values() if entry["inverted"] == inverted]:
            yield label, f"C{inverted}", entries, [entry["alignment"] for entry in entries]


def _frequencies(study: Mapping[str, Any], axes: Any) -> None:
    for label, colour, entries, alignments in _series(study):
        for side, style in (("observed", "o-"), ("oov", "s--")):
            medians = [entry["frequencies"][side]["median_freq"] for entry in entries]
            axes.plot(alignments, medians, style, color=colour, label=f"{label}, {side}")
    axes.set(xlabel="alignment", ylabel="median frequency in the window", ylim=(0, None))


def _boundaries(study: Mapping[str, Any], axes: Any) -> None:
    for label, colour, entries, alignments in _series(study):
        axes.plot(alignments, [entry["boundaries"]["f1"] for entry in entries], "o-", color=colour, label=label)
    axes.set(xlabel="alignment", ylabel="boundary F1")


def _table(study: Mapping[str, Any]) -> Table:
    headings = [
        ("tokenizer", ""),
        *columns(",d", "tokens", "median frequency", "observed", "oov"),
        ("fertility", ".4f"),
        *columns(".3f", "precision", "recall", "F1"),
        *columns(".1%", "overlap with m000", "never occur"),
        ("verdict", ""),
    ]
    rows = [
        [
            name,
            entry["frequencies"]["all"]["n_tokens"],
            *(entry["frequencies"][side]["median_freq"] for side in ("all", "observed", "oov")),
            entry["fertility"],
            *((entry["boundaries"] or {}).get(key) for key in ("precision", "recall", "f1")),
            entry["overlap_with_m000"],
            entry["verdict"]["never_occur"],
            "valid" if entry["verdict"]["valid"] else "invalid: " + "; ".join(entry["verdict"]["reasons"]),
        ]
        for name, entry in study["tokenizers"].items()
    ]
    return Table("windows", f"Each window, with frequencies on the {study['count_on']} split", headings, rows)


def _details(study: Mapping[str, Any]) -> Iterator[str]:
    name, first = next(iter(study["tokenizers"].items()))
    if first["verdict"]["reasons"]:
        yield f"The window of {name} is invalid: {'; '.join(first['verdict']['reasons'])}."
    largest = study["largest_supported_cutoff"]
    yield f"The largest cutoff that this text supports is {largest:,}." if largest else "This text supports no cutoff."
    if study["judged_on"] != "test":
        yield "Nothing was held out, so the windows are judged on the training text, which flatters them."
    if segmented := study["segmentation"]:
        yield (
            f"The segmenter ({segmented['segmenter']}) covers {segmented['share_of_types']:.0%} of the types and "
            f"{segmented['share_of_running_words']:.0%} of the running words."
        )
    yield from overlap_note(study["heldout_overlap"])


def section(study: Mapping[str, Any]) -> Section:
    medians = [entry["frequencies"]["all"]["median_freq"] for entry in study["tokenizers"].values()]
    span = f"runs from {min(medians):,} to {max(medians):,}" if min(medians) < max(medians) else f"is {medians[0]:,}"
    answer = (
        f"At cutoff {study['cutoff']:,} and half-width {study['half_width']:,}, {study['valid_windows']} of "
        f"{len(medians)} windows have enough data for a bias estimate. The median frequency of their tokens {span}."
    )
    figures = []
    if len(medians) > 1:
        caption = (
            "Window frequencies by alignment. Later merges absorb oov tokens, so the two sides are not comparable."
        )
        figures.append(Figure("window-frequencies", caption, partial(_frequencies, study)))
        if study["gold"]:
            caption = f"Token boundaries against the morphemes of {study['gold']['words']:,} gold words."
            figures.append(Figure("boundaries", caption, partial(_boundaries, study)))
    return Section("How rare are the tokens at the cutoff?", answer, list(_details(study)), [*figures, _table(study)])
