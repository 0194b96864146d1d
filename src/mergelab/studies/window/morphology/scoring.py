"""How well token boundaries agree with the morpheme boundaries of a gold lexicon."""

from typing import Any, NamedTuple, Self

import numpy as np

from mergelab.counting.pretokens import padded, pretoken_offsets
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic
from mergelab.studies.window.morphology.lexicon import read_lexicon
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.replay import Replay


class Gold(NamedTuple):
    """The gold words end to end, each after a space. The two masks have a value for the gap before each byte."""

    text: np.ndarray
    pretokens: np.ndarray  # offsets
    is_inside: np.ndarray  # inside a word: not before or after its space
    is_boundary: np.ndarray

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with np.load(path) as saved:
            return cls(**saved)


def prepare_gold(gold: PathLike, training_lexicon: PathLike | None, output: PathLike) -> dict[str, int]:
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
    masks = (np.frombuffer(mask, bool) for mask in (inside, boundary))
    with atomic(output) as partial:
        np.savez(partial, **Gold(padded(bytes(text)), pretoken_offsets(bytes(text), "gpt2"), *masks)._asdict())
    return {"words": len(unseen), "rows_skipped": skipped, "words_left_out": len(segmentations) - len(unseen)}


def boundary_scores(vocabulary: Vocabulary, gold: Gold) -> dict[str, Any]:
    """Precision, recall and F1 over all gaps inside the gold words."""
    counts = np.ones(len(gold.pretokens) - 1, np.int64)
    replay = Replay(WordCounts(vocabulary.design, gold.text, gold.pretokens, counts), vocabulary)
    replay.advance(len(vocabulary))
    is_cut = replay.token_starts()
    is_cut[gold.pretokens[:-1]] = True
    right, cuts, boundaries = (
        int(mask.sum()) for mask in (is_cut & gold.is_boundary, is_cut & gold.is_inside, gold.is_boundary)
    )
    shares = {"precision": (right, cuts), "recall": (right, boundaries), "f1": (2 * right, cuts + boundaries)}
    return {name: round(part / whole, 4) if whole else None for name, (part, whole) in shares.items()}
