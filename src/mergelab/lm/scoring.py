"""Log probabilities from a trained model.

Sequences are packed into rows as trees, so that a prefix which several share is computed once.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import jax
import numpy as np

from mergelab.files import PathLike
from mergelab.lm.checkpoints import load_checkpoint
from mergelab.lm.device import Device
from mergelab.lm.network import Rows, hidden_states, log_probabilities
from mergelab.lm.settings import SHARD_TOKENS, ModelSettings

CALLS_PER_PACK = 8
GPU_SCALE = 16  # how many times larger a call is on a GPU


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


def _in_blocks(function: Callable[..., Any], arrays: Sequence[np.ndarray], size: int) -> np.ndarray:
    """Call a compiled function on blocks of one size, so that it is compiled once. The result ends in padding."""
    padding = -len(arrays[0]) % size
    arrays = [np.concatenate([array, np.zeros((padding, *array.shape[1:]), array.dtype)]) for array in arrays]
    with jax.default_matmul_precision("highest"):  # a GPU would round to 10 bits
        blocks = [function(*(array[at : at + size] for array in arrays)) for at in range(0, len(arrays[0]), size)]
    return np.concatenate(blocks)


class LanguageModel:
    """A scoring function: call it with token sequences, each of at most `context + 1` tokens."""

    def __init__(self, settings: ModelSettings, weights: Any, threads: int = 1) -> None:
        self.settings = settings
        self.device = Device(settings.device, threads)
        self.weights = self.device.put(weights)
        tokens = SHARD_TOKENS * (1 if self.device.is_cpu else GPU_SCALE)
        self._rows_per_call, self._targets_per_call = max(tokens // settings.context, 1), tokens // 4
        self._hidden_states = self.device.compile(lambda weights, *rows: hidden_states(weights, Rows(*rows), settings))
        self._log_probabilities = self.device.compile(log_probabilities)

    @classmethod
    def load(cls, checkpoint: PathLike, threads: int = 1, device: str = "auto") -> Self:
        """Open a checkpoint, whatever device it was trained on."""
        header, (weights,) = load_checkpoint(checkpoint, "weights")
        return cls(ModelSettings(**header["settings"] | {"device": device}), weights, threads)

    def load_weights(self, checkpoint: PathLike) -> None:
        """Move to another step of the same run, without compiling again."""
        self.weights = self.device.put(load_checkpoint(checkpoint, "weights")[1][0])

    def __call__(self, sequences: Sequence[Any], wanted: Sequence[np.ndarray] | None = None) -> list[np.ndarray]:
        """For each sequence, the natural log probability of every token after the first.

        `wanted` masks those tokens, and the others come back as NaN. They are spared the product with the whole
        vocabulary, which is most of a small model's work.
        """
        arrays = [np.asarray(ids, np.int32) for ids in sequences]
        vocab_size = len(self.weights["embedding"])
        for ids in arrays:
            if not 0 < len(ids) <= self.settings.context + 1:
                raise ValueError(f"a sequence has {len(ids)} tokens, and must have 1 to {self.settings.context + 1}")
            if ids.min() < 0 or ids.max() >= vocab_size:
                raise ValueError(
                    f"a sequence has ids from {ids.min()} to {ids.max()}, and the model {vocab_size} tokens"
                )
        masks = [np.ones(len(ids) - 1, bool) for ids in arrays] if wanted is None else wanted
        scores = [np.full(len(ids) - 1, np.nan) for ids in arrays]

        def score(pack: Pack) -> None:
            queries = [(path * vocab_size + arrays[i][1:])[masks[i]] for i, path in pack.paths.items()]
            distinct, inverse = np.unique(np.concatenate(queries), return_inverse=True)
            if len(distinct):
                found = self._score_slots(pack.rows, *np.divmod(distinct, vocab_size))[inverse]
                for i, values in zip(pack.paths, np.split(found, np.cumsum(list(map(len, queries)))), strict=False):
                    scores[i][masks[i]] = values

        packs = pack_sequences(arrays, self.settings.context, CALLS_PER_PACK * self._rows_per_call)
        for _ in self.device.map(score, packs):
            pass
        return scores

    def _score_slots(self, rows: Rows, slots: np.ndarray, targets: np.ndarray) -> np.ndarray:
        hidden = _in_blocks(partial(self._hidden_states, self.weights), rows, self._rows_per_call)
        project = partial(self._log_probabilities, self.weights["embedding"])
        return _in_blocks(project, [hidden[slots], targets.astype(np.int32)], self._targets_per_call)
