"""The efficiency table's section."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from mergelab.errors import listing
from mergelab.metrics.catalogue import RANKING_RULE
from mergelab.metrics.efficiency import unspaced_languages, unspaced_note
from mergelab.report.names import language_name
from mergelab.report.parts import Column, Section, Splits, Table, columns, overlap_note
from mergelab.studies.efficiency.findings import Findings, MeasuredTable

Tables = Mapping[str, MeasuredTable]


def _names(codes: list[str]) -> str:
    return listing(map(language_name, codes), 30)


def _mean(table: MeasuredTable) -> float:
    """Languages without spaces would swamp the others, so they count only where there is nothing else."""
    spaced = [costs for costs in table.languages.values() if not costs.without_spaces]
    return fmean(costs.mean for costs in spaced or table.languages.values())


def _answer(tables: Tables) -> str:
    ranked = [name for name, table in tables.items() if table.languages and not table.lost_languages]
    if not ranked:
        return "No tokenizer can be ranked on these words."
    fewest, *others = sorted(ranked, key=lambda name: _mean(tables[name]))
    table = tables[fewest]
    start = (
        f"A distinct word takes {_mean(table):.2f} tokens on average with {fewest} (a vocabulary of {table.vocab:,})"
    )
    if others:
        most = tables[others[-1]]
        untrained = f", which was not trained on {_names(most.untrained_languages)}" if most.untrained_languages else ""
        return f"{start}, and up to {_mean(most):.2f} with {others[-1]} ({most.vocab:,}){untrained}."
    if len(table.ranking) == 1:
        return f"{start}."
    ends = [
        f"{table.languages[lang].mean:.2f} in {language_name(lang)}" for lang in (table.ranking[0], table.ranking[-1])
    ]
    return f"{start}, from {ends[0]} to {ends[1]}."


def _details(findings: Findings) -> Iterator[str]:
    for name, table in findings.tokenizers.items():
        if table.lost_languages:
            yield f"{name} loses text in {_names(table.lost_languages)}. {RANKING_RULE}"
        if table.untrained_languages:
            yield f"{name} was not trained on {_names(table.untrained_languages)}."
        if table.on_training_text:
            yield f"{name} is measured on its own training text."
    text = "all the text" if findings.part == "all" else f"the {findings.part} split"
    yield (
        f"The words are those of {text} of the corpus '{findings.corpus}'. Each counts once, however often it occurs, "
        "and each language weighs the same. Frequent words are short, so running text takes fewer tokens a word."
    )
    first = next(iter(findings.tokenizers.values()))
    if first.no_data:
        yield f"There is no data in {_names(first.no_data)}."
    yield from unspaced_note(list(map(language_name, unspaced_languages(first))))
    yield from overlap_note(findings.heldout_overlap, findings.part)


def _means(tables: Tables) -> Table:
    first = next(iter(tables.values()))
    headings = [f"{name} (not ranked)" if table.lost_languages else name for name, table in tables.items()]
    words = Column("words", ",d", "The distinct words of two or more characters that were measured.")
    rows = [
        [language_name(lang), first.languages[lang].words, *(table.languages[lang].mean for table in tables.values())]
        for lang in first.ranking
    ]
    caption = "Mean tokens for each distinct word"
    return Table(
        "tokens-a-word",
        caption,
        [Column("language"), words, *columns(".2f", *headings, unit="tokens a distinct word")],
        rows,
    )


def _ranges(tables: Tables) -> Table:
    headings = [
        Column("tokenizer"),
        Column("language"),
        Column("rank", "d", "The language's place under this tokenizer, from the fewest tokens a word."),
        Column("mean", ".2f", "The mean tokens of a distinct word.", unit="tokens"),
        Column("least", ",d", "The fewest tokens that any word takes.", unit="tokens"),
        Column("most", ",d", "The most tokens that any word takes.", unit="tokens"),
        Column("text lost", ".2%", "The share of the words' characters that do not come back from their tokens."),
    ]
    rows = []
    for name, table in tables.items():
        for rank, lang in enumerate(table.ranking, 1):
            costs = table.languages[lang]
            rows.append(
                [name, language_name(lang), rank, costs.mean, costs.least, costs.most, costs.lost_share or None]
            )
    return Table("tokens-a-word-range", "The least and most tokens of a word", headings, rows, folded=len(rows) > 24)


def _scripts(tables: Tables) -> Table:
    headings = [
        Column("tokenizer"),
        Column("vocabulary", ",d", "The number of tokens, with special and byte tokens.", unit="tokens"),
        Column("Indic", ",d", "Tokens with a character of one of nine Indic scripts.", unit="tokens"),
        Column("Latin", ",d", "Tokens with a Latin letter, and no Indic character.", unit="tokens"),
        Column(
            "other",
            ",d",
            "All other tokens: other scripts, digits, punctuation, bytes and special tokens.",
            unit="tokens",
        ),
        *columns(".1%", "Indic share", "Latin share", "other share"),
    ]
    rows = [
        [name, table.vocab, *table.vocabulary_by_script.values(), *table.script_shares.values()]
        for name, table in tables.items()
    ]
    return Table("vocabulary-by-script", "Vocabulary by script", headings, rows)


def _examples(tables: Tables) -> Splits:
    groups, texts = {}, {}
    for lang, costs in next(iter(tables.values())).languages.items():
        texts[language_name(lang)] = " ".join(example.word for example in costs.examples)
        groups[language_name(lang)] = {
            name: [piece for example in table.languages[lang].examples for piece in example.pieces]
            for name, table in tables.items()
        }
    return Splits("Three words of each language, drawn at random", groups, texts)


def section(findings: Findings) -> Section:
    tables = findings.tokenizers
    parts = _means(tables), _ranges(tables), _scripts(tables), _examples(tables)
    terms = {name: table.described(table.vocab) for name, table in tables.items()}
    return Section("How many tokens does a word take?", _answer(tables), list(_details(findings)), parts, terms)
