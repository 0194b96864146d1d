"""The bias study's section. An estimate from an invalid window is marked wherever it shows."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from mergelab.report.parts import Figure, Part, Section, Table, columns, overlap_note

INTERVAL = ("estimate", "stderr", "lower", "upper")


def _in_words(jump: Mapping[str, Any]) -> str:
    return "{estimate:.2f} nats (95% interval {lower:.2f} to {upper:.2f})".format(**jump)


def _answer(name: str, entry: Mapping[str, Any]) -> str:
    if entry["mean"]["estimate"] is None:
        return f"Too few window tokens of {name} occur for an estimate."
    effect = f"being in the vocabulary raises a token's mean log probability by {_in_words(entry['mean'])}."
    if entry["valid"]:
        return f"Under {name}, {effect}"
    return f"The estimate for {name} is invalid, as {'; '.join(entry['verdict']['reasons'])}. It says that {effect}"


def _details(name: str, entry: Mapping[str, Any]) -> Iterator[str]:
    first, mark = entry["by_step"][0], "" if entry["valid"] else " (invalid)"
    if first["step"] == 0 < entry["step"] and first["mean"]["estimate"] is not None:
        yield f"{name}{mark}: the untrained model shows {_in_words(first['mean'])}, as it pays for two predictions."
    if entry["direct"] and (direct := entry["direct"]["mean"]["at_cutoff"])["estimate"] is not None:
        yield f"{name}{mark}: a second model, which knows the whole window, measures it as {_in_words(direct)}."


def _mark_invalid(entry: Mapping[str, Any], axes: Any) -> None:
    if not entry["valid"]:
        axes.set_title("invalid: the window has too little data or is not balanced", color="C1", fontsize=9)


def _discontinuity(entry: Mapping[str, Any], cutoff: int, half_width: int, axes: Any) -> None:
    for side, sign in (("observed", -1), ("oov", 1)):
        bins = [bin_ for bin_ in entry["mean"]["bins"] if (bin_["id"] < cutoff) == (sign < 0)]
        label = "one token" if sign < 0 else "two tokens"
        (dots,) = axes.plot([bin_["id"] for bin_ in bins], [bin_["value"] for bin_ in bins], "o", label=label)
        line = entry["mean"]["lines"][side]
        ends = [line["at_cutoff"], line["at_cutoff"] + line["slope"] * sign * half_width / 1000]
        axes.plot([cutoff, cutoff + sign * half_width], ends, color=dots.get_color())
    axes.axvline(cutoff, color="#777777", lw=0.8, ls="--")
    axes.set(xlabel="token id", ylabel="mean log probability")
    _mark_invalid(entry, axes)


def _by_step(entry: Mapping[str, Any], axes: Any) -> None:
    for outcome in ("mean", "median", "std", "iqr"):
        jumps = {row["step"]: row[outcome] for row in entry["by_step"] if row[outcome]["estimate"] is not None}
        estimate, lower, upper = ([jump[key] for jump in jumps.values()] for key in ("estimate", "lower", "upper"))
        (line,) = axes.plot(list(jumps), estimate, "o-", label=outcome)
        axes.fill_between(list(jumps), lower, upper, color=line.get_color(), alpha=0.2, lw=0)
    axes.set(xlabel="training step", ylabel="estimate (nats)")
    _mark_invalid(entry, axes)


def _estimates(entry: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    yield from ((outcome, entry[outcome]) for outcome in ("mean", "median", "std", "iqr"))
    mean = entry["mean"]
    yield "mean, local linear", mean["local_linear"]
    yield from ((f"mean, half-width {jump['half_width']:,}", jump) for jump in mean["by_half_width"][:-1])
    yield from ((f"mean, placebo cutoff {jump['cutoff']:,}", jump) for jump in mean["placebos"])
    yield from ((f"balance of {name.replace('_', ' ')}", jump) for name, jump in entry["balance"].items())
    if entry["direct"]:
        yield "mean, measured directly at the cutoff", entry["direct"]["mean"]["at_cutoff"]


def section(study: Mapping[str, Any]) -> Section:
    entries = {name: study[name] for name in study["tokenizers"]}
    figures = []
    for name, entry in entries.items():
        if entry["mean"]["lines"]:
            caption = f"{name}: window tokens on each side of the cutoff, in bins of ids, with the fitted lines."
            draw = partial(_discontinuity, entry, study["cutoff"], study["half_width"])
            figures.append(Figure(f"discontinuity-{name}", caption, draw))
            caption = f"{name}: the estimate for each outcome through training, with 95% intervals."
            figures.append(Figure(f"bias-by-step-{name}", caption, partial(_by_step, entry)))
    headings = [*columns("", "tokenizer", "jump in"), *columns(".3f", *INTERVAL), ("tokens", ",d"), ("window", "")]
    rows = [
        [name, label, *(jump[key] for key in INTERVAL), jump["tokens"], "valid" if entry["valid"] else "invalid"]
        for name, entry in entries.items()
        for label, jump in _estimates(entry)
    ]
    answer, *others = (_answer(name, entry) for name, entry in entries.items())
    details = [*others, *(line for item in entries.items() for line in _details(*item))]
    parts: list[Part] = [*figures, Table("bias", "The estimates at the last step, and their checks", headings, rows)]
    return Section(
        "What is a place in the vocabulary worth?", answer, [*details, *overlap_note(study["heldout_overlap"])], parts
    )
