"""The fairness study's texts: for each language, one string and its dictionary, together in a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.files import PathLike, read_json


class Counted(NamedTuple):
    """One text, as training sees it."""

    languages: list[str]
    dictionaries: Sequence[WordCounts]
    units: np.ndarray

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        units = read_json(Path(folder, "index.json"))["units"]
        dictionaries = [WordCounts.load(Path(folder, f"counts/{lang}.npz")) for lang in units]
        return cls(list(units), dictionaries, np.array(list(units.values())))


def languages_of(folder: PathLike) -> list[str]:
    return list(read_json(Path(folder, "index.json"))["units"])


def text_path(folder: PathLike, lang: str) -> Path:
    return Path(folder, f"text/{lang}.txt")
