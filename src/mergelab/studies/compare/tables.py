"""The compare study's tables."""

from collections.abc import Iterator
from typing import NamedTuple

from mergelab.metrics.checks import TokenSet
from mergelab.metrics.comparing import Comparison
from mergelab.metrics.intervals import Estimate
from mergelab.report.names import language_name
from mergelab.report.parts import Column, Table
from mergelab.studies.compare.findings import Findings

TOKENIZER, LANGUAGE = Column("tokenizer"), Column("language")


class Cost(NamedTuple):
    key: str
    name: str  # a plural
    comparison: Comparison


def costs_of(findings: Findings) -> list[Cost]:
    """Those that were measured, the most telling first."""
    names = {"transformer": "transformer bits", "bigram": "bigram bits", "tokens": "tokens"}
    return [Cost(key, name, found) for key, name in names.items() if (found := getattr(findings.comparisons, key))]


def _columns(heading: str, form: str, meaning: str = "") -> list[Column]:
    return [Column(heading, form, meaning), Column(f"{heading}, 95% interval", form, is_interval=True)]


def _cells(estimate: Estimate | None) -> list[object]:
    if not estimate:
        return [None, None]
    return [estimate.mean, None if estimate.lower is None else (estimate.lower, estimate.upper)]


def _models(findings: Findings) -> list[Cost]:
    return [cost for cost in costs_of(findings) if cost.key != "tokens"]


def _bits_columns(findings: Findings) -> list[Column]:
    meaning = "The {} model's loss on the test text, over the text's UTF-8 bytes. Lower is better."
    pairs = (_columns(f"{cost.name} per byte", ".4f", meaning.format(cost.key)) for cost in _models(findings))
    return [column for pair in pairs for column in pair]


def overview(findings: Findings) -> Table:
    columns = [
        TOKENIZER,
        Column("vocabulary", ",d", "The number of tokens, with special and byte tokens."),
        Column("test tokens", ",d", "The tokens that the test text takes, in all languages."),
        *_bits_columns(findings),
        Column("left out", "", "The comparisons that the tokenizer is left out of, because it loses text."),
    ]
    rows = []
    for name, entry in findings.tokenizers.items():
        bits = [cell for cost in _models(findings) for cell in _cells(cost.comparison.per_byte[name].overall)]
        left_out = ", ".join(cost.name for cost in costs_of(findings) if name in cost.comparison.left_out)
        rows.append([name, entry.vocab, sum(entry.tokens.values()), *bits, left_out])
    return Table("compare-overview", "Each tokenizer on the test text", columns, rows)


def differences(findings: Findings) -> Iterator[Table]:
    """Over all languages for each pair, and by language against the baseline."""
    costs = costs_of(findings)
    meaning = "How many more {} the tokenizer needs than the one that it is set against. Below 0 it needs fewer."
    columns = [column for cost in costs for column in _columns(f"more {cost.name}", "+.2%", meaning.format(cost.name))]
    overall: dict[tuple[str, ...], dict[str, Estimate]] = {}
    by_language: dict[tuple[str, ...], dict[str, Estimate]] = {}
    for cost in reversed(costs):
        for each in cost.comparison.differences:
            pair = f"{each.tokenizer} against {each.against}"
            overall.setdefault((pair,), {})[cost.key] = each.overall
            for lang, estimate in each.by_language.items():
                by_language.setdefault((pair, language_name(lang)), {})[cost.key] = estimate

    def rows(estimates: dict[tuple[str, ...], dict[str, Estimate]]) -> list[list[object]]:
        return [
            [*names, *(cell for cost in costs for cell in _cells(by_cost.get(cost.key)))]
            for names, by_cost in estimates.items()
        ]

    if overall:
        caption = "Paired differences. An interval that includes 0 shows no difference"
        yield Table("compare-differences", caption, [Column("pair"), *columns], rows(overall), len(overall) > 15)
    if by_language and len(findings.languages) > 1:
        named = [Column("pair"), LANGUAGE, *columns]
        yield Table("compare-differences-by-language", "Paired differences by language", named, rows(by_language), True)


def by_language(findings: Findings) -> Table:
    """A column for every declared metric."""
    metrics = {name: {row.name: row for row in entry.by_language()} for name, entry in findings.tokenizers.items()}
    declared = {key: row for rows in metrics.values() for key, row in rows.items() if key != "fertility"}
    fertility = next(iter(metrics.values()))["fertility"]
    columns = [
        TOKENIZER,
        LANGUAGE,
        *_bits_columns(findings),
        *_columns(fertility.heading, fertility.format, fertility.meaning),
        *(Column(row.heading, row.format, row.meaning) for row in declared.values()),
    ]
    rows = []
    for name, entry in findings.tokenizers.items():
        for lang in findings.languages:
            estimates = (cost.comparison.per_byte[name].by_language[lang] for cost in _models(findings))
            bits = [cell for estimate in estimates for cell in _cells(estimate)]
            interval = entry.intervals.fertility[lang] if entry.intervals else None
            values = [metrics[name][key].values[lang] if key in metrics[name] else None for key in declared]
            rows.append([name, language_name(lang), *bits, entry.fertility[lang], interval, *values])
    return Table("compare-by-language", "Every measure by language", columns, rows, folded=True)


def checks(findings: Findings) -> Table:
    found = {name: {row.name: row for row in entry.checks.rows()} for name, entry in findings.tokenizers.items()}
    declared = {key: row for rows in found.values() for key, row in rows.items()}
    rows = []
    for name, own in found.items():
        values = (own[key].values if key in own else None for key in declared)
        rows.append([name, *(value.count if isinstance(value, TokenSet) else value for value in values)])
    columns = [TOKENIZER, *(Column(row.heading, row.format, row.meaning) for row in declared.values())]
    return Table("compare-checks", "Checks before shipping", columns, rows)


def transformers(findings: Findings) -> Iterator[Table]:
    columns = [
        TOKENIZER,
        Column("parameters", ",d", "All of a model's weights. A larger vocabulary has more embeddings."),
        Column("without embeddings", ",d", "The weights of its layers, which are the same for every tokenizer."),
        Column("context in tokens", ",d", "It holds about the same bytes of text for every tokenizer."),
        Column("tokens learned", ",d", "The tokens of the training passages, which are the same text for all."),
        Column("arithmetic", ".2e", "The floating-point operations of training one model."),
        Column("range of seeds", ".4f", "The lowest and highest bits per byte among the seeds.", is_interval=True),
    ]
    rows = []
    for name, entry in findings.tokenizers.items():
        if model := entry.transformer:
            sizes = model.parameters, model.non_embedding_parameters, model.context, model.tokens_seen, model.flops
            rows.append([name, *sizes, (min(model.bits_per_byte_by_seed), max(model.bits_per_byte_by_seed))])
    if rows:
        yield Table("compare-transformers", "The transformers", columns, rows)
