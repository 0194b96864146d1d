"""One tokenizer's entry in the fairness study's findings."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from mergelab.corpus.joined import JoinedText, read_joined
from mergelab.files import PathLike, read_json
from mergelab.metrics.measuring import measure
from mergelab.studies.fairness.sweep import curve_on, summary_on
from mergelab.studies.fairness.texts import Counted, languages_of, text_path
from mergelab.tokenizer.importing import read_trained
from mergelab.tokenizer.loading import load_tokenizer

EXAMPLE_CHARACTERS = 70
EXAMPLE_LINES = 50  # how far into the text an example is looked for


def _example_lines(texts: Mapping[str, JoinedText]) -> dict[str, str]:
    """A line of moderate length. It has the same number in every language, so in parallel text it says the same."""
    heads = {
        lang: list(islice(text.data[: 1 << 16].decode(errors="ignore").split("\n"), EXAMPLE_LINES))
        for lang, text in texts.items()
    }
    first = next(iter(heads.values()))
    number = min(range(min(map(len, heads.values()))), key=lambda line: abs(len(first[line]) - EXAMPLE_CHARACTERS))
    return {lang: lines[number][: 3 * EXAMPLE_CHARACTERS] for lang, lines in heads.items()}


def _gap(heldout: Mapping[str, Any], target: Mapping[str, Any]) -> dict[str, Any]:
    """Held-out text less target pages, over the languages that both have."""
    gaps = {
        lang: value - target["fertility"][lang]
        for lang, value in heldout["fertility"].items()
        if lang in target["fertility"]
    }
    return {
        "fertility": gaps,
        "mean": sum(gaps.values()) / len(gaps) if gaps else None,
        "spread": heldout["spread"] - target["spread"],
    }


def measure_entry(
    path: PathLike, fit: PathLike | None, folders: Mapping[str, PathLike], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """`folders` has the prepared texts by name. Only our own tokenizers have a `fit`."""
    tokenizer = load_tokenizer(path)
    entry = {**settings["labels"], "vocab": tokenizer.vocab_size, **(read_json(fit) if fit else {})}
    blocks = settings["blocks"]
    for block, name in blocks.items():
        texts = {lang: read_joined(text_path(folders[name], lang)) for lang in languages_of(folders[name])}
        reference = settings["reference"] if settings["reference"] in texts else next(iter(texts))
        entry[block] = measure(tokenizer, texts, reference, settings["seed"])
        if "example" not in entry:
            entry["example"] = {lang: tokenizer.pieces(line) for lang, line in _example_lines(texts).items()}
    entry["ranked"] = all(entry[block]["fidelity"]["ranked"] for block in blocks)
    if len(blocks) == 2:
        entry["gap"] = _gap(*(entry[block] for block in blocks))
    if fit:
        block, name = next(iter(blocks.items()))
        text = Counted.load(folders[name])
        vocabulary = read_trained(Path(path), text.dictionaries[0].design)
        entry["curve"] = {"on": block, **curve_on(vocabulary, text)}
        if "validation" in folders:
            entry["validation"] = summary_on(vocabulary, Counted.load(folders["validation"]))
    return entry
