"""Everything that is measured on one pair of tokenizers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mergelab.corpus.arrays import strings_of, to_arrow
from mergelab.corpus.store import Corpus
from mergelab.counting.counter import count_words
from mergelab.counting.word_counts import WordCounts
from mergelab.files import atomic
from mergelab.studies.shared.window.counterfactual import is_prefix, load_imported, prefix
from mergelab.studies.shared.window.tokens import (
    EncodedCounts,
    Window,
    replayed_frequencies,
    replayed_window,
    token_bytes,
    unproducible,
    window_at,
    window_frequencies,
)
from mergelab.studies.shared.window.verdict import judge_window
from mergelab.studies.window.boundaries import Gold, boundary_scores
from mergelab.studies.window.findings import Frequencies, WindowMeasures
from mergelab.studies.window.making import read_saved, save_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bpe.replay import Replay


def frequency_summary(frequencies: np.ndarray) -> Frequencies:
    count = len(frequencies)
    ordered = np.sort(frequencies).tolist() or [0]
    return Frequencies(
        n_tokens=count,
        n_zero=int((frequencies == 0).sum()),
        median_freq=ordered[count // 2],
        q25_freq=ordered[count // 4],
        q75_freq=ordered[3 * count // 4],
        mean_freq=round(sum(ordered) / max(count, 1), 2),
    )


def _strings(texts: Iterable[str]) -> pa.Array:
    return strings_of(texts).cast(pa.string())


def _write_table(path: Path, name: str, counterfactual: Tokenizer, window: Window, frequencies: np.ndarray) -> None:
    tokens = [counterfactual.tokens[token] for token in window.ids]
    texts = (token_bytes(counterfactual, token).decode(errors="backslashreplace") for token in tokens)
    no_reason = pa.nulls(len(tokens), pa.string())
    table = {
        "tokenizer": _strings([name] * len(tokens)),
        "id": to_arrow(window.ids),
        "token": _strings(tokens),
        "text": _strings(texts),
        "side": _strings(np.where(window.observed, "observed", "oov")),
        "frequency": to_arrow(frequencies),
        "occurrences": to_arrow(window.occurrences),
        "dropped": pc.if_else(to_arrow(window.kept), no_reason, _strings(window.dropped)),
    }
    with atomic(path) as partial:
        pq.write_table(pa.table(table), partial)


class PartCounts:
    """The word counts of one part of the text, as each tokenizer cuts it."""

    def __init__(self, file: Path, corpus: Corpus | None) -> None:
        self.corpus = corpus
        counts = WordCounts.load(file)
        self.known = {(counts.pre_tokenizer, counts.normalization): counts}

    def cut_as(self, tokenizer: Tokenizer) -> WordCounts:
        """An imported tokenizer may cut text in its own way. A dictionary has no text, so its words are pre-tokens."""
        assert tokenizer.pre_tokenizer
        steps = tokenizer.pre_tokenizer, tokenizer.normalization
        if steps not in self.known and self.corpus:
            self.known[steps] = count_words(self.corpus.streams(), *steps, threads=1)
        elif steps not in self.known:
            self.known[steps] = replace(next(iter(self.known.values())), pre_tokenizer=tokenizer.pre_tokenizer)
        return self.known[steps]


def measure_window(
    grid_name: str,
    counterfactual_file: Path,
    users_model: Path | None,
    counts: Sequence[Path],
    corpus: Path | None,
    split: Path | None,
    gold: Path | None,
    model_file: Path,
    table: Path,
    parts: tuple[str, str],
    cutoff: int,
    half_width: int,
    is_imported: bool,
    model_spec: str,
) -> WindowMeasures:
    """Write the model tokenizer and the table of window tokens. `parts` and `counts` are counted on and judged on."""
    counterfactual = read_saved(counterfactual_file)
    counted, judging = (
        PartCounts(file, Corpus(corpus, split, part) if corpus else None)
        for file, part in zip(counts, parts, strict=True)
    )
    other_model = load_imported(users_model, model_spec) if users_model else None
    if other_model and is_prefix(other_model, counterfactual, cutoff):
        other_model = None
    model = other_model or Tokenizer(
        prefix(counterfactual.bpe, cutoff), counterfactual.pre_tokenizer, counterfactual.normalization
    )
    impossible = unproducible(counterfactual, cutoff, half_width) if is_imported else None
    if is_imported or other_model:
        window = window_at(counterfactual, counted.cut_as(model), cutoff, half_width, impossible, other_model)
        frequencies = window_frequencies(counterfactual, counted.cut_as(counterfactual), window)
    else:
        replay = Replay(counted.cut_as(counterfactual), counterfactual)
        window = replayed_window(replay, cutoff, half_width)
        frequencies = replayed_frequencies(replay, window)
    save_tokenizer(model, model_file.parent)
    _write_table(table, grid_name, counterfactual, window, frequencies)

    words = judging.cut_as(model)
    judged = window_at(counterfactual, words, cutoff, half_width, impossible, other_model)
    heldout = judging.cut_as(counterfactual) if parts[1] == "test" else None
    tokens = EncodedCounts(model.bpe, words).total
    sides = {"all": True, "observed": window.observed, "oov": ~window.observed}
    return WindowMeasures(
        counterfactual_vocab=len(counterfactual),
        frequencies={side: frequency_summary(frequencies[window.kept & chosen]) for side, chosen in sides.items()},
        dropped={reason: int((window.dropped == reason).sum()) for reason in sorted(set(window.dropped)) if reason},
        verdict=judge_window(judged, counterfactual, heldout, impossible),
        tokens=tokens,
        tokens_per_pretoken=round(tokens / words.counts.sum(), 4),
        boundaries=boundary_scores(model, Gold.load(gold)) if gold else None,
    )
