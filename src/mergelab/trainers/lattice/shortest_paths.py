"""Each word's path of fewest tokens, and what any one piece saves on it or would save.

A backward pass finds the fewest tokens from each position to the word's end, and a forward pass the fewest from its
start. The best path through an edge takes the sum of the two, and one more. Every path covers a character with exactly
one edge, so the best path that avoids an edge is the best through any other edge over its first character.

The passes take a batch of equally long words, and try every start and length for all of them at once. That is more
arithmetic than following each word's edges, but it has no branches, and the processor does it for many words in a step.

The paths leave out any edge that spans the whole word. Such a piece is credited apart, with all that the path takes.
"""

from typing import NamedTuple

import numpy as np

from mergelab.kernels.calling import inline, kernel
from mergelab.trainers.lattice.lattice import NONE, Edges, Lattice
from mergelab.trainers.lattice.substrings import MAX_PIECE_LENGTH
from mergelab.trainers.lattice.words import MAX_WORD_LENGTH
from mergelab.trainers.shares import added_up

BATCH = 128  # words
FAR = 1 << 12  # more tokens than any word takes
LENGTH_BITS = 6
SAVED, DECISIVE, USES = range(3)


class Savings(NamedTuple):
    """By piece, summed over its occurrences with each word's weight."""

    saved: np.ndarray  # the tokens that the word takes without this occurrence, less those that it takes with it
    decisive: np.ndarray  # the occurrences that save any
    uses: np.ndarray  # the occurrences on the chosen paths, which take the longest piece that they can from the left


class Batch(NamedTuple):
    """One thread's scratch, by position and word. A route is `tokens << LENGTH_BITS`, less its first piece's length."""

    pieces: np.ndarray  # the longest piece that starts here
    lengths: np.ndarray  # bit `n - 1` is set if a piece of length `n` starts here
    best: np.ndarray  # the best route to the end
    second: np.ndarray  # the best that starts with another piece
    ahead: np.ndarray  # the fewest tokens to the end
    behind: np.ndarray  # the fewest tokens from the start
    passing: np.ndarray  # the fewest tokens of a path that has no cut here


@inline
def _batch_shape(offsets: np.ndarray) -> tuple[int, int]:
    """The length of the first word, and how many words in a row have it."""
    positions = offsets[1] - offsets[0]
    words = 1
    while words + 1 < len(offsets) and offsets[words + 1] - offsets[words] == positions:
        words += 1
    return positions - 1, words


@inline
def _longest_edge(start: int, length: int) -> int:
    return min(MAX_PIECE_LENGTH, length - start, max(length - 1, 1))


@inline
def _if_edge(lengths: int, size: int, value: int, otherwise: int) -> np.int32:
    return np.int32(value) if np.int32(lengths) & np.int32(1 << size - 1) else np.int32(otherwise)


@inline
def _look_ahead(batch: Batch, words: int, length: int) -> None:
    batch.ahead[length, :words] = 0
    for start in range(length - 1, -1, -1):
        lengths, best, second = batch.lengths[start], batch.best[start], batch.second[start]
        best[:words], second[:words] = FAR << LENGTH_BITS, FAR << LENGTH_BITS
        for size in range(1, _longest_edge(start, length) + 1):
            ahead = batch.ahead[start + size]
            for word in range(words):
                route = _if_edge(lengths[word], size, (ahead[word] + 1 << LENGTH_BITS) - size, FAR << LENGTH_BITS)
                second[word] = min(second[word], max(best[word], route))
                best[word] = min(best[word], route)
        for word in range(words):
            batch.ahead[start, word] = (best[word] >> LENGTH_BITS) + 1


@inline
def _look_behind(batch: Batch, words: int, length: int) -> None:
    for end in range(length + 1):
        batch.behind[end, :words] = FAR if end else 0
    for start in range(length):
        lengths, here, passing = batch.lengths[start], batch.behind[start], batch.passing[start]
        passing[:words] = FAR
        for size in range(1, _longest_edge(start, length) + 1):
            behind, ahead = batch.behind[start + size], batch.ahead[start + size]
            for word in range(words):
                # So far, only the edges from before `start` have reached this end.
                passing[word] = min(passing[word], np.int32(behind[word] + ahead[word]))
                behind[word] = min(behind[word], _if_edge(lengths[word], size, here[word] + 1, FAR))


@inline
def _credit(totals: np.ndarray, piece: int, saved: int, weight: int, uses: int) -> None:
    totals[np.uint64(piece), SAVED] += weight * saved
    totals[np.uint64(piece), DECISIVE] += weight * (saved > 0)
    totals[np.uint64(piece), USES] += weight * uses


@inline
def _credit_path(batch: Batch, word: int, length: int, weight: int, edges: Edges, totals: np.ndarray) -> None:
    """Credit each piece on the chosen path with what the best detour round it would add."""
    start = 0
    while start < length:
        size = -batch.best[start, word] & (1 << LENGTH_BITS) - 1
        piece = batch.pieces[start, word]
        while edges.links[np.uint64(piece)].length > size:
            piece = edges.links[np.uint64(piece)].shorter
        turning_off = batch.behind[start, word] + (batch.second[start, word] >> LENGTH_BITS) + 1
        detour = min(batch.passing[start, word], turning_off)
        _credit(totals, piece, (detour - batch.ahead[0, word]) * (size > 1), weight, 1)
        start += size


@inline
def _credit_shortcuts(
    batch: Batch, word: int, longest: np.ndarray, count: int, weight: int, others: Edges, totals: np.ndarray
) -> None:
    for start in range(len(longest) - 1):
        to_beat = batch.ahead[0, word] - batch.behind[start, word] - 1
        piece = others.first[np.uint64(longest[start])] if to_beat > 0 else NONE
        while piece != NONE:
            link = others.links[np.uint64(piece)]
            saved = to_beat - batch.ahead[np.uint64(start + link.length), word]
            if saved > 0:
                _credit(totals, piece, saved, count if link.length == len(longest) else weight, 0)
            piece = link.shorter


@kernel
def _credit_words(
    longest: np.ndarray,
    offsets: np.ndarray,
    counts: np.ndarray,
    unseen: int,
    edges: Edges,
    others: Edges,
    batch: Batch,
    totals: np.ndarray,
) -> None:
    first = 0
    while first < len(counts):
        length, words = _batch_shape(offsets[first : first + BATCH + 1])
        for start in range(length):
            for word in range(words):
                piece = edges.first[np.uint64(longest[np.uint64(offsets[first] + word * (length + 1) + start)])]
                batch.pieces[start, word], batch.lengths[start, word] = piece, edges.links[np.uint64(piece)].lengths
        _look_ahead(batch, words, length)
        _look_behind(batch, words, length)
        for word in range(words):
            count, piece = counts[first + word], batch.pieces[0, word]
            weight = count + unseen
            if length > 1 and edges.links[piece].length == length:
                _credit(totals, piece, batch.ahead[0, word] - 1, count, 1)
                weight = unseen
            _credit_path(batch, word, length, weight, edges, totals)
            if len(others.numbers):
                positions = longest[offsets[first + word] : offsets[first + word] + length]
                _credit_shortcuts(batch, word, positions, count, weight, others, totals[len(edges.numbers) :])
        first += words


def find_savings(
    lattice: Lattice, counts: np.ndarray, unseen: int, edges: Edges, others: Edges, threads: int
) -> Savings:
    """The savings of the pieces of `edges`, and then those that each of `others` would make if it alone were added.

    Each word occurs as often as `counts` says, and stands for `unseen` words like it that no piece spells whole.
    """

    def credit(first: int, stop: int, totals: np.ndarray) -> None:
        batch = Batch(*np.empty((len(Batch._fields), MAX_WORD_LENGTH + 1, BATCH), np.int32))
        offsets = lattice.offsets[first : stop + 1]
        _credit_words(lattice.longest, offsets, counts[first:stop], unseen, edges, others, batch, totals)

    return Savings(*added_up(credit, lattice.offsets, (len(edges.numbers) + len(others.numbers), 3), threads).T)
