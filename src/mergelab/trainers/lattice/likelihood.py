"""The sums that Kudo's model needs: each piece's expected count, and the best way to do without it.

The backward pass finds the probability of the rest of the word from each position. The forward pass then lets the
word's count flow along the edges, and shares it at each position in proportion to those probabilities.
"""

from typing import NamedTuple

import numpy as np

from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import prefetch
from mergelab.trainers.lattice.lattice import NONE, Edges, Lattice
from mergelab.trainers.lattice.substrings import LOOK_AHEAD, MAX_PIECE_LENGTH
from mergelab.trainers.lattice.words import MAX_WORD_LENGTH
from mergelab.trainers.shares import added_up, in_shares

# Each probability is multiplied by SCALE for each of its characters. All paths through a word gain the same factor, so
# their shares stay as they are, and even the longest word's probability then lies within the range of floats.
LEAST_PROBABILITY = 2.0**-29
SCALE = 2.0**14


class Flow(NamedTuple):
    """One thread's scratch, by position in the word in hand."""

    ahead: np.ndarray  # the probability of the rest of the word
    arriving: np.ndarray  # the part of the word's count whose paths have a cut here


@inline
def _look_ahead(longest: np.ndarray, edges: Edges, probabilities: np.ndarray, flow: Flow) -> None:
    flow.ahead[len(longest)] = 1.0
    for start in range(len(longest) - 1, -1, -1):
        piece = edges.first[np.uint64(longest[np.uint64(start)])]
        total = 0.0
        while piece != NONE:
            link = edges.links[np.uint64(piece)]
            total += probabilities[np.uint64(piece)] * flow.ahead[np.uint64(start + link.length)]
            piece = link.shorter
        flow.ahead[np.uint64(start)], flow.arriving[np.uint64(start + 1)] = total, 0.0


@kernel
def _expect(
    longest: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    edges: Edges,
    probabilities: np.ndarray,
    flow: Flow,
    totals: np.ndarray,
) -> None:
    for word in range(len(weights)):
        positions = longest[offsets[word] : offsets[word + 1] - 1]
        _look_ahead(positions, edges, probabilities, flow)
        flow.arriving[0] = weights[word]
        for start in range(len(positions)):
            arriving = flow.arriving[np.uint64(start)]
            piece = edges.first[np.uint64(positions[np.uint64(start)])] if arriving >= 1 else NONE
            scale = arriving / flow.ahead[np.uint64(start)]
            while piece != NONE:
                link = edges.links[np.uint64(piece)]
                end = np.uint64(start + link.length)
                share = probabilities[np.uint64(piece)] * flow.ahead[end] * scale
                flow.arriving[end] += share
                totals[np.uint64(piece)] += np.int64(share)
                piece = link.shorter


def expected_counts(lattice: Lattice, edges: Edges, probabilities: np.ndarray, threads: int) -> np.ndarray:
    """How often each piece occurs, when each word's count is shared among its paths by their probabilities."""
    # The sums are kept in whole fractions of an occurrence, so that they are the same in any order.
    size = np.sum(lattice.word_counts * np.diff(lattice.offsets).astype(float))
    fractions = 2.0 ** (61 - np.frexp(size)[1])
    probabilities = np.maximum(probabilities, LEAST_PROBABILITY) * SCALE ** edges.links["length"]

    def expect(first: int, stop: int, totals: np.ndarray) -> None:
        flow = Flow(*np.empty((2, MAX_WORD_LENGTH + 1)))
        weights = lattice.word_counts[first:stop] * fractions
        _expect(lattice.longest, lattice.offsets[first : stop + 1], weights, edges, probabilities, flow, totals)

    return added_up(expect, lattice.offsets, probabilities.shape, threads) / fractions


@kernel
def _split_pieces(
    longest: np.ndarray,
    examples: np.ndarray,
    lengths: np.ndarray,
    edges: Edges,
    scores: np.ndarray,
    ahead: np.ndarray,
    best: np.ndarray,
) -> None:
    for whole in range(len(best)):
        prefetch(longest, examples[min(whole + LOOK_AHEAD, len(best) - 1)])
        length = lengths[whole]
        ahead[length] = 0.0
        for start in range(length - 1, -1, -1):
            score = -np.inf
            piece = edges.first[longest[examples[whole] + start]]
            while piece != NONE:
                link = edges.links[np.uint64(piece)]
                if start + link.length <= length and link.length < length:
                    score = max(score, scores[np.uint64(piece)] + ahead[np.uint64(start + link.length)])
                piece = link.shorter
            ahead[start] = score
        best[whole] = ahead[0]


def best_splits(lattice: Lattice, edges: Edges, scores: np.ndarray, threads: int) -> np.ndarray:
    """For each piece, the highest score of a path of other pieces through its text. A character has none."""
    examples, lengths = lattice.examples[edges.numbers], lattice.lengths[edges.numbers]

    def split(first: int, stop: int) -> np.ndarray:
        ahead, best = np.empty(MAX_PIECE_LENGTH + 1), np.empty(stop - first)
        _split_pieces(lattice.longest, examples[first:stop], lengths[first:stop], edges, scores, ahead, best)
        return best

    return np.concatenate(in_shares(split, np.append(0, np.cumsum(lengths)), threads))
