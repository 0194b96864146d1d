"""The figures of the fairness study. Markers are hollow and differ in shape, so that none hides another."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any

from mergelab.metrics.catalogue import Measures
from mergelab.report.names import language_name
from mergelab.report.parts import Figure
from mergelab.studies.fairness.findings import Curve, FertilitySummary, Findings, TokenCosts
from mergelab.studies.fairness.names import BALANCED, PLAIN, TEST_BLOCK, text_of
from mergelab.trainers.balancing.record import COST_NAMES

# The multiples of a power of ten that get a tick, up to each ratio of the largest value to the least.
TICKS = {8: (1, 1.5, 2, 3, 5, 7), 100: (1, 2, 5), float("inf"): (1,)}
MARKERS = "os^Dv+x<>p*h"
DASHES = ("-", "--", "-.", ":")
MOST_COLOURED_LANGUAGES = 13  # more are all drawn in grey
MOST_LISTED_LANGUAGES = 25
COMPARED = (BALANCED, PLAIN, "generalist_solved")


def _plain_log_scale(axis: Any, values: Sequence[float]) -> None:
    """A logarithmic axis with ordinary numbers, where the values are far enough apart to need one."""
    if min(values) > 0 and max(values) > 3 * min(values):
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
        multiples = next(ticks for most, ticks in TICKS.items() if max(values) / min(values) < most)
        axis.get_major_locator().set_params(subs=multiples)
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(lambda value, position: "")


def _language_styles(languages: Sequence[str]) -> list[dict[str, Any]]:
    if len(languages) > MOST_COLOURED_LANGUAGES:
        grey = {"color": "#777777", "marker": "."}
        return [grey | {"label": f"each of {len(languages)}\nlanguages"}] + [grey] * (len(languages) - 1)
    return [{"label": language_name(lang), "marker": marker} for lang, marker in zip(languages, cycle(MARKERS))]


def _name_rows(axes: Any, rows: Sequence[str]) -> None:
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)


def _dots_in_rows(
    axes: Any,
    rows: Sequence[str],
    series: Sequence[Sequence[tuple[float, Sequence[float | None] | None]]],
    styles: Sequence[Mapping[str, Any]],
) -> None:
    """Each series has a value and its interval for each row, and its own height within the rows."""
    for number, (estimates, style) in enumerate(zip(series, styles, strict=True)):
        heights = [row + 0.7 * ((number + 0.5) / len(series) - 0.5) for row in range(len(rows))]
        (dots,) = axes.plot([value for value, _ in estimates], heights, ls="", ms=3.5, mfc="none", mew=0.8, **style)
        for height, (_, interval) in zip(heights, estimates, strict=True):
            if interval and None not in interval:
                axes.plot(interval, [height, height], color=dots.get_color(), lw=0.7)
    _plain_log_scale(axes.xaxis, [value for estimates in series for value, _ in estimates])
    _name_rows(axes, rows)


def _cost_by_language(costs: Mapping[str, TokenCosts], languages: Sequence[str], label: str, axes: Any) -> None:
    estimates = ([each.by_language[lang] for lang in languages] for each in costs.values())
    series = [[(cost.mean, (cost.lower, cost.upper)) for cost in column] for column in estimates]
    styles = [{"label": name, "marker": marker} for name, marker in zip(costs, MARKERS, strict=False)]
    _dots_in_rows(axes, list(map(language_name, languages)), series, styles)
    axes.set_xlabel(f"cost ({label})")


def _interval(measures: Measures, lang: str) -> tuple[float, float] | None:
    return measures.intervals.fertility[lang] if measures.intervals else None


def _fertility_by_language(measured: Mapping[str, Measures], axes: Any) -> None:
    languages = list(next(iter(measured.values())).fertility)
    series = [[(each.fertility[lang], _interval(each, lang)) for each in measured.values()] for lang in languages]
    _dots_in_rows(axes, list(measured), series, _language_styles(languages))
    axes.set_xlabel("fertility (tokens a unit)")


def _target_against_heldout(study: Findings, axes: Any) -> None:
    heldout, pages = ([measures.mean for measures in study.measures(block).values()] for block in study.blocks)
    rows = range(len(study.tokenizers))
    axes.hlines(rows, pages, heldout, color="#bbbbbb")
    axes.plot(pages, rows, "s", mfc="none", label="target pages")
    axes.plot(heldout, rows, "o", mfc="none", label="test topics")
    _plain_log_scale(axes.xaxis, pages + heldout)
    _name_rows(axes, study.tokenizers)
    axes.set_xlabel("mean fertility")


def _spread_against_mean(measured: Mapping[str, Measures], sweep: Sequence[FertilitySummary], axes: Any) -> None:
    if sweep:
        means, spreads = [fit.mean for fit in sweep], [fit.spread for fit in sweep]
        axes.plot(means, spreads, ".", color="#999999", label="the sweep")
    for (name, measures), marker in zip(measured.items(), cycle(MARKERS)):
        axes.plot(measures.mean, measures.spread, marker, ms=7, mfc="none", label=name)
    for axis, key in ((axes.xaxis, "mean"), (axes.yaxis, "spread")):
        _plain_log_scale(axis, [getattr(fit, key) for fit in [*measured.values(), *sweep]])
    axes.set(xlabel="mean fertility", ylabel="spread of fertility")


def _by_size(curve: Curve, axes: Any) -> None:
    styles = _language_styles(list(curve.fertility))
    for number, (values, style) in enumerate(zip(curve.fertility.values(), styles, strict=True)):
        turn = number % len(DASHES)
        marked = None if curve.refitted else (turn, len(DASHES))  # where lines meet, their markers take turns
        axes.plot(curve.vocab, values, ls=DASHES[turn], lw=1, mfc="none", markevery=marked, **style)
    _plain_log_scale(axes.yaxis, [value for values in curve.fertility.values() for value in values])
    axes.set(xlabel="vocabulary size", ylabel="fertility")


def _cost_figure(study: Findings, label: str) -> Figure:
    costs = {name: study.token_costs[name] for name in COMPARED if name in study.token_costs}
    plain = costs[PLAIN].by_language
    languages = sorted(plain, key=lambda lang: -plain[lang].mean)[:MOST_LISTED_LANGUAGES]
    subject = "Each language's cost"
    if len(languages) < len(plain):
        subject = f"The cost of the {len(languages)} languages that {PLAIN} serves worst,"
    caption = f"{subject} on the test topics. Lower is better, and lines are 95% intervals."
    return Figure("cost-by-language", caption, partial(_cost_by_language, costs, languages, label), len(languages))


def _size_figure(name: str, curve: Curve) -> Figure:
    caption = f"Fertility of {name} on the {text_of(curve.on)}. Each point is a fit of its own, to that size."
    if not curve.refitted:
        caption = (
            f"Fertility of {name} on the {text_of(curve.on)}, with its vocabulary cut short at each size. Only the "
            "last point is a real fit: a tokenizer that is fitted to a smaller size can do much better than this."
        )
    return Figure("fertility-by-size", caption, partial(_by_size, curve))


def fairness_figures(study: Findings) -> Iterator[Figure]:
    judged, rows = study.blocks[0], len(study.tokenizers)
    measured, text = study.measures(judged), text_of(judged)
    if study.balance and study.token_costs:
        yield _cost_figure(study, COST_NAMES[study.balance.cost])
    caption = f"Fertility by language on the {text}. Lines are 95% intervals."
    yield Figure("fertility-by-language", caption, partial(_fertility_by_language, measured), rows)
    caption = f"Spread against mean fertility on the {text}."
    sweep = [entry.blocks[judged] for entry in study.sweep]
    yield Figure("spread-against-mean", caption, partial(_spread_against_mean, measured, sweep))
    if judged == TEST_BLOCK and study.target:
        caption = "Target pages against test topics. A tokenizer that is trained on the pages has memorised them."
        yield Figure("target-against-heldout", caption, partial(_target_against_heldout, study), rows)
    shown = study.recommended or study.tokenizers[0]
    if (curve := study.entries[shown].curve) and len(curve.vocab) > 1:
        yield _size_figure(shown, curve)
