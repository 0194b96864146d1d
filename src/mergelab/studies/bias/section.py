"""The bias study's section. An estimate from an invalid window is marked wherever it shows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from mergelab.report.parts import Column, Figure, Part, Section, Table, overlap_note
from mergelab.studies.bias.findings import Effect, Findings, TokenizerBias
from mergelab.studies.bias.settings import file_name
from mergelab.studies.shared.window.findings import Interval, Jump

OUTCOME_NAMES = {"mean": "mean", "median": "median", "std": "standard deviation", "iqr": "interquartile range"}
TOKENIZER = Column("tokenizer", meaning="The counterfactual: a BPE tokenizer whose first ids are the model's.")
VALIDITY = Column("window", meaning="Invalid if its tokens are too rare, or differ across the cutoff in other ways.")
CHECKS = (
    "What is compared across the cutoff. The first four sum up each token's log probabilities: their mean, median, "
    "standard deviation (std) and interquartile range (iqr). Local linear fits each side apart, and a half-width "
    "narrows the window: both should agree with the mean. A placebo is a false cutoff, and balance is about the "
    "tokens and not the model: both should be near zero."
)
JUMP_UNIT = "nats, but for balance"
ESTIMATE_COLUMNS = [
    TOKENIZER,
    Column("jump in", meaning=CHECKS),
    Column("estimate", ".3f", "The value just below the cutoff, less the value just above it.", unit=JUMP_UNIT),
    Column("stderr", ".3f", "The estimate's standard error.", unit=JUMP_UNIT),
    Column("lower", ".3f", "The lower end of its 95% interval. Too few tokens give no interval.", unit=JUMP_UNIT),
    Column("upper", ".3f", "The upper end of that interval.", unit=JUMP_UNIT),
    Column("tokens", ",d", "How many of the vocabulary's tokens it rests on."),
    VALIDITY,
]
STEP_COLUMNS = [
    TOKENIZER,
    Column("step", ",d", "How many batches of text the model had learned from."),
    Column("loss", ".3f", "The model's loss on the scored text, in nats a token.", unit="nats a token"),
    Column("estimate", ".3f", unit="nats"),
    Column("95% interval", ".3f", "The interval of the estimate.", is_interval=True, unit="nats"),
    VALIDITY,
]


def _in_words(effect: Interval) -> str:
    if effect.lower is None:
        return f"{effect.estimate:.2f} nats (from too few tokens for an interval)"
    return f"{effect.estimate:.2f} nats (95% interval {effect.lower:.2f} to {effect.upper:.2f})"


def _model_and_steps(study: Findings, entry: TokenizerBias) -> str:
    if study.model is None:
        has_steps = entry.step or len(entry.by_step) > 1
        return f"the supplied model at step {entry.step:,}" if has_steps else "the supplied model"
    kind = "{layers}-layer transformer".format(**study.model)
    models = f"a {kind}" if study.seeds == 1 else f"{study.seeds} seeds of a {kind}"
    text = f" on the corpus '{study.corpus}'" if study.corpus else ""
    return f"{models} of width {study.model['width']} after {entry.step:,} training steps{text}"


def _claim(study: Findings, name: str, entry: TokenizerBias) -> str:
    effect = f"being in the vocabulary of {name} raises a token's mean log probability"
    model, estimate = _model_and_steps(study, entry), _in_words(entry.mean)
    if entry.trend == "settled":
        return f"for {model}, {effect} by {estimate}. The loss and the estimate have both levelled off."
    if entry.trend == "unknown":
        return f"for {model}, {effect} by {estimate}. Nothing shows that the estimate has settled."
    earlier = entry.by_step[-2]
    before = f"it was {earlier.mean.estimate:.2f} at step {earlier.step:,}"
    change = "was still falling" if entry.trend == "falling" else "was still changing with the model"
    return f"for {model}, {effect} by {estimate}. The estimate has not settled, and {change}: {before}."


def _answer(study: Findings, name: str, entry: TokenizerBias) -> str:
    if entry.mean.estimate is None:
        return f"Too few window tokens of {name} occur for an estimate."
    claim = _claim(study, name, entry)
    if entry.valid:
        return claim[0].upper() + claim[1:]
    return f"The estimate for {name} is invalid, as {'; '.join(entry.verdict.reasons)}. It says that {claim}"


def _details(name: str, entry: TokenizerBias) -> Iterator[str]:
    label = name if entry.valid else f"{name} (invalid)"
    yield (
        f"{label}: the estimate rests on {entry.mean.tokens:,} window tokens. In the scored text the median "
        f"one occurs {entry.verdict.median_occurrences:,} times, and {entry.verdict.never_occur:.1%} never occur."
    )
    checks = [entry.mean.local_linear, *entry.mean.by_half_width[:-1]]
    if estimates := [check.estimate for check in checks if check.estimate is not None]:
        yield f"{label}: other fits and narrower windows give {min(estimates):.2f} to {max(estimates):.2f} nats."
    if entry.training and entry.training.levelled_off is not None:
        passes = f"{entry.training.epochs:.1f} passes over the training text"
        if entry.training.levelled_off:
            yield f"{label}: the validation loss levelled off, and training ended after {passes}."
        else:
            yield f"{label}: the validation loss was still falling after {passes}. Raise bias.max_steps to train on."
    first = entry.by_step[0]
    if first.step == 0 < entry.step and first.mean.estimate is not None:
        yield f"{label}: the untrained model shows {_in_words(first.mean)}, as it pays for two predictions and not one."
    if entry.direct and entry.direct.mean.at_cutoff.estimate is not None:
        direct = _in_words(entry.direct.mean.at_cutoff)
        yield f"{label}: a second model, which knows the whole window, measures the effect directly as {direct}."


def _terms(study: Findings) -> dict[str, str]:
    seeds = "The intervals cover how tokens differ, and how the seeds do."
    if study.seeds == 1:
        seeds = "The intervals cover how tokens differ. With one model, they leave out how models differ."
    return {
        "nat": "The unit of natural log probabilities. One nat more makes a piece of text 2.7 times as likely.",
        "cutoff": f"The size of the model's vocabulary, {study.cutoff:,}. Later tokens are read as their two parts.",
        "window": f"The {study.half_width:,} token ids on each side of the cutoff.",
        "jump": (
            "Tokens on either side of the cutoff are alike, but for being one token or two. So the jump in log "
            f"probability there is the effect of being in the vocabulary (Lesci et al. 2025). {seeds}"
        ),
    }


def _mark_invalid(entry: TokenizerBias, axes: Any) -> None:
    if not entry.valid:
        axes.set_title("invalid: the window has too little data or is not balanced", color="C1", fontsize=9)


def _discontinuity(entry: TokenizerBias, cutoff: int, half_width: int, axes: Any) -> None:
    assert entry.mean.lines
    for side, label, reach in (("observed", "one token", -half_width), ("oov", "two tokens", half_width)):
        bins = [bin_ for bin_ in entry.mean.bins if (bin_.id < cutoff) == (side == "observed")]
        (dots,) = axes.plot([bin_.id for bin_ in bins], [bin_.value for bin_ in bins], "o", label=label)
        line = entry.mean.lines[side]
        ends = [line.at_cutoff, line.at_cutoff + line.slope * reach / 1000]
        axes.plot([cutoff, cutoff + reach], ends, color=dots.get_color())
    axes.axvline(cutoff, color="#777777", lw=0.8, ls="--")
    axes.set(xlabel="token id", ylabel="mean log probability (nats)")
    _mark_invalid(entry, axes)


def _by_step(entry: TokenizerBias, axes: Any) -> None:
    """The mean and the median nearly coincide, as do the two spreads. Dashes and open markers keep all in sight."""
    for (outcome, label), style in zip(OUTCOME_NAMES.items(), ("o-", "s--", "^-", "D--"), strict=True):
        effects = {row.step: getattr(row, outcome) for row in entry.by_step}
        known = {step: effect.estimate for step, effect in effects.items() if effect.estimate is not None}
        (line,) = axes.plot(list(known), list(known.values()), style, label=label, fillstyle="none")
        bounded = {step: effect for step, effect in effects.items() if effect.lower is not None}
        lower, upper = [effect.lower for effect in bounded.values()], [effect.upper for effect in bounded.values()]
        axes.fill_between(list(bounded), lower, upper, color=line.get_color(), alpha=0.15, lw=0)
    axes.set(xlabel="training step", ylabel="jump at the cutoff (nats)")
    axes.locator_params(axis="x", nbins=5, integer=True)
    _mark_invalid(entry, axes)


def _figures(study: Findings, name: str, entry: TokenizerBias) -> Iterator[Figure]:
    if not entry.mean.lines:
        return
    caption = f"{name}: each dot is the mean of a range of ids. The gap between the fitted lines is the estimate."
    yield Figure(
        f"discontinuity-{file_name(name)}", caption, partial(_discontinuity, entry, study.cutoff, study.half_width)
    )
    if len(entry.by_step) > 1:
        caption = f"{name}: the jump in four summaries of a token's log probabilities, with 95% intervals."
        yield Figure(f"bias-by-step-{file_name(name)}", caption, partial(_by_step, entry))


def _estimates(entry: TokenizerBias) -> Iterator[tuple[str, Effect | Jump]]:
    yield from ((outcome, getattr(entry, outcome)) for outcome in OUTCOME_NAMES)
    yield "mean, local linear", entry.mean.local_linear
    yield from ((f"mean, half-width {effect.half_width:,}", effect) for effect in entry.mean.by_half_width[:-1])
    yield from ((f"mean, placebo cutoff {effect.cutoff:,}", effect) for effect in entry.mean.placebos)
    yield from ((f"balance of {name.replace('_', ' ')}", effect) for name, effect in entry.balance.items())
    if entry.direct:
        yield "mean, measured directly at the cutoff", entry.direct.mean.at_cutoff


def _tables(study: Findings) -> list[Table]:
    estimates, steps = [], []
    for name, entry in study.by_tokenizer.items():
        validity = "valid" if entry.valid else "invalid"
        for label, effect in _estimates(entry):
            bounds = effect.lower, effect.upper
            estimates.append([name, label, effect.estimate, effect.stderr, *bounds, effect.tokens, validity])
        for row in entry.by_step:
            steps.append([name, row.step, row.loss, row.mean.estimate, (row.mean.lower, row.mean.upper), validity])
    return [
        Table("bias", "The estimates at the last step, and their checks", ESTIMATE_COLUMNS, estimates),
        Table("bias-by-step", "The jump in mean log probability through training", STEP_COLUMNS, steps),
    ]


def section(findings: Findings) -> Section:
    entries = findings.by_tokenizer.items()
    first, *others = (_answer(findings, name, entry) for name, entry in entries)
    notes = [line for name, entry in entries for line in _details(name, entry)]
    parts: list[Part] = [figure for name, entry in entries for figure in _figures(findings, name, entry)]
    return Section(
        "What is a place in the vocabulary worth?",
        first,
        [*others, *notes, *overlap_note(findings.heldout_overlap)],
        [*parts, *_tables(findings)],
        _terms(findings),
    )
