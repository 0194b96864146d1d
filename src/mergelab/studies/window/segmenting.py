"""Segmenting a dictionary once, by a lexicon or by Morfessor Baseline, for all tokenizers that follow its morphemes.

A lexicon has lines of `word<TAB>morphemes`, with the morphemes separated by a space or by ` @@`.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import morfessor
import numpy as np

from mergelab.corpus.readers.text import read_lines
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic
from mergelab.limits import MAX_SEGMENTED_BYTES
from mergelab.studies.window.findings import Segmentation
from mergelab.studies.window.settings import MorfessorSettings

QUOTED = re.compile(r'^"(.+)"$')  # by a spreadsheet
LONGEST_TRAINING_WORD = 20  # time grows faster than length, and unspaced text has whole clauses for words
MODEL_LINE = re.compile(r"([1-9][0-9]{0,17}) (\S+(?: \+ \S+)*)")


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


def _word(raw: bytes) -> str:
    """What a segmenter sees of a type: its text without a leading space, or nothing if it is too long."""
    return raw.removeprefix(b" ").decode(errors="surrogateescape") if len(raw) <= MAX_SEGMENTED_BYTES else ""


def morpheme_numbers(dictionary: WordCounts, segmentations: Mapping[str, Sequence[str]]) -> np.ndarray:
    """For each byte of each type, the number of its morpheme from 1, or 0 in a type without a segmentation."""
    numbers = bytearray()
    for raw in dictionary.types():
        if morphemes := segmentations.get(_word(raw)):
            numbers += b"\1" * raw.startswith(b" ")
            for number, morpheme in enumerate(morphemes, 1):
                numbers += bytes([number]) * len(morpheme.encode())
        else:
            numbers += bytes(len(raw))
    return np.frombuffer(numbers, np.uint8)


def segment_dictionary(
    dictionary: WordCounts, output: PathLike, lexicon: str | None, morfessor: MorfessorSettings | None
) -> Segmentation:
    """Save the morpheme numbers, and return how much of the dictionary they cover."""
    skipped = None
    if lexicon:
        segmentations, skipped = read_lexicon(lexicon)
    else:
        words: Counter[str] = Counter()
        for raw, count in dictionary.to_counts().items():
            words[_word(raw)] += count
        segmentations = morfessor_segmentations(words, **dict(morfessor or MorfessorSettings()))
    numbers = morpheme_numbers(dictionary, segmentations)
    is_segmented = numbers[dictionary.offsets[:-1]] > 0
    if not is_segmented.any():
        raise InputError(
            f"{lexicon or 'Morfessor'} segments no word of the training text, so every alignment would be plain BPE. "
            "Change window.segmenter, or set window.alignments to [0]."
        )
    with atomic(output) as partial:
        np.save(partial, numbers)
    return Segmentation(
        segmenter="lexicon" if lexicon else "morfessor",
        lexicon_words=len(segmentations) if lexicon else None,
        lexicon_rows_skipped=skipped,
        share_of_types=round(float(is_segmented.mean()), 4),
        share_of_running_words=round(dictionary.counts[is_segmented].sum() / dictionary.counts.sum(), 4),
    )


def segment(counts: Path, morphemes: Path, lexicon: str | None, morfessor: MorfessorSettings | None) -> Segmentation:
    return segment_dictionary(WordCounts.load(counts), morphemes, lexicon, morfessor)
