"""The `ime` study's section."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from mergelab.report.parts import Column, Figure, Part, Section, Table, overlap_note
from mergelab.studies.ime.findings import EpochFindings, Findings, OrderMetrics, TextLoss

SIGNIFICANCE = 0.05
TERMS = {
    "converter": "The program that turns a reading in kana into candidates in kanji, and its own order of them.",
    "case": "One reading to convert, with the text before it (its context) and the right answers.",
    "epoch": "One pass of the language model over its training text.",
    "lm_context_sum": "The candidates in the order of the model's log probability for them, after their context.",
    "lm_context_mean": "The same, but by the mean log probability of a token.",
    "lm_sum": "The order of the model's log probability without the context.",
    "fewest_tokens": "The candidate of fewest tokens first. This is how a model that knows nothing would order them.",
    "mixed": "The order of lm_context_sum, with a penalty that grows with a candidate's rank in the converter's order.",
}
LINE_STYLES = {"converter": "--", "fewest_tokens": ":", "mixed": "o-", "lm_context_sum": "s-", "lm_context_mean": "^-"}
LOSS_COLUMNS = [
    Column(
        "bits per character", ".3f", "The model's loss on held-out sentences, over their characters. Lower is better."
    ),
    Column("bits per byte", ".3f", "The same loss over their UTF-8 bytes."),
    Column("loss", ".3f", "The same loss in nats a token.", unit="nats a token"),
]
METRIC_COLUMNS = {
    "cases": Column("cases", ",d"),
    "top1": Column("top 1", ".3f", "The share of cases whose first candidate is right.", unit="share"),
    "top1_interval": Column(
        "95% interval", ".3f", "Of top 1, by the exact method of Clopper and Pearson.", True, "share"
    ),
    "top5": Column("top 5", ".3f", "The share of cases with a right candidate among the first five.", unit="share"),
    "pool_recall": Column(
        "pool recall", ".3f", "The share with a right candidate at all. No order can do better.", unit="share"
    ),
    "mrr": Column("MRR", ".3f", "The mean of one over the rank of the first right candidate."),
    "min_cer": Column(
        "least CER", ".3f", "The first candidate's character error rate against the nearest answer.", unit="share"
    ),
    "corrected": Column("corrected", ",d", "Cases that this order gets right and the converter gets wrong."),
    "made_worse": Column("made worse", ",d", "Cases that the converter gets right and this order gets wrong."),
    "fallbacks": Column("fallbacks", ",d", "Cases that the model cannot score. They keep the converter's order."),
    "p_against_converter": Column(
        "p against converter", ".2g", "McNemar's exact test on the same cases. Below 0.05, chance is an unlikely cause."
    ),
    "p_against_fewest_tokens": Column("p against fewest tokens", ".2g", "The same test against fewest_tokens."),
}


def _label_epochs(axes: Any, epochs: Sequence[EpochFindings], quantity: str) -> None:
    axes.set(xlabel="epoch", ylabel=quantity)
    axes.set_xticks([each.epoch for each in epochs][:: len(epochs) // 12 + 1])


def _draw_validation(epochs: Sequence[EpochFindings], axes: Any) -> None:
    axes.plot([each.epoch for each in epochs], [each.validation.bits_per_character for each in epochs], "o-")
    _label_epochs(axes, epochs, "bits per character")


def _draw_accuracy(epochs: Sequence[EpochFindings], name: str, axes: Any) -> None:
    for order in epochs[0].benchmarks[name]:
        accuracy = [each.benchmarks[name][order]["all"].top1 for each in epochs]
        style = LINE_STYLES.get(order, "x-")
        axes.plot([each.epoch for each in epochs], accuracy, style, fillstyle="none", label=order)
    _label_epochs(axes, epochs, "share with a right first candidate")


def _loss_cells(loss: TextLoss) -> list[float]:
    return [loss.bits_per_character, loss.bits_per_byte, loss.loss]


def _validation_table(epochs: Sequence[EpochFindings]) -> Table:
    columns = [
        Column("epoch", ",d"),
        Column("step", ",d", "The batches trained on so far."),
        Column(
            "training loss",
            ".3f",
            "The mean loss on the epoch's training batches, in nats a token.",
            unit="nats a token",
        ),
        *LOSS_COLUMNS,
        Column("rank weight", ",.1f", "In the order mixed, the penalty in nats for each unit of the rank's logarithm."),
    ]
    rows = [
        [each.epoch, each.step, each.training_loss, *_loss_cells(each.validation), each.rank_weight] for each in epochs
    ]
    return Table("validation-by-epoch", "Validation text, by epoch", columns, rows)


def _reranking_table(name: str, caption: str, epochs: Sequence[EpochFindings], by_group: bool) -> Table:
    columns = [
        Column("benchmark"),
        Column("order"),
        Column("group", "", "All cases, or those with or without context."),
    ]
    columns += [Column("epoch", "d"), *METRIC_COLUMNS.values()]
    rows = [
        [benchmark, order, group, each.epoch, *(getattr(metrics, key) for key in METRIC_COLUMNS)]
        for each in epochs
        for benchmark, orders in each.benchmarks.items()
        for order, groups in orders.items()
        for group, metrics in groups.items()
        if by_group or group == "all"
    ]
    return Table(name, caption, columns, rows, folded=by_group)


def _verdict(metrics: OrderMetrics) -> str:
    if metrics.p_against_converter is None:
        return ""
    test = f"(p = {metrics.p_against_converter:.2g})"
    if metrics.p_against_converter >= SIGNIFICANCE:
        return f" That shows no difference {test}."
    return f" The model {'helps' if metrics.corrected > metrics.made_worse else 'does harm'} {test}."


def _answers(findings: Findings, best: EpochFindings) -> Iterator[str]:
    """The benchmark that was tuned on proves nothing, and so is not among them."""
    for name, orders in best.benchmarks.items():
        if name != findings.tuned_on:
            order = "mixed" if findings.tuned_on else "lm_context_sum"
            model, converter = orders[order]["all"], orders["converter"]["all"]
            subject = "the model's score mixed with the converter's rank" if findings.tuned_on else "the model"
            yield (
                f"On {name}, {subject} puts a right candidate first in {model.top1:.1%} of {model.cases:,} cases, and "
                f"the converter in {converter.top1:.1%}.{_verdict(model)}"
            )
    loss = f"{best.validation.bits_per_character:.3f} bits per character"
    if findings.test:
        loss += f" there, and {findings.test.bits_per_character:.3f} on the test split"
    yield f"The best epoch on validation text is {best.epoch} of {len(findings.epochs)}, with {loss}."


def _details(findings: Findings, best: EpochFindings) -> Iterator[str]:
    for name, orders in best.benchmarks.items():
        if "fewest_tokens" in orders:
            model, blind = orders["lm_context_sum"]["all"], orders["fewest_tokens"]["all"]
            yield (
                f"On {name}, the model's score alone is right in {model.top1:.1%} of cases, and a scorer that knows "
                f"nothing in {blind.top1:.1%} (p = {model.p_against_fewest_tokens:.2g})."
            )
        if reasons := best.fallbacks.get(name):
            counts = "; ".join(f"{reason}: {cases:,}" for reason, cases in reasons.items())
            yield f"Some cases of {name} cannot be scored, and keep the converter's order ({counts})."
    if findings.tuned_on:
        yield f"The order mixed was tuned on {findings.tuned_on} alone, so its figures there are too favourable."
    yield from overlap_note(findings.heldout_overlap, "validation")
    if findings.test:
        yield from overlap_note(findings.heldout_overlap, "test")


def section(findings: Findings) -> Section:
    epochs, best = findings.epochs, findings.epochs[findings.best_epoch - 1]
    parts: list[Part] = []
    if best.benchmarks:
        parts.append(_reranking_table("reranking", "Reranking at the best epoch", [best], by_group=False))
    for name in best.benchmarks:
        parts.append(Figure(f"reranking-{name}", f"Reranking {name}, by epoch.", partial(_draw_accuracy, epochs, name)))
    parts.append(Figure("bits-by-epoch", "Validation text, by epoch.", partial(_draw_validation, epochs)))
    parts.append(_validation_table(epochs))
    if best.benchmarks:
        parts.append(_reranking_table("reranking-by-epoch", "Reranking by epoch and group", epochs, by_group=True))
    orders = {order for each in best.benchmarks.values() for order in each}
    terms = {term: meaning for term, meaning in TERMS.items() if term in orders or term in ("case", "epoch")}
    answer = " ".join(_answers(findings, best))
    return Section("Does the language model help a converter?", answer, list(_details(findings, best)), parts, terms)
