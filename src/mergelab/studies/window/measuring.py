"""Everything that is measured on one tokenizer of the grid."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.counting.spelling import readable
from mergelab.counting.word_counts import WordCounts
from mergelab.files import PathLike, atomic
from mergelab.studies.window.morphology.scoring import Gold, boundary_scores
from mergelab.studies.window.tokens import Window, unproducible, window_at, window_frequencies
from mergelab.studies.window.verdict import judge_window
from mergelab.tokenizer.importing import check_model, read_vocabulary
from mergelab.tokenizer.vocabulary import Vocabulary
from mergelab.trainers.bpe.replay import Replay, tokens_by_size


def frequency_summary(frequencies: np.ndarray) -> dict[str, Any]:
    count = len(frequencies)
    ordered = np.sort(frequencies).tolist() or [0]
    return {
        "n_tokens": count,
        "n_zero": int((frequencies == 0).sum()),
        "median_freq": ordered[count // 2],
        "q25_freq": ordered[count // 4],
        "q75_freq": ordered[3 * count // 4],
        "mean_freq": round(sum(ordered) / max(count, 1), 2),
    }


def _write_table(path: PathLike, name: str, vocabulary: Vocabulary, window: Window, frequencies: np.ndarray) -> None:
    tokens = [vocabulary.tokens[token] for token in window.ids]
    table = {
        "tokenizer": [name] * len(tokens),
        "id": window.ids,
        "token": tokens,
        "text": list(map(readable, tokens)),
        "side": np.where(window.observed, "observed", "oov"),
        "frequency": frequencies,
        "occurrences": window.occurrences,
        "dropped": pa.array([reason or None for reason in window.dropped], pa.string()),
    }
    with atomic(path) as partial:
        pq.write_table(pa.table(table), partial)


def measure_tokenizer(
    name: str,
    counterfactual_folder: Path,
    counted: PathLike,
    heldout: PathLike,
    gold: PathLike | None,
    users_model: Path | None,
    model_folder: Path,
    table: PathLike,
    cutoff: int,
    half_width: int,
    imported: bool,
) -> dict[str, Any]:
    """Write the model tokenizer and the table of window tokens, and return the tokenizer's findings."""
    counterfactual = read_vocabulary(counterfactual_folder)
    model = counterfactual.truncated(cutoff)
    impossible = unproducible(counterfactual, cutoff, half_width) if imported else None
    replay = Replay(WordCounts.load(counted), counterfactual)
    window = window_at(replay, cutoff, half_width, impossible)
    frequencies = window_frequencies(replay, window)
    del replay  # one encoding in memory at a time
    if users_model:
        check_model(users_model, model)
    model.save_all(model_folder)
    _write_table(table, name, counterfactual, window, frequencies)

    unseen = WordCounts.load(heldout)
    tokens = int(tokens_by_size(unseen, model)[-1])
    sides = {"all": True, "observed": window.observed, "oov": ~window.observed}
    return {
        "counterfactual_vocab": len(counterfactual),
        "frequencies": {side: frequency_summary(frequencies[window.kept & chosen]) for side, chosen in sides.items()},
        "dropped": {reason: int((window.dropped == reason).sum()) for reason in sorted(set(window.dropped)) if reason},
        "verdict": judge_window(counterfactual, unseen, cutoff, half_width, impossible),
        "tokens": tokens,
        "tokens_per_pretoken": round(tokens / unseen.counts.sum(), 4),
        "boundaries": boundary_scores(model, Gold.load(gold)) if gold else None,
    }
