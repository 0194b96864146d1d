"""Fertilities of our own tokenizers from dictionaries alone, and the choice among the sweep's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mergelab.files import PathLike, read_json, write_json, write_text
from mergelab.metrics.statistics import fertility_summary
from mergelab.studies.fairness.texts import Counted
from mergelab.tokenizer.importing import read_trained
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.replay import tokens_by_size

CURVE_POINTS = 24


def _fertility_by_size(vocabulary: Vocabulary, text: Counted) -> dict[str, np.ndarray]:
    columns = zip(text.languages, text.dictionaries, text.units, strict=True)
    return {lang: tokens_by_size(dictionary, vocabulary) / units for lang, dictionary, units in columns}


def summary_on(vocabulary: Vocabulary, text: Counted) -> dict[str, Any]:
    return fertility_summary({lang: float(curve[-1]) for lang, curve in _fertility_by_size(vocabulary, text).items()})


def curve_on(vocabulary: Vocabulary, text: Counted) -> dict[str, Any]:
    """Fertility at sizes from the bare alphabet to the whole vocabulary, closer together where it falls fastest."""
    merges = np.unique(np.arange(CURVE_POINTS + 1) ** 2 * len(vocabulary.merges) // CURVE_POINTS**2)
    return {
        "vocab": (len(vocabulary) - len(vocabulary.merges) + merges).tolist(),
        "fertility": {
            lang: curve[merges].round(4).tolist() for lang, curve in _fertility_by_size(vocabulary, text).items()
        },
    }


def choose_generalist(
    fits: Sequence[PathLike], texts: Mapping[str, PathLike], chosen_on: str, sweep: PathLike, folder: Path
) -> None:
    """Measure each of the sweep's tokenizers on `texts`, and copy the one of least spread on `chosen_on`."""
    counted = {block: Counted.load(text) for block, text in texts.items()}
    design = counted[chosen_on].dictionaries[0].design
    entries = []
    for fit in fits:
        vocabulary = read_trained(Path(fit).with_name("tokenizer.json"), design)
        entries.append(read_json(fit) | {block: summary_on(vocabulary, text) for block, text in counted.items()})
    winner = Path(fits[min(range(len(fits)), key=lambda number: entries[number][chosen_on]["spread"])])
    write_json(sweep, entries)
    write_text(folder / "tokenizer.json", winner.with_name("tokenizer.json").read_bytes().decode())
    write_json(folder / "fit.json", read_json(winner))
