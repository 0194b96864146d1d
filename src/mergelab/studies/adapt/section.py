"""The section on the models that were given another tokenizer."""

from collections.abc import Iterator

from mergelab.report.parts import Column, Section, Table
from mergelab.studies.adapt.findings import AdaptedModel, Findings

COLUMNS = [
    Column("model"),
    Column("text", "", "Held-out text is like the training text. The original model already served the other."),
    Column("bytes", ",d", "How much text was measured."),
    Column("tokens before", ",d", "Under the original model's own tokenizer."),
    Column("tokens after", ",d"),
    Column("bits per byte before", ".3f", "How badly the original model predicts the text. Lower is better."),
    Column("bits per byte after", ".3f"),
    Column("change", "+.1%", "In bits per byte. Below zero is a gain."),
    Column("95% interval", "+.1%", "Of the change, over the excerpts that were measured.", is_interval=True),
]
TERMS = {
    "row": "A token's vector in a model's embeddings or head. Only the rows of new tokens are trained.",
}


def _answer(name: str, adapted: AdaptedModel) -> str:
    changes = [
        f"{abs(each.change.mean):.1%} {'fewer' if each.change.mean < 0 else 'more'} bits per byte on {text} text"
        for text, each in adapted.measurements.items()
        if each.change
    ]
    if not changes:
        return f"{name} cannot be compared with {adapted.model}, because a tokenizer has unknown tokens in the text."
    return f"Against {adapted.model}, {name} takes {', and '.join(changes)}."


def _details(name: str, adapted: AdaptedModel) -> Iterator[str]:
    commit = f" at commit {adapted.commit[:10]}" if adapted.commit else ""
    made = f"{name} is {adapted.model}{commit} with the tokenizer {adapted.tokenizer}, and is in adapt/{name}/."
    yield " ".join([made, *adapted.summary()])
    seen = ["The tokenizer may have been trained on the test split."] * adapted.is_seen_by_tokenizer
    if cautions := [*adapted.cautions(), *seen]:
        yield f"{name}: {' '.join(cautions)}"


def section(findings: Findings) -> Section:
    rows = [
        [
            name,
            text,
            each.bytes,
            each.tokens_before,
            each.tokens_after,
            each.bits_per_byte_before,
            each.bits_per_byte_after,
            each.change and each.change.mean,
            each.change and (each.change.lower, each.change.upper),
        ]
        for name, adapted in findings.root.items()
        for text, each in adapted.measurements.items()
    ]
    return Section(
        "Is the model better with its new tokenizer?",
        " ".join(_answer(name, adapted) for name, adapted in findings.root.items()),
        [line for name, adapted in findings.root.items() for line in _details(name, adapted)],
        [Table("adapt", "Each model before and after", COLUMNS, rows)],
        TERMS,
    )
