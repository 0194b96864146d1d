"""Training one counterfactual tokenizer of the grid."""

import numpy as np

from mergelab.bpe.training import train_aligned, train_bpe
from mergelab.bpe.vocabulary import Vocabulary
from mergelab.counting.dictionary import Dictionary
from mergelab.files import PathLike


def train_counterfactual(name: str, dictionary: PathLike, morphemes: PathLike, size: int) -> Vocabulary:
    """The name, such as m050 or mi100, gives the alignment. At 0 no `morphemes` are needed."""
    counts, alignment = Dictionary.load(dictionary), int(name[-3:])
    if not alignment:
        return train_bpe(counts, size)
    return train_aligned(counts, np.load(morphemes), size, alignment, inverted=name.startswith("mi"))
