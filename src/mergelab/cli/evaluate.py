"""`mergelab evaluate`."""

import json
from typing import Any

import click

from mergelab.errors import InputError, listing


def _codes(context: click.Context, option: click.Parameter, value: str | None) -> list[str]:
    return list(dict.fromkeys((value or "").lower().replace(",", " ").split()))


@click.command()
@click.argument("tokenizer")
@click.argument("files", nargs=-1, required=True)
@click.option("--languages", callback=_codes, metavar="CODES", help="The languages to measure, such as en,hi.")
@click.option("--reference", help="The language to set parallel text against. By default en, or else the first.")
@click.option("--documents", type=click.Choice(["file", "lines"]), default="file", help="What a text file holds.")
@click.option("--topics", type=click.Path(exists=True, dir_okay=False), help="A file with the topic of each line.")
@click.option("--text-column", default="text", show_default=True, help="The column of text in a table.")
@click.option("--lang-column", help="The column of languages. By default lang, where there is one.")
@click.option("--topic-column", help="The column of topics, in a table or in the file of --topics.")
@click.option("--quoted/--unquoted", default=None, help="Whether quotation marks enclose the cells of a TSV file.")
@click.option("--sample", type=click.IntRange(1), help="Give tokens a word for this many of the first 5,000 words.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Seed of the intervals, sample and examples.")
@click.option("--json", "as_json", is_flag=True, help="Print unrounded figures, as findings.json has them.")
def evaluate(tokenizer: str, files: tuple[str, ...], languages: list[str], as_json: bool, **options: Any) -> None:
    """Measure a tokenizer's fertility, fidelity and efficiency on text files or tables.

    TOKENIZER is a tokenizer.json, a SentencePiece model, a folder that holds one, hf:ORG/NAME, cl100k_base or
    o200k_base. Each of FILES is a language, named after the file, unless it has a column of languages or is a pattern
    such as 'pages/{lang}__{topic}.txt'.
    """
    from mergelab.cli.printing import as_text
    from mergelab.corpus.sources import Reading
    from mergelab.corpus.texts import read_texts
    from mergelab.metrics.efficiency import choose_words, efficiency_table
    from mergelab.metrics.measuring import measure
    from mergelab.studies.efficiency.settings import WordSettings
    from mergelab.tokenizer.fetching import fetch_tokenizer
    from mergelab.tokenizer.loading import load_tokenizer
    from mergelab.tokenizer.specs import checked_spec

    spec = checked_spec(tokenizer)
    reading = Reading(
        **{key: options[key] for key in ("documents", "quoted", "text_column", "lang_column")},
        topic_columns=[options["topic_column"]] if options["topic_column"] else [],
        topics_file=options["topics"],
        topics_column=options["topic_column"],
    )
    texts = read_texts(files, reading)
    languages = languages or list(texts)
    if not (chosen := {lang: texts[lang] for lang in languages if lang in texts}):
        raise InputError(f"the files hold {listing(texts, 30)}, and none of {listing(languages)}. Correct --languages.")
    loaded, seed = load_tokenizer(fetch_tokenizer(spec)), options["seed"]
    block = measure(loaded, chosen, options["reference"] and options["reference"].lower(), seed)
    settings = WordSettings(sample=options["sample"], seed=seed).model_copy(update={"languages": languages})
    words = choose_words(((lang, str(text.data, "utf-8")) for lang, text in chosen.items()), settings)
    figures = {"vocab": loaded.vocab_size, **block, "efficiency": efficiency_table(loaded, words, seed)}
    click.echo(json.dumps(figures, indent=2, ensure_ascii=False) if as_json else as_text(tokenizer, figures))
