"""Training with checkpoints. A run that is killed and started again reaches the same weights."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mergelab.files import PathLike
from mergelab.lm.batches import Batches
from mergelab.lm.checkpoints import load_checkpoint, save_checkpoint
from mergelab.lm.optimizing import Optimizer

log = logging.getLogger(__name__)


class ResumableRun:
    """A run that keeps its checkpoints in `folder`, and takes no step again whose result is there."""

    def __init__(self, batches: Batches, optimizer: Optimizer, folder: Path) -> None:
        self.batches, self.optimizer, self.folder = batches, optimizer, folder
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def checkpoint(self, step: int) -> Path:
        return self.folder / f"{step}.npz"

    def reach(self, stop: int, start: int | None = None) -> Path:
        """The checkpoint of step `stop`, trained on from the checkpoint of step `start` or from the first weights."""
        if self.checkpoint(stop).exists():
            return self.checkpoint(stop)
        latest = self.folder / f"before-{stop}.npz"
        if latest.exists():
            self.restore(latest)
            log.info("resumed at step %d", self.optimizer.step)
        elif start is not None and start != self.optimizer.step:
            self.restore(self.checkpoint(start))
        self._train(stop, latest)
        self._save(self.checkpoint(stop)).result()
        latest.unlink(missing_ok=True)
        return self.checkpoint(stop)

    def restore(self, path: PathLike) -> None:
        _, (weights, moments, history) = load_checkpoint(path, "weights", "moments", "history")
        self.optimizer.restore(weights, moments.values(), history["losses"].tolist())

    def _train(self, stop: int, latest: Path) -> None:
        optimizer, saved = self.optimizer, time.monotonic()
        for step in tqdm(range(optimizer.step, stop), f"training to step {stop:,}", disable=None, leave=False):
            optimizer.take_step(self.batches[step])
            if time.monotonic() - saved >= optimizer.settings.checkpoint_seconds:
                self._save(latest)
                saved = time.monotonic()
        optimizer.wait()

    def _save(self, path: Path) -> Future[None]:
        """Write on another thread, so that a GPU has steps to take meanwhile."""
        if self._writing:
            self._writing.result()
        self._writing = self._writer.submit(self._write, path, *self.optimizer.state())
        return self._writing

    def _write(self, path: Path, weights: Any, moments: list[Any], losses: list[Any]) -> None:
        history = np.array([float(loss) for loss in losses])
        if np.isfinite(history).all():  # otherwise the training thread is about to report it
            header = {"step": len(history), "settings": self.optimizer.settings.identity}
            numbered = {str(number): array for number, array in enumerate(moments)}
            save_checkpoint(path, header, weights=weights, moments=numbered, history={"losses": history})
            log.info("saved step %d; the last losses are %s", len(history), history[-3:].round(3))
