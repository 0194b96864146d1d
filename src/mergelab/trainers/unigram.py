"""Kudo's unigram language model, fitted by expectation maximisation (EM) and pruning.

A word's probability is the sum, over all ways to cut it, of the product of its pieces' probabilities. Training starts
from the commonest substrings. Each round takes one step of EM, and drops the pieces that the likelihood needs least.
"""

import numpy as np

from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.lattice.lattice import Edges
from mergelab.trainers.lattice.likelihood import best_splits, expected_counts
from mergelab.trainers.lattice.selection import Selection
from mergelab.trainers.options import TrainingOptions, TrainingText

CANDIDATES_PER_PIECE = 8
SURVIVING = 0.75  # the share of the pieces that a round keeps
LAST_STEPS = 2  # of EM, on the pieces that are left
LEAST_COUNT = 0.1  # in occurrences of the rarest word
# Scores are multiples of this, so that their sums are exact even in SentencePiece's 32-bit floats, and every library
# breaks ties alike.
SCORE_STEP = 2.0**-6


def _em_step(selection: Selection, edges: Edges, counts: np.ndarray) -> np.ndarray:
    expected = expected_counts(selection.lattice, edges, counts / counts.sum(), selection.threads)
    return np.maximum(expected, LEAST_COUNT * selection.lattice.rarest_count)


def _losses(selection: Selection, edges: Edges, counts: np.ndarray) -> np.ndarray:
    """The log-likelihood that is lost if a piece's occurrences all take its best split."""
    scores = np.log(counts / counts.sum())
    losses = counts * (scores - best_splits(selection.lattice, edges, scores, selection.threads))
    token_cost = -np.sum(counts * scores) / counts.sum()
    losses[selection.characters] = selection.character_savings() * token_cost
    return losses.astype(np.float32)  # so that equal losses tie, whatever the last bits of a machine's logarithm


def train(text: TrainingText, options: TrainingOptions) -> Tokenizer:
    """The method `unigram`."""
    selection = Selection(text, options, CANDIDATES_PER_PIECE)
    selection.add(np.flatnonzero(selection.lattice.is_eligible))
    by_candidate = np.maximum(selection.lattice.counts, LEAST_COUNT * selection.lattice.rarest_count)
    while len(selection) > selection.size:
        edges = selection.edges()
        counts = _em_step(selection, edges, by_candidate[edges.numbers])
        by_candidate[edges.numbers] = counts
        size = max(int(SURVIVING * len(selection)), selection.size)
        selection.shrink(size, edges.numbers, _losses(selection, edges, counts))
    edges = selection.edges()
    counts = by_candidate[edges.numbers]
    for _ in range(LAST_STEPS):
        counts = _em_step(selection, edges, counts)
    return selection.tokenizer(edges.numbers, np.rint(np.log(counts / counts.sum()) / SCORE_STEP) * SCORE_STEP)
