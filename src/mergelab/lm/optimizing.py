"""Steps of AdamW, on the CPU or on a GPU."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from mergelab.errors import InputError
from mergelab.lm import network
from mergelab.lm.batches import Batch
from mergelab.lm.device import Device
from mergelab.lm.network import NO_TARGET, Rows, Weights

if TYPE_CHECKING:
    from mergelab.lm.settings import ModelSettings

STEPS_AHEAD = 8  # how many steps a GPU is given before the loss of the first is read


class Schedule(NamedTuple):
    """The learning rate rises in a line until step `peak`. Then it falls in a line to zero at `end`, or stays."""

    peak: int
    end: int | None

    def share_of_peak(self, step: Any) -> jax.Array:
        falling = 1.0 if self.end is None else (self.end - step) / max(self.end - self.peak, 1)
        return jnp.minimum((step + 1) / self.peak, falling)


def _adamw(settings: ModelSettings, schedule: Schedule) -> optax.GradientTransformation:
    def rate(step: Any) -> jax.Array:
        return settings.learning_rate * schedule.share_of_peak(step)

    def matrices(weights: Any) -> Any:
        return {name: weight.ndim > 1 for name, weight in weights.items()}

    def slow_the_layers(changes: Any, _: Any) -> Any:
        return {name: change * (settings.layer_rate if "." in name else 1) for name, change in changes.items()}

    adamw = optax.adamw(rate, b2=0.98, weight_decay=settings.weight_decay, mask=matrices)
    return optax.chain(optax.clip_by_global_norm(1.0), adamw, optax.stateless(slow_the_layers))


class Optimizer:
    """A model's weights, AdamW's moments, and the loss of each step so far."""

    def __init__(self, settings: ModelSettings, vocab_size: int, schedule: Schedule, threads: int = 1) -> None:
        self.settings = settings
        self.device = Device(settings.device, threads, settings.deterministic)
        self.weights = self.device.put(network.initial_weights(settings, vocab_size))
        shapes = jax.eval_shape(_adamw(settings, schedule).init, self.weights)
        self.moments = self.device.put(jax.tree.map(lambda array: np.zeros(array.shape, array.dtype), shapes))
        self.losses: list[float] = []  # in nats a token. `wait` brings it up to date.
        self._unread_losses: deque[jax.Array] = deque()
        self._gradient = jax.value_and_grad(self._loss)
        self._shard_gradient = self.device.compile(self._gradient)
        self._add = self.device.compile(lambda total, more: jax.tree.map(jnp.add, total, more), donate_argnums=0)
        self.follow(schedule)

    def follow(self, schedule: Schedule) -> None:
        """Take the coming steps by `schedule`."""
        adamw = _adamw(self.settings, schedule)

        def update(weights: Weights, moments: Any, gradient: Weights) -> tuple[Any, Any]:
            change, moments = adamw.update(gradient, moments, weights)
            return optax.apply_updates(weights, change), moments

        def whole_step(weights: Weights, moments: Any, batch: Batch) -> tuple[Any, Any, jax.Array]:
            loss, gradient = self._gradient(weights, batch)
            return *update(weights, moments, gradient), loss

        self._update = self.device.compile(update, donate_argnums=(0, 1))
        self._whole_step = self.device.compile(whole_step, donate_argnums=(0, 1))

    def _loss(self, weights: Weights, batch: Batch) -> jax.Array:
        summed_loss: Callable[..., jax.Array] = network.summed_loss
        if self.device.has_bfloat16:
            from mergelab.lm.gpu_network import summed_loss  # Pallas is slow to import

        return summed_loss(weights, *batch, self.settings) / (self.settings.batch_size * self.settings.context)

    @property
    def step(self) -> int:
        return len(self.losses) + len(self._unread_losses)

    def take_step(self, batch: Batch) -> None:
        """On a GPU this only queues the step, and the host goes on to make the next batch."""
        if self.device.is_cpu:
            loss = self._step_in_shards(batch)
        else:
            self.weights, self.moments, loss = self._whole_step(self.weights, self.moments, batch)
        self._unread_losses.append(loss)
        self.wait(unfinished=0 if self.device.is_cpu else STEPS_AHEAD)

    def _step_in_shards(self, batch: Batch) -> jax.Array:
        rows, targets = batch
        size = self.settings.shard_rows
        shards = [
            (Rows(*(array[start : start + size] for array in rows)), targets[start : start + size])
            for start in range(0, len(targets), size)
            if start == 0 or targets[start, 0] != NO_TARGET
        ]
        gradients = self.device.map(lambda shard: self._shard_gradient(self.weights, shard), shards)
        loss, gradient = reduce(self._add, gradients)
        self.weights, self.moments = self._update(self.weights, self.moments, gradient)
        return loss

    def wait(self, unfinished: int = 0) -> None:
        """Read the losses of all steps but the last `unfinished`."""
        while len(self._unread_losses) > unfinished:
            self.losses.append(float(self._unread_losses.popleft()))
            if not math.isfinite(self.losses[-1]):
                raise InputError(f"training diverged at step {len(self.losses):,}. Lower model.learning_rate.")

    def restore(self, weights: Any, moments: Any, losses: list[float]) -> None:
        self.wait()
        self.weights = self.device.put(weights)
        self.moments = self.device.put(jax.tree.unflatten(jax.tree.structure(self.moments), moments))
        self.losses = losses

    def state(self) -> tuple[Weights, list[jax.Array], list[Any]]:
        """The weights, moments and losses as of this step. Later steps leave them alone, and nothing is waited for."""
        weights, moments = jax.tree.map(jnp.copy, (self.weights, jax.tree.leaves(self.moments)))
        return weights, moments, [*self.losses, *self._unread_losses]
