"""The compare study's section of the report, with its figures."""

from collections.abc import Callable, Iterator
from typing import Any

from mergelab.errors import listing
from mergelab.metrics.catalogue import RANKING_RULE
from mergelab.metrics.comparing import Comparison, left_out_note, verdict
from mergelab.report.names import language_name
from mergelab.report.parts import Figure, Part, Section, overlap_note
from mergelab.studies.compare import tables
from mergelab.studies.compare.findings import Findings

MARKERS = "osD^v<>ph*"


def difference_figure(key: str, cost: str, comparison: Comparison) -> Iterator[Figure]:
    if not comparison.differences:
        return
    baseline = comparison.differences[0].against
    differences = [each for each in comparison.differences if each.against == baseline]

    def draw(axes: Any) -> None:
        axes.axvline(0, color="#444444", linewidth=0.8)
        for row, each in enumerate(differences):
            estimate = each.overall
            axes.plot(100 * estimate.mean, row, "o", color="C0")
            if estimate.lower is not None and estimate.upper is not None:
                axes.plot([100 * estimate.lower, 100 * estimate.upper], [row, row], "|-", color="C0")
        axes.set_yticks(range(len(differences)), [each.tokenizer for each in differences])
        axes.set(xlabel=f"{cost}, in % more than {baseline}", ylim=(len(differences) - 0.5, -0.5))

    lines = "" if comparison.no_intervals_because else " A 95% interval that crosses 0 shows no difference."
    caption = f"The {cost} of each tokenizer against {baseline}. Further left is better.{lines}"
    yield Figure(f"compare-{key}", caption, draw, len(differences))


def _curves(findings: Findings, cost: str, comparison: Comparison) -> Callable[[Any], None]:
    def draw(axes: Any) -> None:
        axes.set_xscale("log")
        for number, (recipe, names) in enumerate(findings.curves.items()):
            sizes = [findings.tokenizers[name].vocab for name in names]
            costs = [comparison.per_byte[name].overall.mean for name in names]
            axes.plot(sizes, costs, marker=MARKERS[number % len(MARKERS)], fillstyle="none", label=recipe)
        ticks = sorted({findings.tokenizers[name].vocab for names in findings.curves.values() for name in names})
        axes.set_xticks(ticks, [f"{size:,}" for size in ticks], rotation=45)
        axes.minorticks_off()
        axes.set(xlabel="vocabulary size", ylabel=f"{cost} per byte")

    return draw


def curve_figure(key: str, cost: str, comparison: Comparison, findings: Findings) -> Iterator[Figure]:
    if findings.curves:
        caption = f"The {cost} per byte by vocabulary size. Each point is a tokenizer trained at that size."
        yield Figure(f"compare-{key}-by-size", caption, _curves(findings, cost, comparison))


TERMS = {
    "bits per byte": "A language model's loss on the test text, over the text's bytes. Unlike loss per token, it can "
    "be compared between tokenizers that give the text back.",
    "bigram": "A model that predicts each token from the one before it, with Kneser-Ney smoothing.",
    "shown": "A difference is shown where its 95% interval, from resamples of the test topics, does not include 0.",
}
UNEQUAL_SIZES = 1.1


def _answer(findings: Findings) -> str:
    _, cost, comparison = tables.costs_of(findings)[0]
    if len(findings.tokenizers) > 1:
        return verdict(comparison, f"{cost} per byte")
    ((name, found),) = comparison.per_byte.items()
    return f"{name} needs {found.overall.text('.4f')} {cost} per byte. List another tokenizer to compare it with."


def _what_it_shows(findings: Findings) -> str:
    if not (model := next(iter(findings.tokenizers.values())).transformer):
        return (
            "A bigram model is better at finding a bad tokenizer than at ordering good ones. "
            "Add 'lm' to the section to train transformers."
        )
    return (
        f"Each tokenizer has {len(model.bits_per_byte_by_seed)} transformers of {model.non_embedding_parameters:,} "
        f"parameters besides embeddings, trained for {model.steps:,} steps ({model.epochs:.2g} epochs) on the same "
        "text. Their intervals cover seeds and topics. Larger models may order the tokenizers otherwise."
    )


def _details(findings: Findings) -> Iterator[str]:
    costs = tables.costs_of(findings)
    if len(findings.tokenizers) > 1:
        for key, cost, comparison in costs[1:]:
            yield verdict(comparison, cost if key == "tokens" else f"{cost} per byte")
    yield (
        f"The test split of the corpus '{findings.corpus}' has {sum(findings.test_bytes.values()):,} bytes in "
        f"{findings.test_topics:,} topics, in {listing(map(language_name, findings.languages))}. Overall figures "
        "weigh each language by its bytes."
    )
    yield _what_it_shows(findings)
    if notes := left_out_note(costs[0].comparison, "bits per byte"):
        yield f"{notes[0]} {RANKING_RULE} For bits per byte, lost whitespace counts too."
    sizes = [entry.vocab for entry in findings.tokenizers.values()]
    if max(sizes) > UNEQUAL_SIZES * min(sizes):
        yield f"The vocabularies have {min(sizes):,} to {max(sizes):,} tokens, so a difference may be one of size."
    for name, entry in findings.tokenizers.items():
        if entry.untrained_languages:
            yield f"{name} was not trained on {listing(map(language_name, entry.untrained_languages))}."
    yield from overlap_note(findings.heldout_overlap)


def section(findings: Findings) -> Section:
    costs = tables.costs_of(findings)
    parts: list[Part] = [
        tables.overview(findings),
        *difference_figure(*costs[0]),
        *tables.differences(findings),
        *(figure for cost in costs for figure in curve_figure(*cost, findings)),
        *tables.transformers(findings),
        tables.checks(findings),
        tables.by_language(findings),
    ]
    terms = TERMS | {name: entry.described(entry.vocab) for name, entry in findings.tokenizers.items()}
    return Section("Which tokenizer makes the better model?", _answer(findings), list(_details(findings)), parts, terms)
