"""How well token boundaries agree with the morpheme boundaries of a gold lexicon."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mergelab.counting.pretokens import padded
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic
from mergelab.studies.shared.window.tokens import EncodedCounts
from mergelab.studies.window.findings import BoundaryScores, GoldSummary
from mergelab.studies.window.segmenting import read_lexicon
from mergelab.tokenizer.tokenizer import Tokenizer


class Gold(NamedTuple):
    """The gold words end to end, each after a space. The two masks have a value for the gap before each byte."""

    text: np.ndarray
    is_inside: np.ndarray  # inside a word: not before or after its space
    is_boundary: np.ndarray

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with np.load(path) as saved:
            return cls(**saved)


def prepare_gold(gold: str, training_lexicon: str | None, words: Path) -> GoldSummary:
    """Save the gold words that the training lexicon lacks, and return their counts."""
    segmentations, skipped = read_lexicon(gold)
    trained = read_lexicon(training_lexicon).segmentations if training_lexicon else {}
    unseen = [morphemes for word, morphemes in segmentations.items() if word not in trained]
    if not unseen:
        raise InputError(f"every word of {gold} is in {training_lexicon} too. Give a gold lexicon of other words.")
    text, inside, boundary = bytearray(), bytearray(), bytearray()
    for morphemes in unseen:
        word = "".join(morphemes).encode()
        text += b" " + word
        inside += b"\0\0" + b"\1" * (len(word) - 1)
        boundary += b"\0\0" + b"\1".join(bytes(len(morpheme.encode()) - 1) for morpheme in morphemes)
    arrays = np.frombuffer(text, np.uint8), np.frombuffer(inside, bool), np.frombuffer(boundary, bool)
    with atomic(words) as partial:
        np.savez(partial, **Gold(*arrays)._asdict())
    return GoldSummary(words=len(unseen), rows_skipped=skipped, words_left_out=len(segmentations) - len(unseen))


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def boundary_scores(tokenizer: Tokenizer, gold: Gold) -> BoundaryScores:
    """Precision, recall and F1 over all gaps inside the gold words."""
    assert tokenizer.pre_tokenizer
    text = gold.text.tobytes()
    offsets = tokenizer.pre_tokenizer.split(text)
    words = WordCounts(tokenizer.pre_tokenizer, padded(text), offsets, np.ones(len(offsets) - 1, np.int64))
    is_cut = np.zeros(len(text), bool)
    is_cut[EncodedCounts(tokenizer.bpe, words).starts[:-1]] = True
    right, cuts, boundaries = (
        int(mask.sum()) for mask in (is_cut & gold.is_boundary, is_cut & gold.is_inside, gold.is_boundary)
    )
    return BoundaryScores(
        precision=_share(right, cuts), recall=_share(right, boundaries), f1=_share(2 * right, cuts + boundaries)
    )
