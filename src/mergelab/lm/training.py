"""Training with AdamW, from the start or from a checkpoint, to the same weights either way."""

import hashlib
import logging
import math
import shutil
import time
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import tqdm

from mergelab.errors import InputError
from mergelab.files import PathLike, atomic, sha256_of
from mergelab.fingerprint import code_fingerprint
from mergelab.lm.batches import Batches
from mergelab.lm.checkpoints import load_checkpoint, save_checkpoint
from mergelab.lm.device import Device
from mergelab.lm.network import Rows, Weights, hidden_states, initial_weights, log_probabilities
from mergelab.lm.settings import ModelSettings

log = logging.getLogger(__name__)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _optimizer(settings: ModelSettings, steps: int) -> optax.GradientTransformation:
    rising = max(round(settings.warmup * steps), 1)

    def rate(step: Any) -> jax.Array:
        return settings.learning_rate * jnp.minimum((step + 1) / rising, (steps - step) / max(steps - rising, 1))

    def matrices(weights: Any) -> Any:
        return {name: weight.ndim > 1 for name, weight in weights.items()}

    adamw = optax.adamw(rate, b2=0.98, weight_decay=settings.weight_decay, mask=matrices)
    return optax.chain(optax.clip_by_global_norm(1.0), adamw)


class Trainer:
    """A run of `steps` steps in all, which fixes the schedule of the learning rate."""

    def __init__(self, batches: Batches, vocab_size: int, steps: int, threads: int = 1) -> None:
        self.batches, self.steps = batches, steps
        self.settings = settings = batches.settings
        self.device = device = Device(settings.device, threads)
        optimizer = _optimizer(settings, steps)
        self.weights = device.put(initial_weights(settings, vocab_size))
        shapes = jax.eval_shape(optimizer.init, self.weights)
        self.moments = device.put(jax.tree.map(lambda array: np.zeros(array.shape, array.dtype), shapes))
        self.losses: list[float] = []  # of each step so far, in nats a token
        run = settings.identity, vocab_size, steps, sha256_of(batches.text.path), device.platform
        self.identity = _digest((run, code_fingerprint(Path(__file__))))

        def loss(weights: Weights, shard: tuple[Rows, np.ndarray]) -> jax.Array:
            rows, targets = shard
            scores = log_probabilities(weights["embedding"], hidden_states(weights, rows, settings), targets.ravel())
            return -scores.sum() / (settings.batch_size * settings.context)

        def update(weights: Weights, moments: Any, gradient: Weights) -> tuple[Any, Any]:
            change, moments = optimizer.update(gradient, moments, weights)
            return optax.apply_updates(weights, change), moments

        self._gradient = device.compile(jax.value_and_grad(loss))
        self._add = device.compile(lambda total, more: jax.tree.map(jnp.add, total, more), donate_argnums=0)
        self._update = device.compile(update, donate_argnums=(0, 1))

    @property
    def step(self) -> int:
        return len(self.losses)

    def take_step(self) -> None:
        size = self.settings.shard_rows if self.device.is_cpu else self.settings.batch_size
        rows, targets = self.batches[self.step]
        shards = [
            (Rows(*(array[start : start + size] for array in rows)), targets[start : start + size])
            for start in range(0, len(targets), size)
        ]
        loss, gradient = reduce(self._add, self.device.map(lambda shard: self._gradient(self.weights, shard), shards))
        if not math.isfinite(loss):
            raise InputError(f"training diverged at step {self.step + 1:,}. Lower model.learning_rate.")
        self.weights, self.moments = self._update(self.weights, self.moments, gradient)
        self.losses.append(float(loss))

    def save(self, path: PathLike) -> None:
        header = {"identity": self.identity, "step": self.step, "settings": self.settings.identity}
        moments = {str(number): array for number, array in enumerate(jax.tree.leaves(self.moments))}
        save_checkpoint(path, header, weights=self.weights, moments=moments, history={"losses": self.losses})

    def restore(self, path: PathLike) -> None:
        header, (weights, moments, history) = load_checkpoint(path, "weights", "moments", "history")
        if header["identity"] != self.identity:
            raise InputError(f"{path} comes from other settings, text, code or kind of device. Delete it.")
        self.weights = self.device.put(weights)
        self.moments = self.device.put(jax.tree.unflatten(jax.tree.structure(self.moments), moments.values()))
        self.losses = history["losses"].tolist()

    def train(self, stops: Sequence[tuple[int, PathLike]], scratch: PathLike) -> None:
        """Train on through each step of `stops` in turn, and save the model at that step under the path beside it.

        Until the end, everything is kept in `scratch`. Snakemake must not know that folder, because it deletes the
        outputs of a job that fails. A later call resumes from it if it is the same run, and otherwise clears it.
        """
        folder = Path(scratch, _digest((self.identity, [stop for stop, _ in stops])))
        for stale in set(Path(scratch).glob("*")) - {folder}:
            shutil.rmtree(stale)
        latest = folder / "latest.npz"
        if latest.exists():
            self.restore(latest)
            log.info("resumed at step %d", self.step)
        saved = time.monotonic()
        with tqdm(desc="training", unit="step", initial=self.step, total=self.steps, disable=None) as progress:
            for stop, _ in stops:
                while self.step < stop:
                    self.take_step()
                    progress.set_postfix(loss=f"{self.losses[-1]:.3f}", refresh=False)
                    progress.update()
                    if time.monotonic() - saved >= self.settings.checkpoint_seconds:
                        self.save(latest)
                        saved = time.monotonic()
                        log.info("step %d of %d, loss %.3f", self.step, self.steps, self.losses[-1])
                if self.step == stop:
                    self.save(folder / f"{stop}.npz")
        for stop, path in stops:
            with atomic(path) as partial:
                shutil.copyfile(folder / f"{stop}.npz", partial)
        shutil.rmtree(scratch)
