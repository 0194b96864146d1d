"""The log probabilities of window tokens, and the four outcomes that sum them up for each token."""

import json
from typing import Any, NamedTuple, Self

import numpy as np

from mergelab.files import PathLike, atomic

OUTCOMES = {"mean": 1, "median": 1, "std": 2, "iqr": 2}  # and the fewest occurrences that each takes


class Scores(NamedTuple):
    """Every occurrence of a window token in the scored text, at each step. The lists have one array for each step."""

    steps: list[dict[str, Any]]  # `step`, and the held-out `loss` there
    window: dict[
        str, Any
    ]  # its verdict, the tokens that it leaves out, and `ids`, `length` and `occurrences` of the rest
    ids: list[np.ndarray]
    places: list[np.ndarray]  # the byte of the scored text at which each occurrence starts
    log_probs: list[np.ndarray]

    def save(self, path: PathLike) -> None:
        header = np.frombuffer(json.dumps([self.steps, self.window]).encode(), np.uint8)
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, header, *self.ids, *self.places, *self.log_probs)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with np.load(path, allow_pickle=False) as file:
            header, *arrays = file.values()
        steps, window = json.loads(header.tobytes())
        return cls(steps, window, *(arrays[at : at + len(steps)] for at in range(0, len(arrays), len(steps))))


def token_outcomes(ids: np.ndarray, log_probs: np.ndarray, min_occurrences: int = 1) -> dict[str, np.ndarray]:
    """Columns `id`, `num` and the outcomes, for each token that occurs often enough. One occurrence has NaN spread."""
    order = np.lexsort([log_probs, ids])
    values = log_probs[order].astype(np.float64)
    tokens, starts, counts = np.unique(ids[order], return_index=True, return_counts=True)
    group = np.repeat(np.arange(len(tokens)), counts)

    def quantile(share: float) -> np.ndarray:
        whole, fraction = np.divmod(share * (counts - 1), 1)
        low = starts + whole.astype(int)
        return values[low] + fraction * (values[low + (fraction > 0)] - values[low])

    mean = np.bincount(group, values, len(tokens)) / counts
    freedom = np.where(counts > 1, counts - 1, np.nan)
    columns = {
        "id": tokens,
        "num": counts,
        "mean": mean,
        "median": quantile(0.5),
        "std": np.sqrt(np.bincount(group, (values - mean[group]) ** 2, len(tokens)) / freedom),
        "iqr": np.where(counts > 1, quantile(0.75) - quantile(0.25), np.nan),
    }
    return {name: column[counts >= min_occurrences] for name, column in columns.items()}
