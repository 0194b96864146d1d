"""Morfessor Baseline as a segmenter."""

import random
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import morfessor

from mergelab.corpus.readers.text import read_lines
from mergelab.errors import InputError
from mergelab.files import PathLike

LONGEST_TRAINING_WORD = 20  # time grows faster than length, and unspaced text has whole clauses for words
MODEL_LINE = re.compile(r"([1-9][0-9]{0,17}) (\S+(?: \+ \S+)*)")


def _trained_model(words: list[str], seed: int) -> morfessor.BaselineModel:
    morfessor.utils.show_progress_bar = sys.stderr.isatty()
    random.seed(seed)  # the library draws from the global generator
    model = morfessor.BaselineModel()
    model.load_data((1, word) for word in words)
    model.train_batch()
    return model


def _read_model(path: PathLike) -> list[tuple[int, list[str]]]:
    """Each word's count and morphs in Morfessor's text format. Its binary format is a pickle, which could run code."""
    rows = []
    for number, line in enumerate(read_lines(Path(path)), 1):
        if line.strip() and not line.startswith("#"):
            if not (row := MODEL_LINE.fullmatch(line.strip())):
                raise InputError(
                    f"{path}, line {number}: {line[:60]!r} is not a count and morphs, as in '1 cat + s'. "
                    "Save the model with 'morfessor-train -S FILE'."
                )
            rows.append((int(row[1]), row[2].split(" + ")))
    if not rows:
        raise InputError(f"{path} holds no segmentations. Save the model with 'morfessor-train -S FILE'.")
    return rows


def _model_of_morphs(rows: list[tuple[int, list[str]]]) -> morfessor.BaselineModel:
    """A model with the rows' counts of morphs, to segment other words by.

    Given whole words, the library keeps one analysis for each ending, so that `teach + er + s` would split the `ers`
    of `ladd + ers` too. So each morph goes in as a word of its own.
    """
    model = morfessor.BaselineModel()
    model.load_data((count, morph) for count, morphs in rows for morph in morphs)
    model._corpus_coding.boundaries = sum(count for count, _ in rows)  # the number of words, which has no setter
    return model


def morfessor_segmentations(
    words: Mapping[str, int], types: int, seed: int, model: PathLike | None
) -> dict[str, list[str]]:
    """Segment the alphabetic words. A result with two or more one-character morphemes counts as none."""
    ranked = sorted(filter(str.isalpha, words), key=lambda word: (-words[word], word))
    training = [word for word in ranked if len(word) <= LONGEST_TRAINING_WORD][:types]
    if model:
        rows = _read_model(model)
        baseline = _model_of_morphs(rows)
        known = {"".join(morphs): morphs for _, morphs in rows}
    elif training:
        baseline = _trained_model(training, seed)
        known = {word: baseline.segment(word) for word in training}
    else:
        return {}
    segmentations = {}
    for word in ranked:
        morphemes = known.get(word) or baseline.viterbi_segment(word, addcount=0)[0]
        if sum(len(morpheme) == 1 for morpheme in morphemes) < 2:
            segmentations[word] = morphemes
    return segmentations
