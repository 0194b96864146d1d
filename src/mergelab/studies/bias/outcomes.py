"""The log probabilities of window tokens, and the four outcomes that sum them up for each token."""

from typing import NamedTuple, Self

import numpy as np

from mergelab.files import PathLike, atomic
from mergelab.records import Record
from mergelab.studies.shared.window.findings import WindowVerdict

OUTCOMES = {"mean": 1, "median": 1, "std": 2, "iqr": 2}  # and the fewest occurrences that each takes


class ScoredWindow(Record):
    """The window as the scored text fills it, and the model's loss on that text."""

    steps: list[int]
    losses: list[float | None]  # at each step
    verdict: WindowVerdict
    left_out: dict[str, int]  # tokens, by the reason
    ids: list[int]  # of the other tokens, which the next two follow
    length: list[int]
    occurrences: list[int]


class Scores(NamedTuple):
    """Every occurrence of a window token in the scored text. The lists have one array for each step."""

    window: ScoredWindow
    ids: list[np.ndarray]
    places: list[np.ndarray]  # the byte of the scored text at which each occurrence starts
    log_probs: list[np.ndarray]

    def save(self, path: PathLike) -> None:
        header = np.frombuffer(self.window.model_dump_json().encode(), np.uint8)
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, header, *self.ids, *self.places, *self.log_probs)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with np.load(path, allow_pickle=False) as file:
            header, *arrays = file.values()
        window = ScoredWindow.model_validate_json(header.tobytes())
        steps = len(window.steps)
        return cls(window, arrays[:steps], arrays[steps : 2 * steps], arrays[2 * steps :])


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
