"""Every way to cut each word into candidate pieces, held in four bytes for each character.

The candidates are the words' most frequent substrings. A prefix of a frequent substring is frequent too, so the
candidates that start at a position are the longest one and its prefixes. The lattice stores only the longest. To walk
the edges that leave a position, follow the chain of ever shorter prefixes from there.

Candidates are numbered by length and then by code points, so nothing depends on the order of the words. Number 0 stands
for any character outside the alphabet. It and the single characters are always edges, so every word has a path.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mergelab.kernels.calling import kernel
from mergelab.trainers.lattice.substrings import MAX_PIECE_LENGTH, Substrings, frequent_substrings
from mergelab.trainers.lattice.words import Words

NONE = -1
# `shorter` is the longest piece that is a shorter prefix, or NONE. `lengths` has bit `n - 1` set for each length `n`
# along that chain, the piece's own included.
LINK = np.dtype([("length", "i4"), ("shorter", "i4"), ("lengths", "u4")])


class Edges(NamedTuple):
    """The edges that some of the candidates make. Piece `i` is the candidate `numbers[i]`."""

    numbers: np.ndarray
    first: np.ndarray  # by candidate: the longest piece that is a prefix of it, or NONE
    links: np.ndarray  # of LINK, by piece


@kernel
def _link(prefixes: np.ndarray, lengths: np.ndarray, is_chosen: np.ndarray, edges: Edges) -> None:
    piece = 0
    for candidate in range(len(prefixes)):
        shorter = edges.first[prefixes[candidate]] if lengths[candidate] > 1 else NONE
        edges.first[candidate] = shorter
        if is_chosen[candidate]:
            edges.first[candidate] = piece
            link = edges.links[piece]
            link.length, link.shorter, link.lengths = lengths[candidate], shorter, (1 << lengths[candidate]) >> 1
            if shorter != NONE:
                link.lengths |= edges.links[shorter].lengths
            piece += 1


def _edges(prefixes: np.ndarray, lengths: np.ndarray, is_chosen: np.ndarray) -> Edges:
    numbers = np.flatnonzero(is_chosen)
    edges = Edges(numbers, np.empty(len(prefixes), np.int32), np.empty(len(numbers), LINK))
    _link(prefixes, lengths, is_chosen, edges)
    return edges


@kernel
def _mark_characters(prefixes: np.ndarray, codes: np.ndarray, is_held: np.ndarray, has_code: np.ndarray) -> None:
    for candidate in range(len(prefixes) - 1, 0, -1):
        is_held[prefixes[candidate]] |= is_held[candidate]
        has_code[codes[candidate]] |= is_held[candidate]


@dataclass(frozen=True, eq=False)
class Lattice:
    offsets: np.ndarray  # word `i` has the positions `offsets[i]:offsets[i + 1] - 1`
    word_counts: np.ndarray
    longest: np.ndarray  # by position: the longest candidate that starts there
    # By candidate:
    prefixes: np.ndarray  # the candidate that is one character shorter
    codes: np.ndarray  # its last character
    lengths: np.ndarray
    counts: np.ndarray  # how often it occurs as a substring
    examples: np.ndarray  # a position at which it starts
    is_eligible: np.ndarray  # whether it is longer than a character, and may become a piece

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def rarest_count(self) -> int:
        """What one occurrence weighs, so that multiplying all the counts by one number changes nothing."""
        return int(self.word_counts.min()) if len(self.word_counts) else 1

    def edges(self, is_chosen: np.ndarray) -> Edges:
        return _edges(self.prefixes, self.lengths, is_chosen)

    def codes_in(self, is_chosen: np.ndarray) -> np.ndarray:
        """By code point, up to the highest in the text: whether one of the chosen candidates holds it."""
        has_code = np.zeros(self.codes.max() + 1, bool)
        _mark_characters(self.prefixes, self.codes, is_chosen.copy(), has_code)
        return has_code

    def texts(self, numbers: np.ndarray) -> list[str]:
        codes = np.zeros((len(numbers), MAX_PIECE_LENGTH), np.int32)
        rows = np.arange(len(numbers))
        while len(rows):
            codes[rows, self.lengths[numbers] - 1] = self.codes[numbers]
            numbers = self.prefixes[numbers]
            rows, numbers = rows[numbers > 0], numbers[numbers > 0]
        return codes.view(f"U{MAX_PIECE_LENGTH}").ravel().tolist()


def highest(values: np.ndarray, how_many: int) -> np.ndarray:
    """Whether each value is among the `how_many` highest. Of equal values the earlier are taken."""
    if not 0 < how_many < len(values):
        return np.full(len(values), how_many > 0)
    cutoff = np.sort(values)[-how_many]  # np.partition is slower where many values are equal
    is_taken = values > cutoff
    is_taken[np.flatnonzero(values == cutoff)[: how_many - np.count_nonzero(is_taken)]] = True
    return is_taken


def _spelling(rows: np.ndarray, texts: Iterable[str]) -> list[int]:
    """The numbers of the substrings that spell any of `texts`."""
    keys = rows["prefix"].astype(np.int64) << 32 | rows["code"]  # they rise
    numbers = []
    for text in texts:
        number = 0
        for character in text:
            key = number << 32 | ord(character)
            number = int(keys.searchsorted(key))
            if number == len(keys) or keys[number] != key:
                break
        else:
            numbers.append(number)
    return numbers


def _commonest(substrings: Substrings, most: int) -> Substrings:
    """Only the characters and the `most` commonest longer substrings, numbered anew. They include their prefixes."""
    rows = substrings.rows
    is_kept = rows["length"] <= 1
    is_kept[~is_kept] = highest(rows["count"][~is_kept], most)
    kept = _edges(rows["prefix"].copy(), rows["length"].copy(), is_kept)
    rows = rows.take(kept.numbers)
    rows["prefix"] = kept.first[rows["prefix"]]
    return Substrings(rows, kept.first[substrings.longest])


def build_lattice(
    words: Words, most: int, wanted: int, min_frequency: int, forbidden: Iterable[str], threads: int
) -> Lattice:
    """The lattice of the characters and of the `most` commonest longer substrings.

    A substring that the same character always follows is not eligible, since the longer one serves as well, unless
    that leaves fewer than `wanted`.
    """
    rows, longest = _commonest(frequent_substrings(words, most, min_frequency, threads), most)
    prefixes, codes, lengths, counts, examples = (
        rows[name].copy() for name in ("prefix", "code", "length", "count", "example")
    )
    lengths[0] = 1  # the empty string's number stands for a character outside the alphabet
    is_eligible = lengths > 1
    is_eligible[_spelling(rows, forbidden)] = False
    is_branching = np.ones(len(rows), bool)
    is_branching[prefixes[is_eligible & (counts == counts[prefixes])]] = False
    if np.count_nonzero(is_eligible & is_branching) >= wanted:
        is_eligible &= is_branching
    return Lattice(words.offsets, words.counts, longest, prefixes, codes, lengths, counts, examples, is_eligible)
