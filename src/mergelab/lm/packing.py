"""Packing sequences into rows as trees, so that a prefix which several share is computed once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mergelab.lm.network import Rows


class Pack(NamedTuple):
    rows: Rows
    paths: dict[int, np.ndarray]  # by a sequence's number, the slot that predicts each of its tokens after the first


def common_prefix(first: np.ndarray, second: np.ndarray) -> int:
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length


def pack_sequences(sequences: Sequence[np.ndarray], slots: int, rows: int) -> Iterator[Pack]:
    """Packs of up to `rows` rows. Sorted order is depth-first order, so each sequence branches off the one before."""
    order = iter(sorted(range(len(sequences)), key=lambda number: sequences[number].tobytes()))
    number = next(order, None)
    while number is not None:
        tokens, positions, reach = np.zeros((3, rows * slots), np.int32)
        paths = {}
        row = used = 0
        previous = path = np.empty(0, np.int64)
        while number is not None:
            inputs = sequences[number][:-1]
            shared = common_prefix(previous, inputs)
            if used + len(inputs) - shared > slots:
                row, used, shared = row + 1, 0, 0
                if row == rows:
                    break
            added = row * slots + used + np.arange(len(inputs) - shared)
            tokens[added], positions[added] = inputs[shared:], np.arange(shared, len(inputs))
            used += len(added)
            previous, path = inputs, np.concatenate([path[:shared], added])
            reach[path] = used
            paths[number] = path
            number = next(order, None)
        yield Pack(Rows(*(array.reshape(rows, slots)[: row + 1] for array in (tokens, positions, reach))), paths)
