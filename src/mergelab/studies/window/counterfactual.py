"""Training one counterfactual tokenizer of the grid."""

import numpy as np

from mergelab.counting.word_counts import WordCounts
from mergelab.files import PathLike
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.training import train_aligned, train_bpe


def train_counterfactual(name: str, dictionary: PathLike, morphemes: PathLike, size: int) -> Vocabulary:
    """The name, such as m050 or mi100, gives the alignment. At 0 no `morphemes` are needed."""
    counts, alignment = WordCounts.load(dictionary), int(name[-3:])
    if not alignment:
        return train_bpe(counts, size)
    return train_aligned(counts, np.load(morphemes), size, alignment, inverted=name.startswith("mi"))
