"""A model's loss on text that it has not learned.

A document is scored in windows of the context. Each starts afresh from the last token of the one before.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from mergelab.files import atomic
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.tokens import TokenFile

BLOCK_TOKENS = 1 << 20
SAMPLE_TOKENS = 50_000


def window_spans(text: TokenFile, context: int) -> np.ndarray:
    """For each window, its start and end in the tokens, and its document."""
    counts = -(-(np.diff(text.offsets) - 1) // context)
    documents = np.repeat(np.arange(len(counts)), counts)
    within_document = np.arange(len(documents)) - (np.cumsum(counts) - counts)[documents]
    starts = text.offsets[documents] + within_document * context
    return np.column_stack([starts, np.minimum(starts + context + 1, text.offsets[documents + 1]), documents])


def _scored(model: LanguageModel, text: TokenFile, spans: np.ndarray) -> Iterator[np.ndarray]:
    """The log probabilities of each window's tokens after the first."""
    count = max(BLOCK_TOKENS // model.settings.context, 1)
    for first in range(0, len(spans), count):
        yield from model([text.tokens[start:end] for start, end, _ in spans[first : first + count]])


def sampled_loss(model: LanguageModel, text: TokenFile) -> float:
    """The loss in nats a token, on evenly spaced windows with about SAMPLE_TOKENS tokens in all."""
    spans = window_spans(text, model.settings.context)[:: max(text.predictions // SAMPLE_TOKENS, 1)]
    return -float(np.concatenate(list(_scored(model, text, spans))).mean())


def document_losses(model: LanguageModel, text: TokenFile) -> np.ndarray:
    """The summed loss of each document in nats, without that of its `eos`."""
    spans = window_spans(text, model.settings.context)
    spans[:, 1] = np.minimum(spans[:, 1], text.offsets[spans[:, 2] + 1] - 1)
    sums = np.fromiter((-scores.sum() for scores in _scored(model, text, spans)), float, len(spans))
    return np.bincount(spans[:, 2], sums, len(text.document_bytes))


def write_losses(model: LanguageModel, text: TokenFile, out: Path) -> None:
    """A parquet table of `lang`, `topic`, `bytes`, `tokens` and `nats`, with a row for each topic in each language."""
    columns = {"bytes": text.document_bytes, "tokens": np.diff(text.offsets) - 2, "nats": document_losses(model, text)}
    table = text.labels()
    for name, column in columns.items():
        table = table.append_column(name, [column])
    sums = table.group_by(["lang", "topic"], use_threads=False).aggregate([(name, "sum") for name in columns])
    with atomic(out) as partial:
        pq.write_table(sums.rename_columns({f"{name}_sum": name for name in columns}), partial)
