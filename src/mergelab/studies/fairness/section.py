"""The fairness study's section of the report."""

from collections.abc import Iterator

from mergelab.errors import listing
from mergelab.report.names import credit, language_name
from mergelab.report.parts import Part, Recommendation, Section, overlap_note
from mergelab.studies.fairness.figures import fairness_figures
from mergelab.studies.fairness.findings import Balance, Findings, TokenCosts
from mergelab.studies.fairness.names import BALANCED, DESCRIPTIONS, PLAIN, TEST_BLOCK, text_of
from mergelab.studies.fairness.tables import fairness_tables
from mergelab.studies.shared.wording import (
    COST_MEANINGS,
    languages_named,
    more_or_fewer,
    readiness_facts,
    share_text,
    splits,
    whether_shown,
)
from mergelab.trainers.balancing.record import COST_UNITS


def _costs(study: Findings, balance: Balance) -> str:
    """How `balanced` fares against the plain fit."""
    if study.token_costs:
        ours, plain = (
            {lang: cost.mean for lang, cost in study.token_costs[name].by_language.items()}
            for name in (BALANCED, PLAIN)
        )
        text = text_of(TEST_BLOCK)
    else:
        ours, plain = balance.chosen.costs, balance.fits[0].costs
        text = f"{text_of(balance.chosen_on)} that it was chosen on"
    worst, plain_worst = max(ours, key=ours.__getitem__), max(plain, key=plain.__getitem__)
    change = ours[worst] / plain[plain_worst] - 1
    sentences = [
        f"On the {text}, the worst language under {BALANCED} is {language_name(worst)}, at {ours[worst]:.2f} "
        f"{COST_UNITS[balance.cost]}. That is {share_text(change)} {'above' if change > 0 else 'below'} the worst "
        f"under {PLAIN}, which is {language_name(plain_worst)} at {plain[plain_worst]:.2f}."
    ]
    if balance.no_difference_because:
        sentences.append(f"No difference is shown, because {balance.no_difference_because}.")
    elif study.token_costs and (difference := study.token_costs[BALANCED].worst_against_plain):
        sentences.append(whether_shown(difference))
    return " ".join(sentences)


def _price(costs: TokenCosts) -> str:
    dearest = max(costs.against_plain, key=lambda lang: costs.against_plain[lang].mean)
    return (
        f"Against {PLAIN}, {language_name(dearest)} fares worst, with "
        f"{more_or_fewer(costs.against_plain[dearest].mean)} tokens. All languages together take "
        f"{more_or_fewer(costs.total_against_plain.mean)}."
    )


def _answer(study: Findings) -> str:
    if not study.balance:
        return (
            f"None is recommended here, because the study did not build {BALANCED}. Its tokenizers even out fertility, "
            "which cannot be compared between languages and can cost many tokens."
        )
    return _costs(study, study.balance)


def _caveats(study: Findings, balance: Balance) -> Iterator[str]:
    if balance.chosen_on == "train":
        yield "There are no validation topics, so it was balanced on its own training text, which hides real costs."
    if balance.pattern is None:
        yield "Under the design metaspace, a leading space and the character ▁ do not come back exactly."
    if study.untrained_languages:
        yield f"It had no training text in {languages_named(study.untrained_languages)}."


def _recommendation(study: Findings) -> Recommendation | None:
    if not (balance := study.balance) or not study.corpus:
        return None
    purpose = (
        f"The least cost to the worst off of {languages_named(study.languages)}, on text like the corpus "
        f"'{study.corpus}', with {study.entries[BALANCED].vocab:,} tokens."
    )
    facts = [
        ("For", " ".join([purpose, *balance.cost_notes])),
        ("Chosen", f"On the {text_of(balance.chosen_on)}, among {len(balance.fits)} fits, of which {PLAIN} is one."),
    ]
    if balance.tied_with_plain:
        facts.append(("Tied with", f"{PLAIN}, which is not shown to be worse there."))
    elif balance.tied_with_plain is not None:
        facts.append(("Tied with", f"None: {PLAIN} is shown to be worse there."))
    facts.append(("Measured", _costs(study, balance)))
    if study.token_costs:
        facts.append(("Cost to a language", _price(study.token_costs[BALANCED])))
    facts += readiness_facts(balance.readiness, list(_caveats(study, balance)))
    return Recommendation(BALANCED, f"fairness/{BALANCED}/tokenizer.json", f"Use the tokenizer {BALANCED}", facts)


def _details(study: Findings) -> Iterator[str]:
    judged, entries = study.blocks[0], study.entries
    if study.balance:
        yield (
            f"{BALANCED} was chosen from {len(study.balance.fits)} fits on the {text_of(study.balance.chosen_on)}. It "
            "has the least mean cost among those whose worst cost is within 0.5% of the least."
        )
        yield from study.balance.cost_notes
    if study.token_costs:
        yield _price(study.token_costs[BALANCED])
    if solved := study.token_costs.get("generalist_solved"):
        yield (
            f"Evening out fertility instead, as generalist_solved does, takes "
            f"{more_or_fewer(solved.total_against_plain.mean)} tokens than {PLAIN}. Its worst language, "
            f"{language_name(solved.worst_language)}, costs {solved.worst.mean:.2f}, where that of {BALANCED} costs "
            f"{study.token_costs[BALANCED].worst.mean:.2f}."
        )
    if judged != TEST_BLOCK:
        yield "Nothing was held out, so these figures do not show how a tokenizer does on new text."
    elif study.target and "submission" in entries:
        pages, heldout = (entries["submission"].blocks[block] for block in (study.target, judged))
        yield (
            f"On its own pages, submission has a spread of {pages.spread:.4f} and a mean fertility of "
            f"{pages.mean:.4f}. On the test topics it has {heldout.spread:.4f} and {heldout.mean:.4f}."
        )
    if study.untrained_languages:
        untrained = listing(map(language_name, study.untrained_languages))
        yield f"The training topics have no text in {untrained}."
    if reason := next(iter(study.measures(judged).values())).no_intervals_because:
        yield f"There are no intervals on the {text_of(judged)}, because {reason}."
    joined = [name for name, entry in entries.items() if entry.kind != "baseline" and name not in (BALANCED, PLAIN)]
    if joined and study.tokenizer_files:  # findings without those files joined the text for every tokenizer
        yield (
            f"The fertilities of {listing(joined)} are those of each language's documents joined by line ends. All "
            "other figures count each document apart."
        )
    yield from overlap_note(study.heldout_overlap)


def _terms(study: Findings) -> dict[str, str]:
    terms = {}
    if study.blocks[0] == TEST_BLOCK:
        terms["topics"] = (
            "The corpus is split by topic. Tokenizers learn from the training topics, choices are made on the "
            "validation topics, and the test topics are only measured."
        )
    if study.balance:
        terms["cost"] = COST_MEANINGS[study.balance.cost]
    terms["fertility"] = (
        "Tokens a unit, where a unit is a word, a number or another visible character. Languages put different "
        "amounts into a word, so equal fertility is not equal cost."
    )
    terms["spread"] = "The highest of the languages' fertilities less the lowest."
    if study.target:
        terms["target pages"] = f"The corpus {study.target}, a second text that every tokenizer is measured on."
    if study.sweep:
        terms["sweep"] = "One fit for each vector of weights in the config. A weight of 2 counts a text twice."
    for name, entry in study.entries.items():
        if entry.kind == "baseline":
            terms[name] = f"A baseline. {entry.credit or credit(name) or 'Another section of the config makes it.'}"
        else:
            terms[name] = DESCRIPTIONS[name]
    return terms


def section(findings: Findings) -> Section:
    tables = list(fairness_tables(findings))
    parts: list[Part] = [
        *fairness_figures(findings),
        *(table for table in tables if not table.folded),
        splits(findings.example, {name: entry.example for name, entry in findings.entries.items()}),
        *(table for table in tables if table.folded),
    ]
    details, terms = list(_details(findings)), _terms(findings)
    title, recommendation = "What does each language pay?", _recommendation(findings)
    return Section(title, _answer(findings), details, parts, terms, recommendation, findings.tokenizer_files)
