"""The efficiency table's section."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from mergelab.errors import listing
from mergelab.report.parts import Section, Splits, Table, columns, overlap_note


def section(study: Mapping[str, Any]) -> Section:
    tables = study["tokenizers"]
    means = {name: fmean(row["mean"] for row in table["languages"].values()) for name, table in tables.items()}
    best = min(means, key=means.__getitem__)
    languages, ranking = tables[best]["languages"], tables[best]["ranking"]
    cheapest, dearest = (f"{languages[lang]['mean']:.2f} ({lang})" for lang in (ranking[0], ranking[-1]))
    answer = (
        f"The fewest come from {best}, with {tables[best]['vocab']:,} tokens: {means[best]:.2f} a word on average, "
        f"from {cheapest} to {dearest}."
    )
    details = [f"{name} is measured on its own training text." for name in tables if tables[name]["on_training_text"]]
    if tables[best]["no_data"]:
        details.append(f"There is no text in: {listing(tables[best]['no_data'])}.")
    details += overlap_note(study.get("heldout_overlap"), study["part"])
    per_word = Table(
        "tokens-a-word",
        "Mean tokens for each distinct word",
        [("language", ""), ("words", ",d"), *columns(".2f", *tables)],
        [
            [lang, languages[lang]["words"], *(t["languages"][lang]["mean"] for t in tables.values())]
            for lang in ranking
        ],
    )
    scripts = Table(
        "vocabulary-by-script",
        "Vocabulary by script",
        [("tokenizer", ""), *columns(",d", "vocabulary", "Indic", "Latin", "other")],
        [[name, table["vocab"], *table["vocabulary_by_script"].values()] for name, table in tables.items()],
    )
    examples = {
        lang: {
            name: [piece for example in table["languages"][lang]["examples"] for piece in example["pieces"]]
            for name, table in tables.items()
        }
        for lang in languages
    }
    parts = per_word, scripts, Splits("Three words of each language", examples)
    return Section("How many tokens does a word take?", answer, details, parts)
