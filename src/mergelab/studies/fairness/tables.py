"""The tables of the fairness study."""

from collections.abc import Iterator

from mergelab.errors import listing
from mergelab.report.names import language_name
from mergelab.report.parts import Column, Table, columns
from mergelab.studies.fairness.findings import Balance, Entry, Findings
from mergelab.studies.fairness.names import BALANCED, PLAIN, TEST_BLOCK, text_of
from mergelab.studies.shared.wording import interval_cells, with_interval
from mergelab.trainers.balancing.record import COST_NAMES

SUMMARY = {
    "spread": "",  # the section's terms explain it
    "mean": "The mean of the languages' fertilities.",
    "worst": "The highest of the languages' fertilities.",
}
TOKENIZER, LANGUAGE = columns("", "tokenizer", "language")
VOCABULARY = Column("vocabulary", ",d", "How many different tokens the tokenizer has.", unit="tokens")
REMARK = Column("remark", "", "Why a row's figures should not be set against the others.")
FERTILITY_UNIT = "tokens a unit"
AGAINST_PLAIN = "The share by which it takes more tokens than plain_bpe"


def _remark(entry: Entry, block: str) -> str:
    fidelity = entry.blocks[block].fidelity
    remarks = {
        "optimistic: has seen this text": block in entry.optimistic,
        f"loses up to {fidelity.worst_lost_share:.3%} of the text": fidelity.marked,
        "not ranked": not entry.ranked,
    }
    return "; ".join(remark for remark, applies in remarks.items() if applies)


def _cost_table(study: Findings, balance: Balance) -> Table:
    unit = COST_NAMES[balance.cost]
    headings = [
        TOKENIZER,
        VOCABULARY,
        Column("worst language", "", "The language with the highest cost."),
        *with_interval("worst cost", ".3f", "The highest of the languages' costs.", unit),
        *with_interval("worst against plain", "+.1%", "The share by which its worst cost exceeds that of plain_bpe."),
        Column("mean cost", ".3f", "The mean of the languages' costs.", unit=unit),
        *with_interval("total against plain", "+.1%", f"{AGAINST_PLAIN}, over all languages."),
        REMARK,
    ]
    rows = [
        [
            name,
            study.entries[name].vocab,
            language_name(costs.worst_language),
            *interval_cells(costs.worst),
            *interval_cells(costs.worst_against_plain),
            costs.mean,
            *interval_cells(costs.total_against_plain),
            _remark(study.entries[name], TEST_BLOCK),
        ]
        for name, costs in study.token_costs.items()
    ]
    return Table("token-costs", f"Cost in tokens on the test topics ({COST_NAMES[balance.cost]})", headings, rows)


def _cost_by_language_table(study: Findings, balance: Balance) -> Table:
    headings = [
        TOKENIZER,
        LANGUAGE,
        *with_interval("cost", ".3f", unit=COST_NAMES[balance.cost]),
        *with_interval("against plain", "+.1%", f"{AGAINST_PLAIN}, in this language."),
    ]
    rows = [
        [name, language_name(lang), *interval_cells(cost), *interval_cells(costs.against_plain[lang])]
        for name, costs in study.token_costs.items()
        for lang, cost in costs.by_language.items()
    ]
    caption = f"Each language's cost on the test topics ({COST_NAMES[balance.cost]})"
    return Table("token-costs-by-language", caption, headings, rows, folded=True)


def _fits_table(balance: Balance) -> Table:
    meaning = (
        "The fit that counts each text once (plain), one in which all texts weigh the same, those of the search for "
        "weights, and two in which the last tenth of the merges, or all, go to the language then worst off."
    )
    headings = [
        Column("fit", "", meaning),
        *columns(".4f", "worst cost", "mean cost", unit=COST_NAMES[balance.cost]),
        Column("chosen", "", f"The fit that is saved as {BALANCED}. The plain one is {PLAIN}."),
    ]
    rows = [[fit.name, fit.worst, fit.mean, "yes" if fit == balance.chosen else ""] for fit in balance.fits]
    caption = f"The fits that {BALANCED} was chosen from, on the {text_of(balance.chosen_on)}"
    return Table("balanced-fits", caption, headings, rows, folded=True)


def _fertility_table(study: Findings, block: str) -> Table:
    measured = study.measures(block)
    languages = list(next(iter(measured.values())).fertility)
    headings = [
        TOKENIZER,
        VOCABULARY,
        *columns(".4f", *map(language_name, languages), unit=FERTILITY_UNIT),
        *(column for key, meaning in SUMMARY.items() for column in with_interval(key, ".4f", meaning, FERTILITY_UNIT)),
        Column("gini", ".4f", "The Gini coefficient of the fertilities: 0 where all are equal."),
        Column("score", ",.1f", "1000 over the spread."),
        Column("tokens", ",d", "The tokens of the whole text, in all languages."),
        REMARK,
    ]
    rows = [
        [
            name,
            study.entries[name].vocab,
            *measures.fertility.values(),
            *(cell for key in SUMMARY for cell in (getattr(measures, key), getattr(measures.intervals, key, None))),
            measures.gini,
            measures.score,
            sum(measures.tokens.values()),
            _remark(study.entries[name], block),
        ]
        for name, measures in measured.items()
    ]
    return Table(f"fertility-{block}", f"Fertility on the {text_of(block)}", headings, rows)


def _further_table(study: Findings, block: str) -> Table:
    measured = study.measures(block)
    metrics = {metric.name: metric for measures in measured.values() for metric in measures.by_language()}
    del metrics["fertility"]  # it comes first, with its interval
    headings = [TOKENIZER, LANGUAGE, *with_interval("fertility", ".4f", unit=FERTILITY_UNIT)]
    headings += [Column(metric.heading, metric.format, metric.meaning, unit=metric.unit) for metric in metrics.values()]
    rows = []
    for name, measures in measured.items():
        values = {metric.name: metric.values for metric in measures.by_language()}
        for lang, fertility in measures.fertility.items():
            interval = measures.intervals.fertility[lang] if measures.intervals else None
            further = [values.get(metric, {}).get(lang) for metric in metrics]
            rows.append([name, language_name(lang), fertility, interval, *further])
    return Table(f"costs-{block}", f"Further measures on the {text_of(block)}", headings, rows, folded=True)


def _sweep_table(study: Findings) -> Table:
    blocks = list(study.sweep[0].blocks)
    headings = [
        Column("weights", "", f"The weights of {listing(map(language_name, study.languages), 30)}, in that order."),
        *columns(".4f", *(f"{key} ({text_of(block)})" for block in blocks for key in SUMMARY), unit=FERTILITY_UNIT),
    ]
    rows = [
        [
            " : ".join(map(str, entry.weights or [])),
            *(getattr(entry.blocks[block], key) for block in blocks for key in SUMMARY),
        ]
        for entry in study.sweep
    ]
    return Table("sweep", "Fertility for each vector of weights in the sweep", headings, rows, folded=True)


def fairness_tables(study: Findings) -> Iterator[Table]:
    if study.balance and study.token_costs:
        yield _cost_table(study, study.balance)
        yield _cost_by_language_table(study, study.balance)
    if study.balance:
        yield _fits_table(study.balance)
    yield from (_fertility_table(study, block) for block in study.blocks)
    if study.sweep:
        yield _sweep_table(study)
    yield from (_further_table(study, block) for block in study.blocks)
