"""Training batches. Each is a function of the seed and its step alone, so that a resumed run sees the same text."""

import math

import numpy as np

from mergelab.lm.network import Rows
from mergelab.lm.settings import ModelSettings
from mergelab.lm.tokens import TokenFile


class Batches:
    """An epoch lays the documents end to end in a new order, cuts them into rows, and shuffles the rows.

    No slot is padding, and no document sees another. The epoch's last rows are filled up from its first documents.
    """

    def __init__(self, text: TokenFile, settings: ModelSettings) -> None:
        self.text, self.settings = text, settings
        self.steps_per_epoch = math.ceil(text.predictions / (settings.batch_size * settings.context))
        self._epoch = -1

    def _shuffle(self, epoch: int) -> None:
        random = np.random.default_rng([self.settings.seed, epoch + 1])
        order = random.permutation(len(self.text.offsets) - 1)
        self._starts = self.text.offsets[order]
        self._edges = np.concatenate([[0], np.cumsum(np.diff(self.text.offsets)[order] - 1)])
        self._rows = random.permutation(self.steps_per_epoch * self.settings.batch_size)
        self._epoch = epoch

    def __getitem__(self, step: int) -> tuple[Rows, np.ndarray]:
        """The rows of a step, and each slot's target."""
        epoch, step = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._shuffle(epoch)
        slot = np.arange(self.settings.context)
        rows = self._rows.reshape(self.steps_per_epoch, -1, 1)[step]
        place = (rows * len(slot) + slot) % self.text.predictions
        document = np.searchsorted(self._edges, place, "right") - 1
        offset = place - self._edges[document]
        index = self._starts[document] + offset
        positions = np.minimum(offset, slot)
        reach = np.minimum(slot + self._edges[document + 1] - place, len(slot))
        tokens = self.text.tokens
        return Rows(tokens[index], positions.astype(np.int32), reach.astype(np.int32)), tokens[index + 1]
