"""The transformer: rotary attention, squared-ReLU feed-forward layers, RMS norms, and tied embeddings."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from mergelab.lm.settings import ModelSettings

Weights = dict[str, jax.Array]
INITIAL_SCALE = 0.02
ROTARY_BASE = 10_000
NORM_EPSILON = 1e-6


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


def _norm(x: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + NORM_EPSILON)


def hidden_states(weights: Weights, rows: Rows, settings: ModelSettings) -> jax.Array:
    """The state from which each slot predicts its next token, of shape (rows * slots, width)."""
    count, slots = rows.tokens.shape
    size = settings.width // settings.heads
    angles = np.outer(np.arange(settings.context), ROTARY_BASE ** (-np.arange(0, size, 2) / size))
    cos, sin = (jnp.asarray(wave(angles), jnp.float32)[rows.positions][:, None] for wave in (np.cos, np.sin))
    slot = jnp.arange(slots)
    visible = (slot <= slot[:, None]) & (slot[:, None] < rows.reach[:, None, None, :])

    def by_head(x: jax.Array) -> jax.Array:
        return x.reshape(count, slots, settings.heads, size).swapaxes(1, 2)

    def rotated(x: jax.Array) -> jax.Array:
        first, second = jnp.split(by_head(x), 2, axis=-1)
        return jnp.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)

    x = weights["embedding"][rows.tokens.ravel()]
    for layer in range(settings.layers):
        query, key, value = (_norm(x) @ weights[f"{layer}.{name}"] for name in ("query", "key", "value"))
        scores = rotated(query) @ rotated(key).swapaxes(2, 3) * size**-0.5
        attended = jax.nn.softmax(jnp.where(visible, scores, -1e30)) @ by_head(value)
        x += attended.swapaxes(1, 2).reshape(x.shape) @ weights[f"{layer}.mix"]
        x += jnp.square(jax.nn.relu(_norm(x) @ weights[f"{layer}.up"])) @ weights[f"{layer}.down"]
    return _norm(x) * weights["gain"]


def log_probabilities(embedding: jax.Array, hidden: jax.Array, targets: jax.Array | np.ndarray) -> jax.Array:
    """The log probability of each target, over the whole vocabulary, from the state beside it."""
    return jnp.sum(hidden * embedding[targets], axis=-1) - jax.nn.logsumexp(hidden @ embedding.T, axis=-1)
