"""The transformer: rotary attention, squared-ReLU feed-forward layers, RMS norms, and tied embeddings.

This is the plain float32 form, which trains on the CPU and gives every score. `gpu_network.py` trains the same model.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

if TYPE_CHECKING:
    from mergelab.lm.settings import ModelSettings

Weights = dict[str, jax.Array]
INITIAL_SCALE = 0.02
ROTARY_BASE = 10_000
NORM_EPSILON = 1e-6
NO_TARGET = -1  # the target of a slot that is padding


class Rows(NamedTuple):
    """Token sequences packed side by side. Every array is int32, of shape (rows, slots).

    Slot `i` attends to slot `j` of its row if `j <= i < reach[j]`. That describes sequences laid end to end, and also
    a tree of shared prefixes in depth-first order, where `reach` is the end of a node's subtree.
    """

    tokens: np.ndarray
    positions: np.ndarray
    reach: np.ndarray


def initial_weights(settings: ModelSettings, vocab_size: int) -> dict[str, np.ndarray]:
    random, width = np.random.default_rng(settings.seed), settings.width
    matrices = {"query": (1, 1), "key": (1, 1), "value": (1, 1), "mix": (1, 1), "up": (1, 4), "down": (4, 1)}
    shapes = {"embedding": (vocab_size, width)}
    for layer in range(settings.layers):
        shapes |= {f"{layer}.{name}": (rows * width, columns * width) for name, (rows, columns) in matrices.items()}
    weights = {name: random.standard_normal(shape, np.float32) * INITIAL_SCALE for name, shape in shapes.items()}
    return weights | {"gain": np.ones(width, np.float32)}


def norm(x: jax.Array) -> jax.Array:
    exact = x.astype(jnp.float32)
    return (exact * jax.lax.rsqrt(jnp.mean(exact * exact, axis=-1, keepdims=True) + NORM_EPSILON)).astype(x.dtype)


def rotary_waves(positions: np.ndarray | jax.Array, settings: ModelSettings) -> tuple[jax.Array, jax.Array]:
    """The cosines and sines by which a head is turned at each position."""
    size = settings.width // settings.heads
    angles = np.outer(np.arange(settings.context), ROTARY_BASE ** (-np.arange(0, size, 2) / size))
    return jnp.asarray(np.cos(angles), jnp.float32)[positions], jnp.asarray(np.sin(angles), jnp.float32)[positions]


def rotated(x: jax.Array, cos: jax.Array, sin: jax.Array) -> jax.Array:
    first, second = jnp.split(x, 2, axis=-1)
    return jnp.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1).astype(x.dtype)


def through_layers(weights: Weights, x: jax.Array, layers: int, attention: Callable[..., jax.Array]) -> jax.Array:
    """`attention` takes the states and a layer's query, key and value matrices, and gives what each slot attends to."""
    for layer in range(layers):
        matrices = (weights[f"{layer}.{name}"] for name in ("query", "key", "value"))
        x += attention(x, *matrices) @ weights[f"{layer}.mix"]
        x += jnp.square(jax.nn.relu(norm(x) @ weights[f"{layer}.up"])) @ weights[f"{layer}.down"]
    return (norm(x) * weights["gain"]).astype(x.dtype)


def hidden_states(weights: Weights, rows: Rows, settings: ModelSettings) -> jax.Array:
    """The state from which each slot predicts its next token, of shape (rows * slots, width)."""
    count, slots = rows.tokens.shape
    size = settings.width // settings.heads
    cos, sin = (wave[:, None] for wave in rotary_waves(rows.positions, settings))
    slot = jnp.arange(slots)
    visible = (slot <= slot[:, None]) & (slot[:, None] < rows.reach[:, None, None, :])

    def by_head(x: jax.Array) -> jax.Array:
        return x.reshape(count, slots, settings.heads, size).swapaxes(1, 2)

    def attention(x: jax.Array, *matrices: jax.Array) -> jax.Array:
        query, key, value = (norm(x) @ matrix for matrix in matrices)
        scores = rotated(by_head(query), cos, sin) @ rotated(by_head(key), cos, sin).swapaxes(2, 3) * size**-0.5
        attended = jax.nn.softmax(jnp.where(visible, scores, -1e30)) @ by_head(value)
        return attended.swapaxes(1, 2).reshape(x.shape)

    return through_layers(weights, weights["embedding"][rows.tokens.ravel()], settings.layers, attention)


def log_probabilities(embedding: jax.Array, hidden: jax.Array, targets: jax.Array | np.ndarray) -> jax.Array:
    """The log probability of each target, over the whole vocabulary, from the state beside it."""
    return jnp.sum(hidden * embedding[targets], axis=-1) - jax.nn.logsumexp(hidden @ embedding.T, axis=-1)


def summed_loss(weights: Weights, rows: Rows, targets: np.ndarray, settings: ModelSettings) -> jax.Array:
    """The loss of all the slots that have a target, in nats."""
    scores = log_probabilities(weights["embedding"], hidden_states(weights, rows, settings), targets.ravel())
    return -jnp.where(targets.ravel() == NO_TARGET, 0, scores).sum()
