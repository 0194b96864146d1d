"""The figures of `mergelab evaluate` as plain text."""

from collections.abc import Iterator, Sequence
from itertools import chain, starmap

from mergelab.errors import listing
from mergelab.metrics.assessing import Assessment
from mergelab.metrics.catalogue import RANKING_RULE
from mergelab.metrics.checks import TokenSet
from mergelab.metrics.comparing import Comparison, left_out_note, verdict
from mergelab.metrics.efficiency import STANDARD_LANGUAGES, EfficiencyTable, unspaced_languages, unspaced_note
from mergelab.metrics.evaluating import Evaluation
from mergelab.metrics.intervals import Estimate

LANGUAGES_ACROSS = 6
MOST_LANGUAGES_IN_ANSWER = 12
EXAMPLES_WIDTH = 90
Row = Sequence[str]


def aligned(rows: Sequence[Row]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip() for first, *rest in rows]


def _number(value: object, form: str) -> str:
    return "-" if value is None else format(value, form)


def _range(lower: float | None, upper: float | None) -> str:
    return "-" if lower is None else f"{lower:.4f}-{upper:.4f}"


def _examples(examples: Sequence[str]) -> str:
    """Control characters are escaped, so that a text cannot steer the terminal."""
    line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in "  ".join(examples))
    return line if len(line) <= EXAMPLES_WIDTH else f"{line[:EXAMPLES_WIDTH]}..."


def _cells(name: str, evaluation: Evaluation, languages: Sequence[str]) -> Iterator[tuple[str, str, Row]]:
    """One tokenizer's rows, each with a key that tells it from the others, and its heading."""
    figures = evaluation.tokenizers[name]
    for metric in figures.by_language():
        yield metric.name, metric.heading, [_number(metric.values[lang], metric.format) for lang in languages]
        if metric.name == "fertility" and figures.intervals:
            yield "interval", "  95% interval", [_range(*figures.intervals.fertility[lang]) for lang in languages]
    if bigram := evaluation.comparisons.bigram:
        bits = [bigram.per_byte[name].by_language[lang] for lang in languages]
        yield "bigram", "bigram bits per byte", [f"{each.mean:.4f}" for each in bits]
        if figures.intervals:
            yield "bigram interval", "  95% interval", [_range(each.lower, each.upper) for each in bits]


def _by_language(evaluation: Evaluation, languages: Sequence[str]) -> list[str]:
    """A row for each metric. Several tokenizers each get a row under it."""
    groups: dict[tuple[str, str], dict[str, Row]] = {}
    for name in evaluation.tokenizers:
        for key, heading, cells in _cells(name, evaluation, languages):
            groups.setdefault((key, heading), {})[name] = cells
    rows: list[Row] = [["", *languages]]
    for (_, heading), by_tokenizer in groups.items():
        first, *others = by_tokenizer.values()
        if all(cells == first for cells in others):
            rows.append([heading, *first])
        else:
            rows.append([heading, *[""] * len(languages)])
            rows += [[f"    {name}", *cells] for name, cells in by_tokenizer.items()]
    return [*aligned(rows), ""]


def _summary(figures: Assessment, bits: Estimate | None) -> Iterator[str]:
    def with_interval(name: str) -> str:
        interval = f" ({_range(*getattr(figures.intervals, name))})" if figures.intervals else ""
        return f"{name} {getattr(figures, name):.4f}{interval}"

    if len(figures.fertility) > 1:
        yield (
            f"{with_interval('spread')}, score {_number(figures.score, '.1f')}, "
            f"{with_interval('mean')}, {with_interval('worst')}, Gini {figures.gini:.4f}"
        )
    if bits:
        yield f"bigram bits per byte over all languages {bits.text('.4f')}"
    if figures.fidelity.marked:
        rule = "" if figures.fidelity.ranked else f" {RANKING_RULE}"
        yield f"This tokenizer loses up to {figures.fidelity.worst_lost_share:.3%} of the visible text.{rule}"
    if bits and not figures.fidelity.gives_text_back:
        yield "It does not give the text back, so its bits per byte cannot be compared with another's."


def _checks(figures: Assessment) -> list[str]:
    checks = figures.checks.rows()
    examples = {"number_cuts": figures.checks.number_examples}
    examples |= {check.name: check.values.examples for check in checks if isinstance(check.values, TokenSet)}
    lines = aligned([[check.heading, format(check.values, check.format)] for check in checks])
    return [
        f"{line}  {_examples(examples.get(check.name, []))}".rstrip() for line, check in zip(lines, checks, strict=True)
    ]


def _words(table: EfficiencyTable) -> list[str]:
    rows, examples = [["tokens a word", "rank", "mean", "least", "most", "words"]], [""]
    for rank, lang in enumerate(table.ranking, 1):
        costs = table.languages[lang]
        rows.append([lang, str(rank), f"{costs.mean:.2f}", f"{costs.least:,}", f"{costs.most:,}", f"{costs.words:,}"])
        examples.append(_examples(["|".join(example.pieces) for example in costs.examples]))
    lines = [f"{line}  {example}".rstrip() for line, example in zip(aligned(rows), examples, strict=True)]
    return lines + [f"{lang}: no data" for lang in table.no_data]


def _tokenizer(name: str, evaluation: Evaluation) -> list[str]:
    figures, table, bigram = evaluation.tokenizers[name], evaluation.efficiency[name], evaluation.comparisons.bigram
    shares = table.script_shares
    scripts = ", ".join(f"{count:,} {key} ({shares[key]:.1%})" for key, count in table.vocabulary_by_script.items())
    summary = _summary(figures, bigram.per_byte[name].overall if bigram else None)
    return [f"{name}: {figures.vocab:,} tokens: {scripts}", *summary, "", *_checks(figures), "", *_words(table), ""]


def _notes(figures: Assessment, table: EfficiencyTable) -> Iterator[str]:
    """About the text, and so the same for every tokenizer."""
    if figures.reference:
        yield f"The text is parallel. Relative tokens are against {figures.reference}."
    if figures.no_intervals_because:
        yield f"There are no intervals: {figures.no_intervals_because}."
    yield from unspaced_note(unspaced_languages(table))
    absent = [lang for lang in STANDARD_LANGUAGES if lang not in {*table.languages, *table.no_data}]
    if absent and table.languages.keys() & set(STANDARD_LANGUAGES) - {"en"}:
        yield f"Of the twelve standard languages, there is no data in {listing(absent)}."


def _costs(evaluation: Evaluation) -> dict[str, Comparison]:
    """The comparisons that were made, the most telling first."""
    costs = {"bigram bits": evaluation.comparisons.bigram, "tokens": evaluation.comparisons.tokens}
    return {cost: comparison for cost, comparison in costs.items() if comparison}


def _differences(cost: str, comparison: Comparison) -> Iterator[str]:
    yield from ["", f"Differences in {cost}, with their 95% intervals:"]
    for each in comparison.differences:
        yield f"  {each.tokenizer} against {each.against}: {each.overall.text('+.2%')}"
        if len(each.by_language) > 1:
            yield from aligned([[f"    {lang}", value.text("+.2%")] for lang, value in each.by_language.items()])


def _leader(cost: str, comparison: Comparison) -> str:
    """The verdict. Where that names no winner, the cheapest on this text is named first."""
    ranked = comparison.ranked()
    if comparison.winner or len(ranked) < 2:
        return verdict(comparison, cost)
    saving = -comparison.difference(ranked[0], ranked[1]).mean
    if not saving:
        return f"{ranked[0]} and {ranked[1]} need as many {cost} on this text."
    lead = f"{ranked[0]} needs the fewest {cost} on this text, {saving:.2%} fewer than {ranked[1]}."
    if comparison.no_intervals_because:
        return f"{lead} Other text may differ: {comparison.no_intervals_because}."
    return f"{lead} It is not shown to be better than {listing(comparison.tied_with(ranked[0]))}."


def _against_first(name: str, comparison: Comparison) -> str:
    if name in comparison.left_out:
        return "loses text"
    first = next(other for other in comparison.per_byte if other not in comparison.left_out)
    return "baseline" if name == first else comparison.difference(name, first).text("+.2%")


def _overview(evaluation: Evaluation) -> list[str]:
    tokens, bigram = evaluation.comparisons.tokens, evaluation.comparisons.bigram
    difference = "difference" if tokens.no_intervals_because else "difference (95% interval)"
    rows = [["", "vocabulary", "tokens", difference, *(["bits per byte", difference] if bigram else [])]]
    for name, figures in evaluation.tokenizers.items():
        row = [name, f"{figures.vocab:,}", f"{sum(figures.tokens.values()):,}", _against_first(name, tokens)]
        if bigram:
            row += [f"{bigram.per_byte[name].overall.mean:.4f}", _against_first(name, bigram)]
        rows.append(row)
    return aligned(rows)


def _tokens_by_language(evaluation: Evaluation) -> list[str]:
    """Against the baseline. Of many languages, those in which the next tokenizer gains and loses most."""
    differences = [each for each in evaluation.comparisons.tokens.differences if len(each.by_language) > 1]
    if not differences:
        return []
    baseline, languages = differences[0].against, list(differences[0].by_language)
    if len(languages) > MOST_LANGUAGES_IN_ANSWER:
        languages.sort(key=lambda lang: differences[0].by_language[lang].mean)
        del languages[MOST_LANGUAGES_IN_ANSWER // 2 : -MOST_LANGUAGES_IN_ANSWER // 2]
    rows = [["tokens", baseline, *(each.tokenizer for each in differences)]]
    for lang in languages:
        changes = (f"{each.by_language[lang].mean:+.1%}" for each in differences)
        rows.append([lang, f"{evaluation.tokenizers[baseline].tokens[lang]:,}", *changes])
    hidden = len(differences[0].by_language) - len(languages)
    return [*aligned(rows), *([f"Between those ends lie {hidden} more languages."] if hidden else []), ""]


def _answer(evaluation: Evaluation) -> list[str]:
    costs = _costs(evaluation)
    verdicts = [_leader(cost, comparison) for cost, comparison in costs.items()]
    notes = [note for cost, comparison in costs.items() for note in left_out_note(comparison, cost)]
    return [*verdicts, *notes, "", *_overview(evaluation), "", *_tokens_by_language(evaluation)]


def _measures(evaluation: Evaluation) -> list[str]:
    first = next(iter(evaluation.tokenizers))
    languages = list(evaluation.tokenizers[first].fertility)
    starts = range(0, len(languages), LANGUAGES_ACROSS)
    return [
        *chain.from_iterable(_by_language(evaluation, languages[start:][:LANGUAGES_ACROSS]) for start in starts),
        *chain.from_iterable(_tokenizer(name, evaluation) for name in evaluation.tokenizers),
        *_notes(evaluation.tokenizers[first], evaluation.efficiency[first]),
    ]


def as_text(evaluation: Evaluation, details: bool) -> str:
    """One tokenizer's measures. Of several, which is best, and only with `details` their measures."""
    if len(evaluation.tokenizers) == 1:
        lines = _measures(evaluation)
    elif details:
        differences = chain.from_iterable(starmap(_differences, _costs(evaluation).items()))
        lines = [*_answer(evaluation), *_measures(evaluation), *differences]
    else:
        absent = [f"There is no text in {lang}." for lang in next(iter(evaluation.efficiency.values())).no_data]
        lines = [*_answer(evaluation), *absent, "Add --details for every measure and check."]
    return "\n".join(lines).rstrip()
