"""The `ime` study's section."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from mergelab.report.parts import Figure, Part, Section, Table, columns, overlap_note

SHARES = {"top1": "top 1", "top5": "top 5", "pool_recall": "pool recall", "mrr": "MRR", "min_cer": "least CER"}
COUNTS = {"corrected": "corrected", "made_worse": "made worse", "fallbacks": "fallbacks"}


def _by_epoch(axes: Any, epochs: Sequence[Any], quantity: str) -> None:
    axes.set(xlabel="epoch", ylabel=quantity)
    axes.set_xticks([epoch["epoch"] for epoch in epochs][:: len(epochs) // 12 + 1])


def _validation(epochs: Sequence[Any], axes: Any) -> None:
    axes.plot([e["epoch"] for e in epochs], [e["validation"]["bits_per_character"] for e in epochs], "o-")
    _by_epoch(axes, epochs, "bits per character")


def _accuracy(epochs: Sequence[Any], name: str, axes: Any) -> None:
    for policy in epochs[0]["benchmarks"][name]:
        accuracy = [epoch["benchmarks"][name][policy]["all"]["top1"] for epoch in epochs]
        axes.plot([epoch["epoch"] for epoch in epochs], accuracy, "--" if policy == "converter" else "o-", label=policy)
    _by_epoch(axes, epochs, "top-1 accuracy")


def _reranking_table(name: str, caption: str, epochs: Sequence[Any], folded: bool) -> Table:
    headings = [("epoch", "d"), *columns("", "benchmark", "order", "group"), ("cases", ",d")]
    headings += columns(".3f", *SHARES.values()) + columns(",d", *COUNTS.values())
    rows = [
        [epoch["epoch"], benchmark, policy, group, *(metrics[key] for key in ("cases", *SHARES, *COUNTS))]
        for epoch in epochs
        for benchmark, policies in epoch["benchmarks"].items()
        for policy, groups in policies.items()
        for group, metrics in groups.items()
        if folded or group == "all"
    ]
    return Table(name, caption, headings, rows, folded)


def section(study: Mapping[str, Any]) -> Section:
    epochs = study["epochs"]
    best = epochs[study["best_epoch"] - 1]
    answer = (
        f"The best epoch on validation text is {best['epoch']} of {len(epochs)}, with "
        f"{best['validation']['bits_per_character']:.3f} bits per character."
    )
    parts: list[Part] = [Figure("bits-by-epoch", "Validation text, by epoch.", partial(_validation, epochs))]
    for name, policies in best["benchmarks"].items():
        model, converter = policies["lm_context_sum"]["all"], policies["converter"]["all"]
        answer += (
            f" On {name}, it puts a right candidate first in {model['top1']:.1%} of {model['cases']:,} cases, and the "
            f"converter in {converter['top1']:.1%}."
        )
        parts.append(Figure(f"reranking-{name}", f"Reranking {name}, by epoch.", partial(_accuracy, epochs, name)))
    keys = ("bits_per_character", "bits_per_byte", "loss")
    headings = [*columns(",d", "epoch", "step"), *columns(".3f", "training loss", *(k.replace("_", " ") for k in keys))]
    rows = [[e["epoch"], e["step"], e["training_loss"], *(e["validation"][key] for key in keys)] for e in epochs]
    parts.append(Table("validation-by-epoch", "Validation text, by epoch", headings, rows))
    if best["benchmarks"]:
        parts.append(_reranking_table("reranking", "Reranking at the best epoch", [best], False))
        parts.append(_reranking_table("reranking-by-epoch", "Reranking by epoch and group of cases", epochs, True))
    details = list(overlap_note(study["heldout_overlap"], "validation"))
    return Section("Does the language model help a converter?", answer, details, parts)
