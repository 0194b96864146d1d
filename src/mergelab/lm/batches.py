"""Training batches. Each is a function of the seed and its step alone, so that a resumed run sees the same text."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from mergelab.lm.network import NO_TARGET, Rows
from mergelab.lm.tokens import TokenFile

if TYPE_CHECKING:
    from mergelab.lm.settings import ModelSettings

Batch = tuple[Rows, np.ndarray]  # and each slot's target
CONTEXTS_A_PASSAGE = 2


class LaidEndToEnd:
    """Stretches of a token file, one after another. A place counts the predictions from the start of the first."""

    def __init__(self, tokens: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> None:
        self.tokens, self.starts = tokens, starts
        self.edges = np.concatenate([[0], np.cumsum(lengths)])

    def batch(self, places: np.ndarray, end: int) -> Batch:
        """The rows that hold `places`, in which no stretch sees another. Places from `end` on are padding."""
        slot = np.arange(places.shape[1])
        is_text = places < end
        places = np.where(is_text, places, 0)
        stretch = np.searchsorted(self.edges, places, "right") - 1
        offset = places - self.edges[stretch]
        index = self.starts[stretch] + offset
        reach = np.where(is_text, np.minimum(slot + self.edges[stretch + 1] - places, len(slot)), len(slot))
        rows = Rows(*(array.astype(np.int32) for array in (self.tokens[index], np.minimum(offset, slot), reach)))
        return rows, np.where(is_text, self.tokens[index + 1].astype(np.int32), NO_TARGET)


class Batches:
    """An epoch lays the documents end to end in a new order, cuts them into rows, and shuffles the rows.

    No slot is padding, and no document sees another. The epoch's last rows are filled up from its first documents.
    """

    def __init__(self, text: TokenFile, settings: ModelSettings) -> None:
        self.text, self.settings = text, settings
        self.steps_per_epoch = math.ceil(text.predictions / (settings.batch_size * settings.context))
        self._epoch = -1

    def __getitem__(self, step: int) -> Batch:
        epoch, step = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._shuffle(np.random.default_rng([self.settings.seed, epoch + 1]))
            self._epoch = epoch
        return self._batch(step)

    def tokens_in(self, steps: int) -> int:
        """How many tokens the first `steps` steps predict."""
        return steps * self.settings.batch_size * self.settings.context

    def _shuffle(self, random: np.random.Generator) -> None:
        offsets = self.text.offsets
        order = random.permutation(len(offsets) - 1)
        self._laid = LaidEndToEnd(self.text.tokens, offsets[order], np.diff(offsets)[order] - 1)
        self._rows = random.permutation(self.steps_per_epoch * self.settings.batch_size)

    def _batch(self, step: int) -> Batch:
        context, predictions = self.settings.context, self.text.predictions
        rows = self._rows.reshape(self.steps_per_epoch, -1, 1)[step]
        return self._laid.batch((rows * context + np.arange(context)) % predictions, predictions)


def cut_passages(text: TokenFile, most_bytes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut each document into passages of equal bytes. Gives each one's first index, its predictions and its bytes.

    A token goes to the passage in which it ends. The number of passages and their bytes depend on the text alone.
    """
    counts = np.maximum(-(-text.document_bytes // most_bytes), 1)
    firsts = np.concatenate([[0], np.cumsum(counts)])
    starts = np.repeat(text.offsets[:-1], counts)
    id_bytes = text.id_bytes
    for document in np.flatnonzero(counts > 1):
        ends = np.cumsum(id_bytes[text.tokens[text.offsets[document] + 1 : text.offsets[document + 1]]], dtype=np.int64)
        # Shares, and not bytes: a tokenizer that normalises spells a few bytes more or fewer than the text has.
        cuts = ends[-1] * np.arange(1, counts[document]) // counts[document]
        starts[firsts[document] + 1 : firsts[document + 1]] += np.searchsorted(ends[:-1], cuts, "right")
    lengths = np.diff(starts, append=len(text.tokens))
    lengths[firsts[1:] - 1] -= 1  # nothing is predicted from a document's `eos`
    return starts, lengths, np.repeat(text.document_bytes / counts, counts)


class SameTextBatches(Batches):
    """Batches that hold the same passages at every step, whatever the tokenizer.

    A step has `batch_size * context_bytes` bytes. A row has as many tokens as `context_bytes` bytes take on average,
    and the rows that a step does not fill are padding.
    """

    def __init__(self, text: TokenFile, settings: ModelSettings, context_bytes: int) -> None:
        text_bytes = int(text.document_bytes.sum())
        super().__init__(text, settings.with_context_of(context_bytes, text.predictions, text_bytes))
        self.steps_per_epoch = max(text_bytes // (settings.batch_size * context_bytes), 1)
        passage_bytes = min(CONTEXTS_A_PASSAGE, settings.batch_size) * context_bytes
        self._starts, self._lengths, self._bytes = cut_passages(text, passage_bytes)

    def tokens_in(self, steps: int) -> int:
        return round(self.text.predictions * steps / self.steps_per_epoch)

    def _shuffle(self, random: np.random.Generator) -> None:
        order = random.permutation(len(self._starts))
        self._laid = LaidEndToEnd(self.text.tokens, self._starts[order], self._lengths[order])
        ends = np.cumsum(self._bytes[order])
        firsts = np.searchsorted(ends, ends[-1] * np.arange(1, self.steps_per_epoch) / self.steps_per_epoch, "right")
        self._step_edges = self._laid.edges[np.concatenate([[0], firsts, [len(order)]])]
        # Every step of the epoch has the same shape, so that it is compiled once.
        shard_slots = self.settings.shard_rows * self.settings.context
        self._slots = math.ceil(np.diff(self._step_edges).max() / shard_slots) * shard_slots

    def _batch(self, step: int) -> Batch:
        start, end = self._step_edges[step : step + 2]
        return self._laid.batch(start + np.arange(self._slots).reshape(-1, self.settings.context), end)
