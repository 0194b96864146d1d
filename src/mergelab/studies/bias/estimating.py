"""One tokenizer's findings: the estimates, and the checks on them.

Each estimate takes tokens' `ids`, and `values` with a row for each model's seed. The regression runs on each token's
mean over the seeds, and its interval covers how tokens differ. Student's margin for how the seeds' own estimates differ
is added to that in quadrature.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.files import atomic, read_json
from mergelab.lm.plans import LEAST_GAIN
from mergelab.lm.trained import TrainedModel
from mergelab.studies.bias import findings
from mergelab.studies.bias.outcomes import OUTCOMES, Scores, token_outcomes
from mergelab.studies.shared.window.findings import Interval, Jump
from mergelab.studies.shared.window.regression import (
    LEAST_TOKENS_A_SIDE,
    common_slope_jump,
    interval,
    least_squares,
    local_linear_jump,
)

LEAST_TOKENS_FOR_AN_INTERVAL = 50  # on each side. With fewer, a 95% interval can cover less than 90% of the time.
Estimate = TypeVar("Estimate", bound=Interval)
BINS_A_SIDE = 20
WIDTH_SHARES = (0.125, 0.25, 0.5, 0.75, 1)
DECIMALS = 6
UNTRAINED_SHARE = 0.9  # a model whose loss is above this share of a uniform guess's has hardly begun to learn


def _over_seeds(estimator: Callable[[np.ndarray], Estimate], values: np.ndarray, tokens_a_side: int) -> Estimate:
    pooled, seeds = estimator(values.mean(axis=0)), len(values)
    if pooled.estimate is None or pooled.upper is None or pooled.stderr is None:
        return pooled
    if seeds > 1:
        from scipy.special import stdtrit

        seed_error = float(np.array([estimator(row).estimate for row in values]).std(ddof=1) / np.sqrt(seeds))
        margin = float(np.hypot(pooled.upper - pooled.estimate, stdtrit(seeds - 1, 0.975) * seed_error))
        pooled.lower, pooled.upper = pooled.estimate - margin, pooled.estimate + margin
        pooled.stderr = float(np.hypot(pooled.stderr, seed_error))
    if tokens_a_side < LEAST_TOKENS_FOR_AN_INTERVAL:
        pooled.lower, pooled.upper = None, None
    return pooled


def jump(
    ids: np.ndarray, values: np.ndarray, cutoff: int, half_width: int, method: Callable[..., Jump] = common_slope_jump
) -> Jump:
    below, above = np.histogram(ids, [cutoff - half_width - 0.5, cutoff - 0.5, cutoff + half_width - 0.5])[0]
    return _over_seeds(lambda row: method(ids, row, cutoff, half_width), values, min(below, above))


def jump_effect(ids: np.ndarray, values: np.ndarray, cutoff: int, half_width: int) -> findings.Effect:
    """The jump without its lines."""
    return findings.Effect(**jump(ids, values, cutoff, half_width).model_dump(exclude={"lines"}))


def level(ids: np.ndarray, values: np.ndarray, at: int | None = None) -> findings.Effect:
    """The tokens' mean value, or that of the line through them `at` an id."""

    def estimator(row: np.ndarray) -> Interval:
        if len(ids) < LEAST_TOKENS_A_SIDE:
            return interval()
        fit = least_squares([] if at is None else [(ids - at) / 1000], row)
        return interval(fit.coefficients[0], fit.variances[0])

    return findings.Effect(**_over_seeds(estimator, values, len(ids)).model_dump(), tokens=len(ids))


class TokenOutcomes:
    """Each token's outcomes at one step, with a row for each seed. All seeds score the same occurrences."""

    def __init__(self, by_seed: Iterable[tuple[np.ndarray, np.ndarray]], min_occurrences: int) -> None:
        tables = [token_outcomes(ids, log_probs, min_occurrences) for ids, log_probs in by_seed]
        self.ids, self.occurrences = tables[0]["id"], tables[0]["num"]
        self.values = {outcome: np.array([table[outcome] for table in tables]) for outcome in OUTCOMES}

    def of(self, outcome: str) -> tuple[np.ndarray, np.ndarray]:
        """The ids of the tokens that occur often enough to have this outcome, and their values."""
        enough = self.occurrences >= OUTCOMES[outcome]
        return self.ids[enough], self.values[outcome][:, enough]

    def save(self, path: Path, cutoff: int) -> None:
        columns = {"id": self.ids, "treat": self.ids < cutoff, "num": self.occurrences}
        means = {outcome: values.mean(axis=0) for outcome, values in self.values.items()}
        columns |= {outcome: pa.array(values, mask=np.isnan(values)) for outcome, values in means.items()}
        with atomic(path) as partial:
            pq.write_table(pa.table(columns), partial)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, DECIMALS) + 0.0 if isinstance(value, float) else value


def _mean_loss(scores: Sequence[Scores], step: int) -> float | None:
    losses = [loss for each in scores if (loss := each.window.losses[step]) is not None]
    return float(np.mean(losses)) if losses else None


def _bins(ids: np.ndarray, values: np.ndarray, cutoff: int, half_width: int) -> list[findings.Bin]:
    """Means over equal ranges of ids. None spans the cutoff."""
    number = (ids - cutoff) * BINS_A_SIDE // half_width
    members = (number == bin_ for bin_ in np.unique(number))
    return [findings.Bin(id=ids[own].mean(), value=values[:, own].mean(), tokens=own.sum()) for own in members]


def _outcome_findings(
    ids: np.ndarray, values: np.ndarray, scores: Scores, cutoff: int, half_width: int
) -> findings.OutcomeFindings:
    widths = sorted({max(round(share * half_width), 1) for share in WIDTH_SHARES})
    half = half_width // 2  # a placebo's window lies wholly on one side of the true cutoff
    return findings.OutcomeFindings(
        **dict(jump(ids, values, cutoff, half_width)),
        valid=scores.window.verdict.valid,
        too_rare=len(scores.window.ids) - len(ids),
        local_linear=jump(ids, values, cutoff, half_width, local_linear_jump),
        by_half_width=[
            findings.NarrowerEffect(**dict(jump_effect(ids, values, cutoff, width)), half_width=width)
            for width in widths
        ],
        placebos=[
            findings.Placebo(**dict(jump_effect(ids, values, placebo, half)), cutoff=placebo, half_width=half)
            for placebo in (cutoff - half, cutoff + half)
        ],
        bins=_bins(ids, values, cutoff, half_width),
        by_seed=[jump(ids, row[None], cutoff, half_width).estimate for row in values],
    )


def direct_check(
    model: Sequence[Scores], direct: Sequence[Scores], cutoff: int, min_occurrences: int
) -> findings.DirectCheck:
    """How each outcome changes from the models to those that know the whole window, on the same stretches of text."""
    size = max(model[0].window.ids, default=0) + 1
    keys = [scores[0].places[-1] * size + scores[0].ids[-1] for scores in (model, direct)]
    _, *shared = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    before, after = (
        TokenOutcomes(((each.ids[-1][rows], each.log_probs[-1][rows]) for each in scores), min_occurrences)
        for scores, rows in zip((model, direct), shared, strict=True)
    )
    effects = {}
    for outcome in OUTCOMES:
        ids, earlier = before.of(outcome)
        gains, oov = after.of(outcome)[1] - earlier, ids >= cutoff
        effects[outcome] = findings.DirectEffects(
            at_cutoff=level(ids[oov], gains[:, oov], at=cutoff),
            oov=level(ids[oov], gains[:, oov]),
            observed=level(ids[~oov], gains[:, ~oov]),
        )
    return findings.DirectCheck(loss=_mean_loss(direct, -1), occurrences=len(shared[0]), **effects)


def _last_change(tables: Sequence[TokenOutcomes], cutoff: int, half_width: int) -> findings.Effect | None:
    """It is about these very models. A margin for seeds would only make a moving estimate pass for a settled one."""
    if len(tables) < 2:
        return None
    (earlier_ids, earlier), (ids, later) = (table.of("mean") for table in tables[-2:])
    shared, earlier_rows, rows = np.intersect1d(earlier_ids, ids, return_indices=True)
    changes = later[:, rows] - earlier[:, earlier_rows]
    return jump_effect(shared, changes.mean(axis=0, keepdims=True), cutoff, half_width)


def trend_of(
    change: findings.Effect | None, losses: Sequence[float | None], levelled_off: bool | None, vocab_size: int
) -> findings.Trend:
    """An estimate has settled if no change in it is shown, and the model's loss has levelled off too."""
    if change is None or change.lower is None or change.upper is None:
        return "unknown"
    if change.upper < 0:
        return "falling"
    if levelled_off is None:
        earlier, last = losses[-2:]
        has_learned = last is not None and last < UNTRAINED_SHARE * math.log(vocab_size)
        levelled_off = bool(has_learned and earlier and last and last > (1 - LEAST_GAIN) * earlier)
    return "settled" if levelled_off and change.lower <= 0 else "unsettled"


def _training(record: Path) -> findings.Training:
    trained = TrainedModel.load(record.parent)
    return findings.Training(
        parameters=trained.parameters,
        epochs=trained.steps / trained.steps_per_epoch,
        hardware=trained.hardware,
        levelled_off=trained.levelled_off,
        validation_losses=trained.validation_losses,
    )


def estimate_bias(
    scores: list[Path],
    direct_scores: list[Path],
    record: Path | None,
    table: Path,
    cutoff: int,
    half_width: int,
    min_occurrences: int,
) -> findings.TokenizerBias:
    """From the scores of each seed. Writes the `table` of the tokens' outcomes at the last step."""
    seeds, direct = list(map(Scores.load, scores)), list(map(Scores.load, direct_scores))
    window, training = seeds[0].window, _training(record) if record else None
    steps = range(len(window.steps))
    tables = [TokenOutcomes(((each.ids[n], each.log_probs[n]) for each in seeds), min_occurrences) for n in steps]
    tables[-1].save(table, cutoff)
    losses = [_mean_loss(seeds, n) for n in steps]
    by_step = []
    for step, loss, outcomes in zip(window.steps, losses, tables, strict=True):
        effects = {name: jump_effect(*outcomes.of(name), cutoff, half_width) for name in OUTCOMES}
        by_step.append(findings.AtStep(step=step, loss=loss, **effects))
    covariates = {"log_occurrences": np.log1p([window.occurrences]), "length": np.array([window.length], float)}
    change = _last_change(tables, cutoff, half_width)
    entry = findings.TokenizerBias(
        valid=window.verdict.valid,
        verdict=window.verdict,
        left_out=window.left_out,
        step=window.steps[-1],
        loss=losses[-1],
        **{name: _outcome_findings(*tables[-1].of(name), seeds[0], cutoff, half_width) for name in OUTCOMES},
        by_step=by_step,
        balance={name: jump_effect(np.array(window.ids), row, cutoff, half_width) for name, row in covariates.items()},
        direct=direct_check(seeds, direct, cutoff, min_occurrences) if direct else None,
        training=training,
        last_change=change,
        trend=trend_of(change, losses, training.levelled_off if training else None, cutoff),
    )
    return findings.TokenizerBias.model_validate(_rounded(entry.model_dump(mode="json")))


def gather_bias(entries: list[Path], overlap: Path | None, settings: dict[str, Any]) -> findings.Findings:
    by_tokenizer = dict(zip(settings["tokenizers"], map(read_json, entries), strict=True))
    return findings.Findings(**settings, heldout_overlap=read_json(overlap) if overlap else None, **by_tokenizer)
