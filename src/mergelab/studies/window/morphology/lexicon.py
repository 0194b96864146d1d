"""Lexicons: `word<TAB>morphemes`, with the morphemes separated by a space or by ` @@`."""

import re
from pathlib import Path
from typing import NamedTuple

from mergelab.corpus.readers.text import read_lines
from mergelab.errors import InputError
from mergelab.files import PathLike

QUOTED = re.compile(r'^"(.+)"$')  # by a spreadsheet


class Lexicon(NamedTuple):
    segmentations: dict[str, list[str]]  # a repeated word keeps its first
    skipped: int  # rows whose morphemes do not concatenate to the word


def read_lexicon(path: PathLike) -> Lexicon:
    segmentations: dict[str, list[str]] = {}
    skipped = 0
    for number, line in enumerate(read_lines(Path(path)), 1):
        if not line.strip():
            continue
        word, segmented, *_ = (QUOTED.sub(r"\1", cell.strip()) for cell in [*line.split("\t"), ""])
        if not (word and segmented):
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} is not a word, a tab and its morphemes, as in 'cats\\tcat s'."
            )
        morphemes = [morpheme for morpheme in segmented.split(" @@" if " @@" in segmented else " ") if morpheme]
        if "".join(morphemes) == word:
            segmentations.setdefault(word, morphemes)
        else:
            skipped += 1
    if not segmentations:
        raise InputError(f"{path}: in no row do the morphemes concatenate to the word. Separate them with a space.")
    return Lexicon(segmentations, skipped)
