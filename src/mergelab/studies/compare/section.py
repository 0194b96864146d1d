"""The compare study's section of the report, and its recommendation in words."""

from collections.abc import Iterator

from mergelab.errors import listing
from mergelab.metrics.catalogue import RANKING_RULE
from mergelab.metrics.comparing import left_out_note, verdict
from mergelab.report.names import language_name
from mergelab.report.parts import Part, Recommendation, Section, overlap_note
from mergelab.studies.compare import tables
from mergelab.studies.compare.figures import curve_figure, difference_figure
from mergelab.studies.compare.findings import Choice, Findings
from mergelab.studies.shared.wording import (
    COST_MEANINGS,
    MOST_NAMED,
    languages_named,
    more_or_fewer,
    readiness_facts,
    share_text,
    splits,
    whether_shown,
)
from mergelab.trainers.balancing.record import COST_UNITS

TERMS = {
    "bits per byte": "A language model's loss on the test text, over the text's bytes. Unlike loss per token, it can "
    "be compared between tokenizers that give the text back.",
    "bigram": "A model that predicts each token from the one before it, with Kneser-Ney smoothing.",
    "shown": "A difference is shown where its 95% interval, from resamples of the test topics, does not include 0.",
}
UNEQUAL_SIZES = 1.1
NOTABLE_OVERLAP = 0.05
BIGRAM_LIMIT = (
    "A bigram model is better at finding a bad tokenizer than at ordering good ones. Add 'lm' to the section compare "
    "to train transformers."
)
UNDERTRAINED = (
    "The transformers are undertrained: they do not all beat the bigram models, so they decide nothing. Give them "
    "more steps."
)


def _measured(findings: Findings, choice: Choice) -> str:
    """How the recommended tokenizer fares on the test topics, against the runner-up on the validation topics."""
    if (figure := choice.standings[choice.name].test) is None:
        return f"No test topic is in every language, so none measures {choice.name}."
    sentence = f"On the test topics {choice.name} needs {figure:.4f} {tables.figure_name(choice)}."
    if choice.cost and (costs := findings.tokenizers[choice.name].token_costs):
        sentence = (
            f"On the test topics, the worst language under {choice.name} is {language_name(costs.worst_language)}, at "
            f"{figure:.2f} {COST_UNITS[choice.cost.cost]}."
        )
    if not (choice.rivals and (lead := choice.standings[choice.rivals[0]].lead_on_test)):
        return sentence
    reason = findings.comparisons.tokens.no_intervals_because
    shown = f"No difference is shown, because {reason}." if lead.lower is None and reason else whether_shown(lead)
    return (
        f"{sentence} That is {share_text(lead.mean)} {'above' if lead.mean > 0 else 'below'} the runner-up, "
        f"{choice.rivals[0]}. {shown}"
    )


def _answer(findings: Findings) -> str:
    _, cost, comparison = tables.costs_of(findings)[0]
    if findings.choice:
        answer = _measured(findings, findings.choice)
    elif len(findings.tokenizers) > 1:
        answer = verdict(comparison, f"{cost} per byte")
    else:
        ((name, found),) = comparison.per_byte.items()
        answer = f"{name} needs {found.overall.text('.4f')} {cost} per byte. List another tokenizer to compare it with."
    no_choice = [f"None is recommended, because {findings.no_choice_because}."] if findings.no_choice_because else []
    return " ".join([answer, *no_choice, *([UNDERTRAINED] if findings.undertrained else [])])


def _purpose(findings: Findings, choice: Choice) -> str:
    costs = findings.tokenizers[choice.name].token_costs
    languages = languages_named(costs.by_language if costs else findings.languages)
    aim = {
        "worst_language": f"The least cost to the worst off of {languages}",
        "tokens": f"The fewest tokens in {languages}",
        "bits_per_byte": f"The best {choice.model} language model of {languages}",
    }[choice.by]
    size = choice.standings[choice.name].size
    notes = choice.cost.cost_notes if choice.cost else [_mix(findings)] if len(findings.languages) > 1 else []
    return " ".join([f"{aim}, on text like the corpus '{findings.corpus}', with {size:,} tokens.", *notes])


def _mix(findings: Findings) -> str:
    if not findings.weights:
        return "Each language counts as much as its bytes."
    if len(set(findings.weights.values())) == 1:
        return "The languages count equally."
    return f"The languages count as {listing(f'{lang} {weight:g}' for lang, weight in findings.weights.items())}."


def _ties(choice: Choice) -> str:
    tied = listing(choice.tied_with, MOST_NAMED)
    if not choice.tied_with:
        return "None: each rival is shown to be worse there."
    if choice.no_intervals_because:
        return f"{tied}. No difference can be shown there: {choice.no_intervals_because}."
    return f"{tied}, which {'is' if len(choice.tied_with) == 1 else 'are'} not shown to be worse there."


def _easier_to_serve(findings: Findings, choice: Choice) -> Iterator[str]:
    """The best of the tied rivals that run wherever the recommended tokenizer does, and elsewhere too."""
    barriers = {name: entry.readiness.cannot_run_in for name, entry in findings.tokenizers.items() if entry.readiness}
    for rival in choice.tied_with:
        if set(barriers[rival]) < set(barriers[choice.name]):
            further = [runtime for runtime in barriers[choice.name] if runtime not in barriers[rival]]
            yield f"{rival} also runs in {listing(further)}."
            return


def _price(findings: Findings, choice: Choice) -> str:
    """The language that would gain most, in test tokens, from a rival."""
    own = findings.tokenizers[choice.name].tokens
    excess, lang, rival = max(
        (own[lang] / tokens - 1, lang, rival)
        for rival in choice.rivals
        for lang, tokens in findings.tokenizers[rival].tokens.items()
        if tokens
    )
    if excess <= 0:
        return "None: no rival takes fewer test tokens in any language."
    return f"{language_name(lang)} pays most for the choice: {more_or_fewer(excess)} test tokens than under {rival}."


def _caveats(findings: Findings, choice: Choice) -> Iterator[str]:
    entry = findings.tokenizers[choice.name]
    if entry.untrained_languages:
        yield f"It was not trained on {languages_named(entry.untrained_languages)}."
    if not entry.fidelity.gives_text_back:
        yield "It gives the validation text back, but loses some of the test text."
    if entry.vocab < choice.standings[choice.name].size:
        yield f"Its text gave only {entry.vocab:,} tokens."
    if choice.model == "bigram":
        yield UNDERTRAINED if findings.undertrained else BIGRAM_LIMIT


def _recommendation(findings: Findings) -> Recommendation | None:
    if not (choice := findings.choice):
        return None
    rivals = f"against {listing(choice.rivals, MOST_NAMED)}" if choice.rivals else "where it has no rival of its size"
    facts = [("For", _purpose(findings, choice)), ("Chosen", f"On the validation topics, {rivals}.")]
    if choice.rivals:
        facts.append(("Tied with", " ".join([_ties(choice), *_easier_to_serve(findings, choice)])))
    if smaller := [f"{name} at {size:,}" for size, name in choice.best_by_size.items() if name != choice.name]:
        facts.append(("Best of smaller sizes", f"{listing(reversed(smaller), MOST_NAMED)}."))
    facts.append(("Measured", _measured(findings, choice)))
    if choice.rivals:
        facts.append(("Cost to a language", _price(findings, choice)))
    entry = findings.tokenizers[choice.name]
    facts += readiness_facts(entry.readiness, list(_caveats(findings, choice)))
    ties = f" (it leads, tied with {listing(choice.tied_with, 2)})" if choice.tied_with else ""
    return Recommendation(choice.name, str(entry.file), f"Use the tokenizer {choice.name}{ties}", facts)


def _order(cost: tables.Cost, names: list[str]) -> Iterator[str]:
    """How the recommended tokenizer, which is first in `names`, stands among its rivals by another cost."""
    ranked = [name for name in cost.comparison.ranked() if name in names]
    if len(ranked) > 1 and names[0] in ranked:
        other = next(name for name in ranked if name != names[0])
        difference = cost.comparison.difference(names[0], other)
        yield (
            f"On the test topics {names[0]} needs {more_or_fewer(difference.mean)} {cost.name} than {other}, which "
            f"needs the fewest among its rivals. {whether_shown(difference)}"
        )


def _what_it_shows(findings: Findings) -> str:
    if not (model := next(iter(findings.tokenizers.values())).transformer):
        return BIGRAM_LIMIT
    return (
        f"Each tokenizer has {len(model.bits_per_byte_by_seed)} transformers of {model.non_embedding_parameters:,} "
        f"parameters besides embeddings, trained for {model.steps:,} steps ({model.epochs:.2g} epochs) on the same "
        "text. Their intervals cover seeds and topics. Larger models may order the tokenizers otherwise."
    )


def _details(findings: Findings) -> Iterator[str]:
    costs = tables.costs_of(findings)
    if findings.undertrained:
        costs.pop()
    if choice := findings.choice:
        for each in costs:
            yield from _order(each, [choice.name, *choice.rivals])
        for name, reason in choice.barred.items():
            yield f"{name} could not be recommended, because {reason}."
    elif len(findings.tokenizers) > 1:
        for key, cost, comparison in costs[1:]:
            yield verdict(comparison, cost if key == "tokens" else f"{cost} per byte")
    yield (
        f"The test split of the corpus '{findings.corpus}' has {sum(findings.test_bytes.values()):,} bytes in "
        f"{findings.test_topics:,} topics, in {listing(map(language_name, findings.languages))}. {_mix(findings)}"
    )
    yield _what_it_shows(findings)
    if notes := left_out_note(costs[0].comparison, "bits per byte"):
        yield f"{notes[0]} {RANKING_RULE} For bits per byte, lost whitespace counts too."
    sizes = [entry.vocab for entry in findings.tokenizers.values()]
    if max(sizes) > UNEQUAL_SIZES * min(sizes):
        yield f"The vocabularies have {min(sizes):,} to {max(sizes):,} tokens, so a difference may be one of size."
    for name, entry in findings.tokenizers.items():
        if entry.untrained_languages:
            yield f"{name} was not trained on {listing(map(language_name, entry.untrained_languages))}."
        if (
            entry.repeated_share
            and entry.repeated_share >= NOTABLE_OVERLAP
            and entry.heldout_overlap != findings.heldout_overlap
        ):
            yield f"The training text of {name} repeats {entry.repeated_share:.0%} of the test text, line for line."
    yield from overlap_note(findings.heldout_overlap)


def section(findings: Findings) -> Section:
    costs = tables.costs_of(findings)
    parts: list[Part] = [
        *([tables.standings(findings.choice)] if findings.choice else []),
        tables.overview(findings),
        *difference_figure(*costs[0]),
        *tables.differences(findings),
        *(figure for cost in costs for figure in curve_figure(*cost, findings)),
        *tables.transformers(findings),
        *tables.gaps(findings),
        tables.checks(findings),
        tables.by_language(findings),
    ]
    if findings.example:
        parts.append(splits(findings.example, {name: entry.example for name, entry in findings.tokenizers.items()}))
    terms = dict(TERMS)
    if findings.choice and findings.choice.cost:
        terms["cost"] = COST_MEANINGS[findings.choice.cost.cost]
    terms |= {name: entry.described(entry.vocab) for name, entry in findings.tokenizers.items()}
    links = {name: entry.file for name, entry in findings.tokenizers.items() if entry.file}
    title, details = "How do the tokenizers compare?", list(_details(findings))
    return Section(title, _answer(findings), details, parts, terms, _recommendation(findings), links)
