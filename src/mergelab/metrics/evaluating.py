"""Evaluating tokenizers on files, for `mergelab evaluate` and `mergelab.evaluate`."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mergelab.corpus.blocks import TextStream
from mergelab.corpus.options import Reading
from mergelab.corpus.readers.finding import Inputs, input_files
from mergelab.corpus.reading import text_streams
from mergelab.corpus.store.by_language import read_texts
from mergelab.corpus.store.joined import JoinedText
from mergelab.errors import InputError, listing
from mergelab.files import PathLike
from mergelab.kernels.threads import thread_count
from mergelab.languages import spelled_as
from mergelab.metrics.assessing import Assessment, Comparisons, assess, compare_assessed
from mergelab.metrics.checks import TokenSet
from mergelab.metrics.efficiency import EfficiencyTable, choose_words, efficiency_table, whole_words
from mergelab.metrics.intervals import Estimate
from mergelab.metrics.measure import reference_language
from mergelab.tokenizer.loading import open_tokenizer
from mergelab.tokenizer.specs import checked_spec, distinct_names
from mergelab.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

TokenizerLike = Tokenizer | PathLike
Row = dict[str, Any]  # of a DataFrame, with the findings' keys as columns
ALL_LANGUAGES = "all"


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Each mapping is by the tokenizer's name. The first tokenizer is the one that the others are set against."""

    tokenizers: dict[str, Assessment]
    efficiency: dict[str, EfficiencyTable]
    comparisons: Comparisons

    def __repr__(self) -> str:
        return f"<Evaluation of {listing(self.tokenizers)}: see .tables()>"

    def tables(self) -> dict[str, "pd.DataFrame"]:
        """The tables `languages`, `tokenizers`, `words` and, for several tokenizers, `differences`."""
        import pandas as pd

        tables = {
            "languages": (["tokenizer", "language"], _language_rows(self.tokenizers, self.comparisons)),
            "tokenizers": (["tokenizer"], _tokenizer_rows(self.tokenizers, self.efficiency, self.comparisons)),
            "words": (["tokenizer", "language"], _word_rows(self.efficiency)),
            "differences": (["cost", "tokenizer", "against", "language"], _difference_rows(self.comparisons)),
        }
        return {
            name: pd.DataFrame(rows).set_index(index).dropna(axis="columns", how="all")
            for name, (index, rows) in tables.items()
            if rows
        }

    def to_json(self) -> str:
        """The first tokenizer's figures, with the others' under `against`."""
        (name, first), *others = (
            (name, {**figures.model_dump(), "efficiency": self.efficiency[name].model_dump()})
            for name, figures in self.tokenizers.items()
        )
        whole = {"name": name, **first, "against": dict(others), "comparisons": self.comparisons.model_dump()}
        return json.dumps(whole, indent=2, ensure_ascii=False)


def _bounds(name: str, lower: float | None, upper: float | None) -> dict[str, float | None]:
    return {f"{name}_lower": lower, f"{name}_upper": upper}


def _estimate(name: str, estimate: Estimate) -> dict[str, float | None]:
    return {name: estimate.mean, **_bounds(name, estimate.lower, estimate.upper)}


def _language_rows(tokenizers: Mapping[str, Assessment], comparisons: Comparisons) -> list[Row]:
    rows = []
    for name, figures in tokenizers.items():
        metrics = figures.by_language()
        for lang in figures.fertility:
            row = {"tokenizer": name, "language": lang, **{metric.name: metric.values[lang] for metric in metrics}}
            if figures.intervals:
                row |= _bounds("fertility", *figures.intervals.fertility[lang])
            if comparisons.bigram:
                row |= _estimate("bigram_bits_per_byte", comparisons.bigram.per_byte[name].by_language[lang])
            rows.append(row)
    return rows


def _tokenizer_rows(
    tokenizers: Mapping[str, Assessment], efficiency: Mapping[str, EfficiencyTable], comparisons: Comparisons
) -> list[Row]:
    rows = []
    for name, figures in tokenizers.items():
        row = {"tokenizer": name, "vocab": figures.vocab, "tokens": sum(figures.tokens.values())}
        row["ranked"] = figures.fidelity.ranked
        for summary in ("spread", "mean", "worst"):
            row[summary] = getattr(figures, summary)
            if figures.intervals:
                row |= _bounds(summary, *getattr(figures.intervals, summary))
        row |= {"score": figures.score, "gini": figures.gini}
        if comparisons.bigram:
            row |= _estimate("bigram_bits_per_byte", comparisons.bigram.per_byte[name].overall)
        row |= {f"{script}_share": share for script, share in efficiency[name].script_shares.items()}
        for check in figures.checks.rows():
            row[check.name] = check.values.count if isinstance(check.values, TokenSet) else check.values
        rows.append(row)
    return rows


def _word_rows(efficiency: Mapping[str, EfficiencyTable]) -> list[Row]:
    return [
        {"tokenizer": name, "language": lang, **costs.model_dump(exclude={"examples"})}
        for name, table in efficiency.items()
        for lang, costs in table.languages.items()
    ]


def _difference_rows(comparisons: Comparisons) -> list[Row]:
    return [
        {"cost": cost, "tokenizer": each.tokenizer, "against": each.against, "language": lang}
        | _estimate("difference", estimate)
        for cost, comparison in comparisons
        for each in (comparison.differences if comparison else [])
        for lang, estimate in {ALL_LANGUAGES: each.overall, **each.by_language}.items()
    ]


def opened_by_name(given: Sequence[TokenizerLike]) -> dict[str, Tokenizer]:
    specs = []
    for each in given:
        if not isinstance(each, Tokenizer | str | os.PathLike):
            raise InputError(f"{each!r} is not a tokenizer. Give a mergelab.Tokenizer, a path or a name.")
        specs.append("./tokenizer" if isinstance(each, Tokenizer) else checked_spec(os.fspath(each)))
    opened = (each if isinstance(each, Tokenizer) else open_tokenizer(os.fspath(each)) for each in given)
    return dict(zip(distinct_names(specs), opened, strict=True))


def _in_languages(texts: Mapping[str, JoinedText], languages: Sequence[str], reading: Reading) -> dict[str, JoinedText]:
    chosen = [lang for lang in languages if lang in texts]
    if not chosen:
        raise InputError(
            f"the files hold {listing(texts, 30)}, and none of {listing(languages)}. "
            f"Correct {reading.option('languages')}."
        )
    return {lang: texts[lang] for lang in chosen}


def _training_streams(train: Inputs, files: Inputs, reading: Reading) -> list[TextStream]:
    trained, measured = ({Path(match.path).resolve() for match in input_files(each)} for each in (train, files))
    if both := sorted(trained & measured):
        raise InputError(
            f"{both[0].name} is given to {reading.option('train')}, and is also among the files to measure. "
            "A model's loss on its own training text says little, so train on other text."
        )
    return text_streams(train, replace(reading, topics_file=None, topics_column=None), rereadable=True)


def evaluate_files(
    tokenizers: Sequence[TokenizerLike],
    files: Inputs,
    reading: Reading,
    train: Inputs | None,
    languages: Sequence[str],
    reference: str | None,
    sample: int | None,
    seed: int,
    threads: int | None,
) -> Evaluation:
    threads = thread_count(threads)
    opened = opened_by_name(tokenizers)
    training = _training_streams(train, files, reading) if train else None
    texts = read_texts(files, reading)
    languages = [spelled_as(lang, texts) for lang in languages or texts]
    texts = _in_languages(texts, languages, reading)
    reference = reference_language(list(texts), reference)
    assessed = {
        name: assess(tokenizer, texts, training, reference, seed, threads) for name, tokenizer in opened.items()
    }
    words = choose_words(whole_words(texts), languages, sample, seed=seed)
    return Evaluation(
        tokenizers={name: each.figures for name, each in assessed.items()},
        efficiency={name: efficiency_table(tokenizer, words, seed) for name, tokenizer in opened.items()},
        comparisons=compare_assessed(assessed, seed),
    )


def evaluate(
    tokenizer: TokenizerLike,
    files: Inputs,
    *,
    against: TokenizerLike | Iterable[TokenizerLike] = (),
    train: Inputs | None = None,
    languages: str | Iterable[str] = (),
    reference: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Any,
) -> Evaluation:
    """Measure a tokenizer on files, and set it against others.

    A tokenizer is a `Tokenizer`, a path or a name, as on the command line. With the files `train`, the result has
    bigram bits per byte. `reading` takes the keyword arguments of `count_files`.
    """
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed is {seed!r}. Give a whole number from 0.")
    if sample is not None and (not isinstance(sample, int) or sample < 1):
        raise InputError(f"sample is {sample!r}. Give a whole number from 1.")
    others = against if isinstance(against, Iterable) and not isinstance(against, str) else [against]
    codes = [languages] if isinstance(languages, str) else list(map(str, languages or ()))
    return evaluate_files(
        [tokenizer, *others], files, Reading.from_keywords(reading), train, codes, reference, sample, seed, threads
    )
