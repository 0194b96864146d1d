"""Segmenting a dictionary once, for all the tokenizers that follow its morphemes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic
from mergelab.limits import MAX_SEGMENTED_BYTES
from mergelab.studies.window.findings import Segmentation
from mergelab.studies.window.morphology.lexicon import read_lexicon
from mergelab.studies.window.settings import MorfessorSettings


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
        from mergelab.studies.window.morphology.baseline import morfessor_segmentations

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
