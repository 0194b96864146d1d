"""The fairness study's findings, from those of its jobs."""

from pathlib import Path
from typing import Any

from mergelab.files import read_json
from mergelab.studies.fairness.examples import choose_example
from mergelab.studies.fairness.findings import Balance, Curve, Entry, Findings, TokenCosts
from mergelab.studies.fairness.names import BALANCED
from mergelab.studies.fairness.texts import TextIndex, read_text


def gather_findings(
    outline: dict[str, Any],
    entries: list[Path],
    text_names: list[str],
    texts: list[Path],
    example_text: Path,
    sweep: Path | None,
    overlap: Path | None,
    balance: Path | None,
    curve: Path | None,
    costs: Path | None,
) -> Findings:
    """`entries` go with the outline's tokenizers."""
    by_name = dict(zip(outline["tokenizers"], map(Entry.read, entries), strict=True))
    for name, token_costs in read_json(costs).items() if costs else []:
        by_name[name].token_costs = TokenCosts.model_validate(token_costs)
    if curve:
        by_name[BALANCED].curve = Curve.read(curve)
    topics = {name: TextIndex.read(index).topics for name, index in zip(text_names, texts, strict=True)}
    spreads = {name: entry.blocks[outline["blocks"][0]].spread for name, entry in by_name.items() if entry.ranked}
    return Findings(
        **outline,
        recommended=BALANCED if balance else None,
        ranking=sorted(spreads, key=spreads.__getitem__),
        heldout_topics_train=topics["train"],
        heldout_topics_validation=topics.get("validation", []),
        heldout_topics_test=topics.get("test", []),
        heldout_overlap=read_json(overlap) if overlap else None,
        sweep=read_json(sweep) if sweep else [],
        balance=Balance.read(balance) if balance else None,
        example=choose_example(read_text(example_text)),
        **by_name,
    )
