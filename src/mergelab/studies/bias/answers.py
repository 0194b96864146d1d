"""The bias study's results in sentences. Each names the model and the steps, and says how far it can be trusted."""

from collections.abc import Iterator

from mergelab.studies.bias.findings import Findings, TokenizerBias
from mergelab.studies.shared.window.findings import Interval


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


def answer(study: Findings, name: str, entry: TokenizerBias) -> str:
    if entry.mean.estimate is None:
        return f"Too few window tokens of {name} occur for an estimate."
    claim = _claim(study, name, entry)
    if entry.valid:
        return claim[0].upper() + claim[1:]
    return f"The estimate for {name} is invalid, as {'; '.join(entry.verdict.reasons)}. It says that {claim}"


def details(name: str, entry: TokenizerBias) -> Iterator[str]:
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
