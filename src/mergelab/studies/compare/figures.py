"""The compare study's figures."""

from collections.abc import Callable, Iterator
from typing import Any

from mergelab.metrics.comparing import Comparison
from mergelab.report.parts import Figure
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
