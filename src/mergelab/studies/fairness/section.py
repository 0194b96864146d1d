"""The fairness study's section."""

from collections.abc import Iterator, Mapping
from typing import Any

from mergelab.errors import listing
from mergelab.report.parts import Part, Section, Splits, Table, columns, overlap_note
from mergelab.studies.fairness.figures import fairness_figures

SUMMARY = ("spread", "mean", "worst")
COSTS = {
    "bytes_per_token": ("bytes a token", ".2f"),
    "characters_per_token": ("characters a token", ".2f"),
    "relative_tokens": ("relative tokens", ".3f"),
    "vocabulary_use": ("vocabulary use", ".1%"),
    "renyi_efficiency": ("Renyi efficiency", ".3f"),
    "byte_fallback_share": ("byte fallback", ".2%"),
    "inside_grapheme_share": ("cuts inside graphemes", ".1%"),
    "exact_line_share": ("exact lines", ".1%"),
    "unknown_share": ("unknown tokens", ".2%"),
}


def _text_of(block: str) -> str:
    return {"heldout_test": "test topics", "train": "training text"}.get(block, "target pages")


def _figures_in(block: Mapping[str, Any]) -> str:
    interval = " (95% interval {:.4f} to {:.4f})".format(*block["intervals"]["spread"]) if block["intervals"] else ""
    return f"spread {block['spread']:.4f}{interval}, mean fertility {block['mean']:.4f} and worst {block['worst']:.4f}"


def _answer(study: Mapping[str, Any]) -> str:
    judged = study["blocks"][0]
    if name := study["recommended"]:
        return (
            f"Use {name}. On validation topics it is the most even of the generalists that serve the worst language "
            f"best, to within 0.5%. On the test topics it has {_figures_in(study[name][judged])}."
        )
    name = (study["ranking"] or study["tokenizers"])[0]
    return (
        f"The most even on the {_text_of(judged)} is {name}, with {_figures_in(study[name][judged])}. "
        "None is recommended, as no generalist was measured on validation topics."
    )


def _details(study: Mapping[str, Any]) -> Iterator[str]:
    judged, target = study["blocks"][0], study["target"]
    if judged != "heldout_test":
        yield "Nothing was held out, so these figures do not show how a tokenizer does on new text."
    elif "submission" in study["tokenizers"]:
        pages, heldout = (study["submission"][block] for block in (target, judged))
        yield (
            f"On its own pages, submission has spread {pages['spread']:.4f} and mean {pages['mean']:.4f}. On the test "
            f"topics it has {heldout['spread']:.4f} and {heldout['mean']:.4f}."
        )
    if baselines := [name for name in study["ranking"] if study[name]["kind"] == "baseline"]:
        name, best = baselines[0], study[baselines[0]]
        yield f"The most even ranked baseline is {name}, with {best['vocab']:,} tokens: {_figures_in(best[judged])}."
    if study["untrained_languages"]:
        yield f"The generalists had no training text in: {listing(study['untrained_languages'])}."
    yield from overlap_note(study["heldout_overlap"])


def _remark(entry: Mapping[str, Any], block: str) -> str:
    fidelity = entry[block]["fidelity"]
    remarks = {
        "optimistic: has seen this text": block in entry["optimistic"],
        f"loses up to {fidelity['worst_lost_share']:.3%} of the text": fidelity["marked"],
        "not ranked": not entry["ranked"],
    }
    return "; ".join(remark for remark, applies in remarks.items() if applies)


def _block_table(study: Mapping[str, Any], block: str) -> Table:
    entries = {name: study[name] for name in study["tokenizers"]}
    languages = list(next(iter(entries.values()))[block]["fertility"])
    headings = [("tokenizer", ""), ("vocabulary", ",d"), *columns(".4f", *SUMMARY, "gini"), ("score", ",.1f")]
    rows = [
        [
            name,
            entry["vocab"],
            *(entry[block][key] for key in (*SUMMARY, "gini", "score")),
            *entry[block]["fertility"].values(),
            _remark(entry, block),
        ]
        for name, entry in entries.items()
    ]
    caption = f"Fertility on the {_text_of(block)}"
    return Table(f"fertility-{block}", caption, [*headings, *columns(".4f", *languages), ("remark", "")], rows)


def _costs_table(study: Mapping[str, Any], block: str) -> Table:
    rows = []
    for name in study["tokenizers"]:
        figures = {**study[name][block], **study[name][block]["fidelity"]}
        rows += [[name, lang, *((figures[key] or {}).get(lang) for key in COSTS)] for lang in figures["fertility"]]
    headings = [*columns("", "tokenizer", "language"), *COSTS.values()]
    return Table(f"costs-{block}", f"Further measures on the {_text_of(block)}", headings, rows, folded=True)


def _sweep_table(study: Mapping[str, Any]) -> Table:
    blocks = [block for block in dict.fromkeys(["validation", "train", *study["blocks"]]) if block in study["sweep"][0]]
    headings = [("weights", ""), *columns(".4f", *(f"{key} ({block})" for block in blocks for key in SUMMARY))]
    rows = [
        [" : ".join(map(str, entry["weights"])), *(entry[block][key] for block in blocks for key in SUMMARY)]
        for entry in study["sweep"]
    ]
    return Table("sweep", f"The sweep of weights for {listing(study['languages'], 30)}", headings, rows, folded=True)


def section(study: Mapping[str, Any]) -> Section:
    names = study["tokenizers"]
    examples = {lang: {name: study[name]["example"][lang] for name in names} for lang in study[names[0]]["example"]}
    parts: list[Part] = [
        *fairness_figures(study, _text_of(study["blocks"][0])),
        *(_block_table(study, block) for block in study["blocks"]),
        Splits("The same sentence, split by each tokenizer", examples),
        *([_sweep_table(study)] if study["sweep"] else []),
        *(_costs_table(study, block) for block in study["blocks"]),
    ]
    return Section("Which tokenizer is fairest?", _answer(study), list(_details(study)), parts)
