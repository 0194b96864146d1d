"""The words' lattices, with every edge that a proof must allow for, however long it is.

Two kinds of edge are left out, because no cheapest path needs them:

- Those of a candidate with `count * (length - 1) <= least_budget`. Its budget pays a toll of `length - 1` on each
  occurrence, and then its single bytes are as cheap.
- Those of a candidate that lies at only one place in the distinct words, and is not the whole word. It can take the
  same toll as the edge of the whole word, which is then at least as cheap as any path through it.

A position is a byte. Where a character has three, a lattice *by character* has a tenth of the edges. There a token
counts as covering the characters whose last byte it holds. It may hold no more than that byte of its first character,
so that is all of it that a candidate knows, and a single character is free. Any vocabulary's paths are paths there too.
"""

from typing import NamedTuple

import numpy as np

from mergelab.counting.classes import character_at
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.calling import kernel
from mergelab.limits import MAX_BOUND_EDGES
from mergelab.trainers.lattice.substrings import extensions, unsorted_suffixes
from mergelab.trainers.lattice.words import STOP

FIRST_CODE = STOP + 1  # that of NUL
LONGEST_WORD = 1024  # bytes. A longer word has no lattice: it counts as one token, and no vocabulary takes fewer.


class Lattices(NamedTuple):
    """Edges are numbered by position. Each position also has an edge to the next, which is not listed."""

    offsets: np.ndarray  # word `i` has the positions `offsets[i]:offsets[i + 1] - 1`
    counts: np.ndarray  # by word
    first_edges: np.ndarray  # by position, and then the number of edges
    lengths: np.ndarray  # by edge, in positions
    occurrences: np.ndarray  # by edge: its place in `Occurrences`


class Occurrences(NamedTuple):
    """The same edges by candidate. Candidate `i` has `offsets[i]:offsets[i + 1]`."""

    offsets: np.ndarray
    edges: np.ndarray
    words: np.ndarray


def check_edges(edges: int) -> None:
    if edges > MAX_BOUND_EDGES:
        raise InputError(
            f"the lattices of the text's distinct pre-tokens have over {MAX_BOUND_EDGES:,} edges, which is the limit "
            "for a bound. Use a sample of the text."
        )


@kernel
def _spell(data: np.ndarray, spans: np.ndarray, by_character: bool, codes: np.ndarray, offsets: np.ndarray) -> None:
    for word in range(len(spans)):
        byte, position = spans[word, 0], offsets[word]
        while byte < spans[word, 1]:
            code, size = character_at(data, byte) if by_character else (np.int64(data[byte]), 1)
            codes[position] = FIRST_CODE + code
            byte, position = byte + size, position + 1
        offsets[word + 1] = position + 1


def _positions(words: WordCounts, by_character: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The codes, offsets and counts of the words that have a lattice."""
    if by_character:
        words.check_utf8()
    kept = np.flatnonzero(np.diff(words.offsets) <= LONGEST_WORD)
    spans = np.column_stack([words.offsets[kept], words.offsets[kept + 1]])
    codes, offsets = np.full(words.offsets[-1] + len(kept), STOP, np.int32), np.zeros(len(kept) + 1, np.int64)
    _spell(words.data, spans, by_character, codes, offsets)
    return codes[: offsets[-1]], offsets, words.counts[kept]


def _last_bytes(codes: np.ndarray) -> np.ndarray:
    """The codes of characters, as those of their last bytes in UTF-8."""
    return np.where(codes < FIRST_CODE + 0x80, codes, FIRST_CODE + (0x80 | (codes - FIRST_CODE) & 0x3F))


def _repeats(
    codes: np.ndarray, offsets: np.ndarray, counts: np.ndarray, least_budget: int, by_character: bool, threads: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each length from 2: how many positions each repeated candidate has, and those positions."""
    suffixes, rows = unsorted_suffixes(codes, offsets, counts)
    first_codes = _last_bytes(codes) if by_character else codes
    rows = extensions(suffixes._replace(codes=first_codes), rows, 0, 1, threads)
    found, edges = [], len(codes)
    while len(rows):
        rows = extensions(suffixes, rows, 0, 1, threads)
        rows = rows[rows["end"] - rows["start"] > 1]
        candidates = rows[rows["count"] * (rows["length"] - 1) > least_budget]
        sizes = candidates["end"] - candidates["start"]
        edges += int(sizes.sum())
        check_edges(edges)
        places = np.repeat(candidates["end"] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        found.append((sizes, suffixes.order[places]))
    return found


def lattices_of(words: WordCounts, least_budget: int, by_character: bool, threads: int) -> tuple[Lattices, Occurrences]:
    codes, offsets, counts = _positions(words, by_character)
    starts, word_lengths = offsets[:-1], np.diff(offsets) - 1
    repeats = _repeats(codes, offsets, counts, least_budget, by_character, threads)
    longest = np.zeros(len(codes), np.int16)
    degrees = np.zeros(len(codes), np.int16)
    for length, (_, positions) in enumerate(repeats, 2):
        longest[positions] = length
        degrees[positions] += 1
    is_own_candidate = (longest[starts] < word_lengths) & (counts * (word_lengths - 1) > least_budget)
    degrees[starts[is_own_candidate]] += 1
    groups = [(length, *repeat) for length, repeat in enumerate(repeats, 2)]
    groups.append((word_lengths[is_own_candidate], np.ones(is_own_candidate.sum(), int), starts[is_own_candidate]))

    first_edges = np.append(0, np.cumsum(degrees)).astype(np.int32)
    next_edges, word_at = first_edges.copy(), np.repeat(np.arange(len(counts), dtype=np.int32), word_lengths + 1)
    lengths = np.empty(first_edges[-1], np.int16)
    edges, edge_words, occurrences = np.empty((3, len(lengths)), np.int32)
    done = 0
    for length, _, positions in groups:
        own = slice(done, done + len(positions))
        edges[own], edge_words[own] = next_edges[positions], word_at[positions]
        lengths[edges[own]], occurrences[edges[own]] = length, np.arange(own.start, own.stop)
        next_edges[positions] += 1
        done = own.stop
    sizes = np.concatenate([sizes for _, sizes, _ in groups])
    lattice = Lattices(offsets, counts, first_edges, lengths, occurrences)
    return lattice, Occurrences(np.append(0, np.cumsum(sizes)), edges, edge_words)
