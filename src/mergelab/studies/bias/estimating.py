"""One tokenizer's findings: the estimates, and the checks on them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.files import PathLike, atomic
from mergelab.studies.bias.outcomes import OUTCOMES, Scores, token_outcomes
from mergelab.studies.window.regression import (
    LEAST_TOKENS_A_SIDE,
    common_slope_jump,
    interval,
    least_squares,
    local_linear_jump,
)

BINS_A_SIDE = 20
WIDTH_SHARES = (0.125, 0.25, 0.5, 0.75, 1)
DECIMALS = 6
Table = Mapping[str, np.ndarray]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(float(value), DECIMALS) + 0.0 if isinstance(value, float) else value


def _column(table: Table, outcome: str) -> tuple[np.ndarray, np.ndarray]:
    enough = table["num"] >= OUTCOMES[outcome]
    return table["id"][enough], table[outcome][enough]


def _without_lines(jump: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in jump.items() if key != "lines"}


def _bins(ids: np.ndarray, values: np.ndarray, cutoff: int, half_width: int) -> list[dict[str, Any]]:
    """Means over equal ranges of ids. None spans the cutoff."""
    number = (ids - cutoff) * BINS_A_SIDE // half_width
    members = (number == bin_ for bin_ in np.unique(number))
    return [
        {"id": ids[inside].mean(), "value": values[inside].mean(), "tokens": int(inside.sum())} for inside in members
    ]


def _outcome_findings(ids: np.ndarray, values: np.ndarray, cutoff: int, half_width: int) -> dict[str, Any]:
    widths = sorted({max(round(share * half_width), 1) for share in WIDTH_SHARES})
    half = half_width // 2  # a placebo's window lies wholly on one side of the true cutoff
    return {
        **common_slope_jump(ids, values, cutoff, half_width),
        "local_linear": local_linear_jump(ids, values, cutoff, half_width),
        "by_half_width": [
            {"half_width": width, **_without_lines(common_slope_jump(ids, values, cutoff, width))} for width in widths
        ],
        "placebos": [
            {"cutoff": placebo, "half_width": half, **_without_lines(common_slope_jump(ids, values, placebo, half))}
            for placebo in (cutoff - half, cutoff + half)
        ],
        "bins": _bins(ids, values, cutoff, half_width),
    }


def direct_effects(model: Scores, direct: Scores, cutoff: int, min_occurrences: int) -> dict[str, Any]:
    """How each outcome changes from the model to the one that knows the whole window, on the same stretches of text.

    Oov tokens gain the effect itself. Observed tokens are in both vocabularies, and show what else differs.
    """
    size = max(model.window["ids"], default=0) + 1
    keys = [scores.places[-1] * size + scores.ids[-1] for scores in (model, direct)]
    _, *shared = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    before, after = (
        token_outcomes(scores.ids[-1][rows], scores.log_probs[-1][rows], min_occurrences)
        for scores, rows in zip((model, direct), shared, strict=True)
    )
    effects: dict[str, Any] = {"loss": direct.steps[-1]["loss"], "occurrences": len(shared[0])}
    for outcome in OUTCOMES:
        ids, change = _column(before, outcome)[0], _column(after, outcome)[1] - _column(before, outcome)[1]
        effects[outcome] = {}
        for name, side, sloped in [
            ("at_cutoff", ids >= cutoff, True),
            ("oov", ids >= cutoff, False),
            ("observed", ids < cutoff, False),
        ]:
            effect = interval()
            if side.sum() >= LEAST_TOKENS_A_SIDE:
                fit = least_squares([(ids[side] - cutoff) / 1000] if sloped else [], change[side])
                effect = interval(fit.coefficients[0], fit.variances[0])
            effects[outcome][name] = {**effect, "tokens": int(side.sum())}
    return effects


def write_token_table(path: PathLike, table: Table, cutoff: int) -> None:
    columns = {"id": table["id"], "treat": table["id"] < cutoff, "num": table["num"]}
    columns |= {outcome: pa.array(table[outcome], mask=np.isnan(table[outcome])) for outcome in OUTCOMES}
    with atomic(path) as partial:
        pq.write_table(pa.table(columns), partial)


def estimate_bias(
    scores: Scores, direct: Scores | None, cutoff: int, half_width: int, min_occurrences: int
) -> tuple[dict[str, Any], Table]:
    """The tokenizer's findings, and its tokens' outcomes at the last step."""
    tables = [token_outcomes(*step, min_occurrences) for step in zip(scores.ids, scores.log_probs, strict=True)]
    window = scores.window
    usable, valid = np.array(window["ids"]), window["verdict"]["valid"]
    findings = {"valid": valid, "verdict": window["verdict"], "left_out": window["left_out"], **scores.steps[-1]}
    for outcome in OUTCOMES:
        ids, values = _column(tables[-1], outcome)
        findings[outcome] = {
            "valid": valid,
            "too_rare": len(usable) - len(ids),
            **_outcome_findings(ids, values, cutoff, half_width),
        }
    findings["by_step"] = [
        step | {name: _without_lines(common_slope_jump(*_column(table, name), cutoff, half_width)) for name in OUTCOMES}
        for step, table in zip(scores.steps, tables, strict=True)
    ]
    covariates = {"log_occurrences": np.log1p(window["occurrences"]), "length": np.array(window["length"], float)}
    findings["balance"] = {
        name: _without_lines(common_slope_jump(usable, values, cutoff, half_width))
        for name, values in covariates.items()
    }
    findings["direct"] = direct_effects(scores, direct, cutoff, min_occurrences) if direct else None
    return _rounded(findings), tables[-1]
