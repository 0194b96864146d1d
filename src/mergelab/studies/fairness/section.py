"""The fairness study's section of the report."""

from collections.abc import Iterator

from mergelab.errors import listing
from mergelab.metrics.intervals import Estimate
from mergelab.report.names import credit, language_name
from mergelab.report.parts import Part, Recommendation, Section, Splits, overlap_note
from mergelab.studies.fairness.figures import fairness_figures
from mergelab.studies.fairness.findings import Balance, Findings
from mergelab.studies.fairness.names import BALANCED, COST_MEANINGS, DESCRIPTIONS, PLAIN, TEST_BLOCK, text_of
from mergelab.studies.fairness.tables import fairness_tables
from mergelab.trainers.balancing.record import COST_UNITS

FILE = f"fairness/{BALANCED}/tokenizer.json"
MOST_EXAMPLES = 20  # languages


def _more_or_fewer(share: float) -> str:
    return f"{abs(share):.1%} {'more' if share >= 0 else 'fewer'}"


def _noise_note(worst: Estimate, plain_worst: float) -> str:
    if worst.lower is not None and worst.upper is not None and worst.lower <= plain_worst <= worst.upper:
        return f" The latter lies within the 95% interval of {BALANCED}, {worst.lower:.2f} to {worst.upper:.2f}."
    return ""


def _answer(study: Findings) -> str:
    """The recommendation never depends on test topics. They only say how it fares."""
    if not (balance := study.balance):
        return (
            f"None is recommended, because the study did not build {BALANCED}. Its tokenizers even out fertility, "
            "which cannot be compared between languages and can cost many tokens."
        )
    if study.token_costs:
        ours, plain = (
            {lang: cost.mean for lang, cost in study.token_costs[name].by_language.items()}
            for name in (BALANCED, PLAIN)
        )
        text = text_of(TEST_BLOCK)
        more = _more_or_fewer(study.token_costs[BALANCED].total_against_plain.mean)
        total = f" Over all languages it takes {more} tokens than plain BPE."
        total = _noise_note(study.token_costs[BALANCED].worst, max(plain.values())) + total
    else:
        ours, plain = balance.chosen.costs, balance.fits[0].costs
        text, total = f"{text_of(balance.chosen_on)} that it was chosen on", ""
    worst, plain_worst = max(ours, key=ours.__getitem__), max(plain, key=plain.__getitem__)
    change = ours[worst] / plain[plain_worst] - 1
    return (
        f"Use {BALANCED}, in {FILE}. On the {text}, its worst language is {language_name(worst)}, at "
        f"{ours[worst]:.2f} {COST_UNITS[balance.cost]}. That is {abs(change):.1%} {'above' if change > 0 else 'below'} "
        f"plain BPE's worst, which is {language_name(plain_worst)} at {plain[plain_worst]:.2f}.{total}"
    )


def _caveat(study: Findings, balance: Balance) -> str:
    if balance.chosen_on == "train":
        return "There are no validation topics, so it was balanced on its own training text, which hides real costs."
    if balance.pattern is None:
        return "Under the design metaspace, a leading space and the character ▁ do not come back exactly."
    if study.untrained_languages:
        return f"It had no training text in {listing(map(language_name, study.untrained_languages))}."
    return "It is balanced for text like this corpus. On other kinds of text, the languages' costs will differ."


def _recommendation(study: Findings) -> Recommendation | None:
    if not (study.balance and study.corpus):
        return None
    languages = listing(map(language_name, study.languages), 12)
    facts = [
        ("What", f"{study.entries[BALANCED].vocab:,} tokens, trained on the corpus {study.corpus} in {languages}."),
        ("Caveat", _caveat(study, study.balance)),
    ]
    return Recommendation(BALANCED, FILE, f"Use the tokenizer {BALANCED}", facts)


def _details(study: Findings) -> Iterator[str]:
    judged, entries = study.blocks[0], study.entries
    if study.balance:
        yield (
            f"{BALANCED} was chosen from {len(study.balance.fits)} fits on the {text_of(study.balance.chosen_on)}. It "
            "has the least mean cost among those whose worst cost is within 0.5% of the least."
        )
    if solved := study.token_costs.get("generalist_solved"):
        yield (
            f"Evening out fertility instead, as generalist_solved does, takes "
            f"{_more_or_fewer(solved.total_against_plain.mean)} tokens than plain BPE. Its worst language, "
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


def _example(study: Findings) -> Splits:
    entries = study.entries
    languages = list(next(iter(entries.values())).example)[:MOST_EXAMPLES]
    groups = {language_name(lang): {name: entries[name].example[lang] for name in entries} for lang in languages}
    if not study.example:
        return Splits("A line of each language's text, split by each tokenizer", groups)
    texts = {language_name(lang): study.example.sentences[lang] for lang in languages}
    subject = "The same sentence in each language" if study.example.is_parallel else "An example from each language"
    return Splits(f"{subject}, whole and then split by each tokenizer", groups, texts)


def section(findings: Findings) -> Section:
    tables = list(fairness_tables(findings))
    parts: list[Part] = [
        *fairness_figures(findings),
        *(table for table in tables if not table.folded),
        _example(findings),
        *(table for table in tables if table.folded),
    ]
    details, terms = list(_details(findings)), _terms(findings)
    return Section("Which tokenizer is fairest?", _answer(findings), details, parts, terms, _recommendation(findings))
