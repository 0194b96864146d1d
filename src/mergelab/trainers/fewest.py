"""The vocabulary under which text takes the fewest tokens, when each word is encoded by its shortest path.

Training starts from the commonest substrings, and then exchanges pieces. Each round adds the candidates that would save
the most tokens, and drops as many of those that save the fewest. Two pieces that can stand in for each other both seem
to save nothing, so they are dropped in several steps, with the savings found anew for each.

What counts is text that training has not seen, so the savings are smoothed in two ways. See `PieceValues`.
"""

import numpy as np

from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.lattice.lattice import Edges, highest
from mergelab.trainers.lattice.selection import Selection
from mergelab.trainers.lattice.shortest_paths import Savings, find_savings
from mergelab.trainers.options import TrainingOptions, TrainingText

CANDIDATES_PER_PIECE = 10
EXCHANGED = [2, 1, 1 / 2, 1 / 4, 1 / 8]  # in each round, as a share of the vocabulary
DROPPING_STEPS = 7
# In occurrences of the rarest word:
UNSEEN = 0.75
DISCOUNT = 2.5
LEAST_UNDISCOUNTED = 0.05
VALUE_OF_USE = 0.01  # in tokens saved; it orders the pieces that save nothing
# A score is TOKEN_SCORE, less a step for each halving of the piece's use. The steps of a thousand tokens do not add up
# to one more token. They are coarse enough to be added exactly in SentencePiece's 32-bit floats.
TOKEN_SCORE = -128
SCORE_STEP = 2.0**-7
MOST_SCORE_STEPS = 15


class PieceValues:
    """What each piece is expected to save on new text.

    Each word also stands for UNSEEN occurrences of new words like it, which no piece spells whole. And a piece may be
    common by chance, so DISCOUNT of the occurrences in which it saves tokens are not counted.
    """

    def __init__(self, selection: Selection) -> None:
        self.selection, lattice = selection, selection.lattice
        lengths = np.diff(lattice.offsets)
        # Whole numbers, so that the threads' sums are exact, and scaled so that they cannot overflow.
        rarest = lattice.rarest_count
        relative = lattice.word_counts / rarest
        self.unit = min(16.0, 2.0**54 / max(np.sum(relative * lengths), 1))
        self.weights = np.rint(relative * self.unit).astype(np.int64)
        self.character_values = selection.character_savings() / rarest * self.unit

    def savings(self, edges: Edges, others: Edges) -> Savings:
        unseen = round(UNSEEN * self.unit)
        return find_savings(self.selection.lattice, self.weights, unseen, edges, others, self.selection.threads)

    def find(self, edges: Edges, others: Edges) -> np.ndarray:
        saved, decisive, uses = self.savings(edges, others)
        undiscounted = np.maximum(1 - DISCOUNT * self.unit / np.maximum(decisive, 1), LEAST_UNDISCOUNTED)
        values = saved * undiscounted + VALUE_OF_USE * uses
        values[self.selection.characters] = self.character_values
        return values


def train(text: TrainingText, options: TrainingOptions) -> Tokenizer:
    """The method `fewest`."""
    selection = Selection(text, options, CANDIDATES_PER_PIECE)
    lattice, size = selection.lattice, selection.size
    values = PieceValues(selection)
    nothing = lattice.edges(np.zeros(len(lattice), bool))
    eligible = np.flatnonzero(lattice.is_eligible)
    selection.add(eligible[highest(lattice.counts[eligible], size)])
    for share in EXCHANGED:
        edges, others = selection.edges(), lattice.edges(lattice.is_eligible & ~selection.is_kept)
        gains = values.find(edges, others)[len(edges.numbers) :]
        selection.add(others.numbers[highest(gains, int(share * size) + 1)])
        step = (len(selection) - size) // DROPPING_STEPS + 1
        while len(selection) > size:
            edges = selection.edges()
            selection.shrink(max(len(selection) - step, size), edges.numbers, values.find(edges, nothing))
    edges = selection.edges()
    uses = values.savings(edges, nothing).uses
    halvings = np.frexp(uses.max() / np.maximum(uses, 1))[1] - 1
    return selection.tokenizer(edges.numbers, TOKEN_SCORE - SCORE_STEP * np.clip(halvings, 0, MOST_SCORE_STEPS))
