"""Kernels over an encoding: its text, its tokens' counts, and where its boundaries fall."""

from typing import NamedTuple

import numpy as np

from mergelab.kernels.calling import kernel
from mergelab.metrics.graphemes import grapheme_properties, inside_cluster
from mergelab.tokenizer.decoding import join_surfaces
from mergelab.tokenizer.encoders import Encodings, TokenTable


class Decoded(NamedTuple):
    """The surfaces of some encodings, end to end: `padded[:offsets[-1]]`. Encoding `i` starts at `offsets[i]`."""

    padded: np.ndarray
    offsets: np.ndarray
    counts: np.ndarray  # of each token id

    @property
    def text(self) -> np.ndarray:
        return self.padded[: self.offsets[-1]]


@kernel
def _count(ids: np.ndarray, counts: np.ndarray) -> None:
    for token in ids:
        counts[np.uint64(token)] += 1


def decode(encodings: Encodings, table: TokenTable) -> Decoded:
    counts = np.zeros(len(table.kinds), np.int64)
    _count(encodings.ids, counts)
    return Decoded(*join_surfaces(encodings, table), counts)


@kernel
def _walk(
    ids: np.ndarray,
    offsets: np.ndarray,
    text: np.ndarray,
    properties: np.ndarray,
    marks: np.ndarray,
    before: np.ndarray,
) -> int:
    position = inside = index = 0
    for mark in range(len(marks)):
        while index < len(ids) and position < marks[mark]:
            inside += inside_cluster(text, position, properties)
            token = np.uint64(ids[np.uint64(index)])
            position += offsets[token + np.uint64(1)] - offsets[token]
            index += 1
        before[mark] = index
    return inside


def walk_boundaries(ids: np.ndarray, table: TokenTable, decoded: Decoded, marks: np.ndarray) -> tuple[int, np.ndarray]:
    """How many tokens start inside a grapheme cluster, and how many before each of the rising positions `marks`."""
    marks = np.append(marks, len(decoded.padded))
    before = np.empty_like(marks)
    return _walk(ids, table.offsets, decoded.padded, grapheme_properties(), marks, before), before[:-1]


@kernel
def _walk_each(encodings: Encodings, offsets: np.ndarray, decoded: Decoded, properties: np.ndarray) -> int:
    inside = 0
    for number in range(len(encodings.offsets) - 1):
        text, position = decoded.padded[decoded.offsets[number] :], 0
        for token in encodings.ids[encodings.offsets[number] : encodings.offsets[number + 1]]:
            inside += inside_cluster(text, position, properties)
            position += offsets[np.uint64(token + 1)] - offsets[np.uint64(token)]
    return inside


def boundaries_inside_clusters(encodings: Encodings, table: TokenTable, decoded: Decoded) -> int:
    """How many tokens start inside a grapheme cluster, where each encoding is a text of its own."""
    return _walk_each(encodings, table.offsets, decoded, grapheme_properties())
