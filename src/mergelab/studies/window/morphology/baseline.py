"""Morfessor Baseline as a segmenter."""

import random
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import morfessor

from mergelab.corpus.text import read_lines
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


def _users_model(path: PathLike) -> morfessor.BaselineModel:
    """Read Morfessor's text format. Its binary format is a pickle, which could run code."""
    rows = []
    for number, line in enumerate(read_lines(Path(path)), 1):
        if line.strip() and not line.startswith("#"):
            if not (row := MODEL_LINE.fullmatch(line.strip())):
                raise InputError(
                    f"{path}, line {number}: {line[:60]!r} is not a count and morphs, as in '1 cat + s'. "
                    "Save the model with 'morfessor-train -S FILE'."
                )
            morphs = row[2].split(" + ")
            rows.append((int(row[1]), "".join(morphs), morphs))
    if not rows:
        raise InputError(f"{path} holds no segmentations. Save the model with 'morfessor-train -S FILE'.")
    model = morfessor.BaselineModel()
    model.load_segmentations(rows)
    return model


def morfessor_segmentations(
    words: Mapping[str, int], types: int, seed: int, model: PathLike | None
) -> dict[str, list[str]]:
    """Segment the alphabetic words. A result with two or more one-character morphemes counts as none."""
    ranked = sorted(filter(str.isalpha, words), key=lambda word: (-words[word], word))
    training = [word for word in ranked if len(word) <= LONGEST_TRAINING_WORD][:types]
    if not (training or model):
        return {}
    baseline = _users_model(model) if model else _trained_model(training, seed)
    known = set(baseline.get_compounds())
    segmentations = {}
    for word in ranked:
        morphemes = baseline.segment(word) if word in known else baseline.viterbi_segment(word, addcount=0)[0]
        if sum(len(morpheme) == 1 for morpheme in morphemes) < 2:
            segmentations[word] = morphemes
    return segmentations
