"""The compare study's tables."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from mergelab.metrics.checks import TokenSet
from mergelab.metrics.comparing import Comparison
from mergelab.metrics.intervals import Estimate
from mergelab.report.names import language_name
from mergelab.report.parts import Column, Table
from mergelab.studies.compare.findings import Choice, Findings
from mergelab.studies.shared.wording import interval_cells, with_interval
from mergelab.trainers.balancing.record import COST_NAMES

TOKENIZER, LANGUAGE = Column("tokenizer"), Column("language")
MOST_PAIRS = 15


class Cost(NamedTuple):
    key: str
    name: str  # a plural
    comparison: Comparison


def costs_of(findings: Findings) -> list[Cost]:
    """Those that were measured, the most telling first."""
    names = {"transformer": "transformer bits", "bigram": "bigram bits", "tokens": "tokens"}
    costs = [Cost(key, name, found) for key, name in names.items() if (found := getattr(findings.comparisons, key))]
    return [*costs[1:], costs[0]] if findings.undertrained else costs


def figure_name(choice: Choice) -> str:
    """Of the figure that the choice went by."""
    if choice.cost:
        return f"worst language's {COST_NAMES[choice.cost.cost]}"
    return f"{choice.model} bits per byte" if choice.model else "tokens per byte"


def standings(choice: Choice) -> Table:
    meaning = f"The share by which the test figure of {choice.name} exceeds this rival's. Below 0 it is ahead."
    columns = [
        TOKENIZER,
        Column("size", ",d", "The vocabulary size that the config asks for.", unit="tokens"),
        Column(
            "on validation", ".4f", "The figure that the choice went by. Lower is better.", unit=figure_name(choice)
        ),
        Column("on test", ".4f", "The same figure on the test topics.", unit=figure_name(choice)),
        *with_interval("the recommended against it", "+.2%", meaning),
        Column("standing"),
    ]
    roles = dict.fromkeys(choice.best_by_size.values(), "best of its size")
    roles |= dict.fromkeys(choice.tied_with, "tied") | {choice.name: "recommended"}
    rows = [
        [name, each.size, each.validation, each.test, *interval_cells(each.lead_on_test), roles.get(name, "")]
        for name, each in choice.standings.items()
    ]
    return Table("compare-choice", f"The choice, by {figure_name(choice)}", columns, rows)


def _models(findings: Findings) -> list[Cost]:
    return [cost for cost in costs_of(findings) if cost.key != "tokens"]


def _bits_columns(findings: Findings) -> list[Column]:
    meaning = "The {} model's loss on the test text, over the text's UTF-8 bytes. Lower is better."
    pairs = (with_interval(f"{cost.name} per byte", ".4f", meaning.format(cost.key)) for cost in _models(findings))
    return [column for pair in pairs for column in pair]


def _cost_unit(findings: Findings) -> str:
    return COST_NAMES[findings.choice.cost.cost] if findings.choice and findings.choice.cost else ""


def overview(findings: Findings) -> Table:
    columns = [
        TOKENIZER,
        Column("vocabulary", ",d", "The number of tokens, with special and byte tokens.", unit="tokens"),
        Column("test tokens", ",d", "The tokens that the test text takes, in all languages."),
        *_bits_columns(findings),
        Column("worst language", "", "The language with the highest cost."),
        *with_interval("worst cost", ".3f", "The highest of the languages' costs.", _cost_unit(findings)),
        Column("seen in training", ".1%", "The share of the test text that its own training text has, line for line."),
        Column("left out", "", "The comparisons that the tokenizer is left out of, because it loses text."),
    ]
    rows = []
    for name, entry in findings.tokenizers.items():
        bits = [cell for cost in _models(findings) for cell in interval_cells(cost.comparison.per_byte[name].overall)]
        left_out = ", ".join(cost.name for cost in costs_of(findings) if name in cost.comparison.left_out)
        costs = entry.token_costs
        worst = [costs and language_name(costs.worst_language), *interval_cells(costs.worst if costs else None)]
        rows.append([name, entry.vocab, sum(entry.tokens.values()), *bits, *worst, entry.repeated_share, left_out])
    return Table("compare-overview", "Each tokenizer on the test text", columns, rows)


def differences(findings: Findings) -> Iterator[Table]:
    """Over all languages for each pair, or among many only against the baseline; and by language against that."""
    costs = costs_of(findings)
    meaning = "How many more {} the tokenizer needs than the one that it is set against. Below 0 it needs fewer."
    columns = [
        column for cost in costs for column in with_interval(f"more {cost.name}", "+.2%", meaning.format(cost.name))
    ]
    overall: dict[tuple[str, ...], dict[str, Estimate]] = {}
    by_language: dict[tuple[str, ...], dict[str, Estimate]] = {}
    for cost in reversed(costs):
        pairs = cost.comparison.differences
        for each in pairs if len(pairs) <= MOST_PAIRS else [pair for pair in pairs if pair.against == pairs[0].against]:
            pair = f"{each.tokenizer} against {each.against}"
            overall.setdefault((pair,), {})[cost.key] = each.overall
            for lang, estimate in each.by_language.items():
                by_language.setdefault((pair, language_name(lang)), {})[cost.key] = estimate

    def rows(estimates: dict[tuple[str, ...], dict[str, Estimate]]) -> list[list[object]]:
        return [
            [*names, *(cell for cost in costs for cell in interval_cells(by_cost.get(cost.key)))]
            for names, by_cost in estimates.items()
        ]

    if overall:
        caption = "Paired differences on the test text. An interval that includes 0 shows none"
        yield Table("compare-differences", caption, [Column("pair"), *columns], rows(overall), bool(findings.choice))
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
        *with_interval(fertility.heading, fertility.format, fertility.meaning, fertility.unit),
        *(Column(row.heading, row.format, row.meaning, unit=row.unit) for row in declared.values()),
    ]
    rows = []
    for name, entry in findings.tokenizers.items():
        for lang in findings.languages:
            estimates = (cost.comparison.per_byte[name].by_language[lang] for cost in _models(findings))
            bits = [cell for estimate in estimates for cell in interval_cells(estimate)]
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
    columns = [TOKENIZER, *(Column(row.heading, row.format, row.meaning, unit=row.unit) for row in declared.values())]
    return Table("compare-checks", "Checks before shipping", columns, rows)


def _last_loss(by_seed: list[list[tuple[int, float]]]) -> float | None:
    return fmean(losses[-1][1] for losses in by_seed) if by_seed and all(by_seed) else None


def transformers(findings: Findings) -> Iterator[Table]:
    columns = [
        TOKENIZER,
        Column("parameters", ",d", "All of a model's weights. A larger vocabulary has more embeddings."),
        Column("without embeddings", ",d", "The weights of its layers, which are the same for every tokenizer."),
        Column("context in tokens", ",d", "It holds about the same bytes of text for every tokenizer."),
        Column("tokens learned", ",d", "The tokens of the training passages, which are the same text for all."),
        Column("arithmetic", ".2e", "The floating-point operations of training one model."),
        Column("range of seeds", ".4f", "The lowest and highest bits per byte among the seeds.", is_interval=True),
        Column("last training loss", ".3f", "The mean over the seeds.", unit="nats a token"),
        Column(
            "last validation loss", ".3f", "Far above the training loss, it means overfitting.", unit="nats a token"
        ),
    ]
    rows = []
    for name, entry in findings.tokenizers.items():
        if model := entry.transformer:
            sizes = model.parameters, model.non_embedding_parameters, model.context, model.tokens_seen, model.flops
            by_seed = min(model.bits_per_byte_by_seed), max(model.bits_per_byte_by_seed)
            rows.append([name, *sizes, by_seed, *map(_last_loss, (model.training_losses, model.validation_losses))])
    if rows:
        yield Table("compare-transformers", "The transformers", columns, rows)


def gaps(findings: Findings) -> Iterator[Table]:
    """A tokenizer whose pattern allows no bound has no row."""
    columns = [
        TOKENIZER,
        Column("pattern"),
        Column("size", ",d", unit="tokens"),
        Column("training tokens", ",d"),
        Column("bound", ",d", "On this text, no vocabulary of this pattern and size takes fewer.", unit="tokens"),
        Column("gap", ".2%", "The share by which its training tokens exceed the bound."),
    ]
    rows = [
        [name, bound.design, bound.vocab_size, each.tokens, bound.bound, each.gap]
        for bound in findings.bounds
        for name, each in bound.tokenizers.items()
    ]
    if rows:
        yield Table("compare-bounds", "How far each is from the best possible, on the training split", columns, rows)
