"""The figures of the fairness study."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from mergelab.report.parts import Figure

TICKS = (
    (8, (1, 1.5, 2, 3, 5, 7)),
    (100, (1, 2, 5)),
    (float("inf"), (1,)),
)  # by the ratio of the largest value to the least
MARKERS = "osD^vP*X"


def _plain_log_scale(axis: Any, values: list[float]) -> None:
    """A logarithmic axis with ordinary numbers, where the values are far enough apart to need one."""
    if min(values) > 0 and max(values) > 3 * min(values):
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
        axis.get_major_locator().set_params(
            subs=next(ticks for most, ticks in TICKS if max(values) / min(values) < most)
        )
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(lambda value, position: "")


def _list_names(axes: Any, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _by_language(blocks: Mapping[str, Any], axes: Any) -> None:
    languages = list(next(iter(blocks.values()))["fertility"])
    for number, lang in enumerate(languages):
        rows = [row + 0.6 * ((number + 0.5) / len(languages) - 0.5) for row in range(len(blocks))]
        (dots,) = axes.plot([block["fertility"][lang] for block in blocks.values()], rows, "o", label=lang, ms=2.5)
        for row, block in zip(rows, blocks.values(), strict=True):
            if block["intervals"]:
                axes.plot(
                    block["intervals"]["fertility"][lang], [row, row], "|-", color=dots.get_color(), lw=0.8, mew=0.8
                )
    _plain_log_scale(axes.xaxis, [value for block in blocks.values() for value in block["fertility"].values()])
    _list_names(axes, list(blocks))
    axes.set_xlabel("fertility (tokens a unit)")


def _target_against_heldout(study: Mapping[str, Any], axes: Any) -> None:
    names = study["tokenizers"]
    pages, heldout = ([study[name][block]["mean"] for name in names] for block in (study["target"], "heldout_test"))
    axes.hlines(range(len(names)), pages, heldout, color="#bbbbbb")
    axes.plot(pages, range(len(names)), "s", label="target pages")
    axes.plot(heldout, range(len(names)), "o", label="test topics")
    _plain_log_scale(axes.xaxis, pages + heldout)
    _list_names(axes, names)
    axes.set_xlabel("mean fertility")


def _spread_against_mean(blocks: Mapping[str, Any], sweep: list[Any], axes: Any) -> None:
    if sweep:
        means, spreads = ([block[key] for block in sweep] for key in ("mean", "spread"))
        axes.plot(means, spreads, "o", color="#999999", mfc="none", ms=7, label="the sweep")
    for number, (name, block) in enumerate(blocks.items()):
        axes.plot(block["mean"], block["spread"], MARKERS[number % len(MARKERS)], label=name)
    for axis, key in ((axes.xaxis, "mean"), (axes.yaxis, "spread")):
        _plain_log_scale(axis, [block[key] for block in [*blocks.values(), *sweep]])
    axes.set(xlabel="mean fertility", ylabel="spread")


def _by_size(curve: Mapping[str, Any], axes: Any) -> None:
    for lang, values in curve["fertility"].items():
        axes.plot(curve["vocab"], values, label=lang)
    _plain_log_scale(axes.yaxis, [value for values in curve["fertility"].values() for value in values])
    axes.set(xlabel="vocabulary size", ylabel="fertility")


def fairness_figures(study: Mapping[str, Any], text: str) -> Iterator[Figure]:
    """`text` names the study's first block for people."""
    judged, names = study["blocks"][0], study["tokenizers"]
    blocks = {name: study[name][judged] for name in names}
    caption = f"Fertility by language on the {text}. Lines are 95% intervals over topics."
    yield Figure("fertility-by-language", caption, partial(_by_language, blocks), len(names))
    caption = f"Spread against mean fertility on the {text}. Lower is better on both axes."
    sweep = [entry[judged] for entry in study["sweep"]]
    yield Figure("spread-against-mean", caption, partial(_spread_against_mean, blocks, sweep))
    if len(study["blocks"]) == 2:
        caption = "Target pages against held-out text. A tokenizer trained on the pages has memorised them."
        yield Figure("target-against-heldout", caption, partial(_target_against_heldout, study), len(names))
    shown = study["recommended"] or names[0]
    caption = f"Fertility of {shown} on the {text}, had its training stopped at each size."
    yield Figure("fertility-by-size", caption, partial(_by_size, study[shown]["curve"]))
