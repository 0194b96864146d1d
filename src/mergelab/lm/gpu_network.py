"""The training loss of `network.py`, arranged for a GPU: bfloat16 products, fused attention, and no scatter.

The weights stay in float32. A scatter adds in whatever order its threads arrive, and XLA's repeatable scatter is slow.
So neither the embedding's gradient nor the targets' uses one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np

from mergelab.lm.gpu_attention import fused_attention, padded
from mergelab.lm.network import NO_TARGET, Rows, Weights, norm, rotary_waves, rotated, through_layers

if TYPE_CHECKING:
    from mergelab.lm.settings import ModelSettings

VOCABULARY_MULTIPLE = 64  # matrix units are slow on odd sizes
LARGEST_LEAD = 70.0  # nats. exp of it, times any vocabulary's size, fits in float32.


@jax.custom_vjp
def look_up(table: jax.Array, tokens: jax.Array) -> jax.Array:
    """`table[tokens]`, with a gradient that is added up in a fixed order."""
    return table[tokens]


def _look_up_forward(table: jax.Array, tokens: jax.Array) -> tuple[jax.Array, Any]:
    return table[tokens], (jnp.arange(len(table) + 1), tokens)


def _look_up_backward(kept: Any, gradient: jax.Array) -> tuple[jax.Array, None]:
    """With the slots sorted by token, a token's gradient is the rise of the running sum over its slots."""
    ids, tokens = kept
    order = jnp.argsort(tokens, stable=True)
    running = jnp.pad(jax.lax.associative_scan(jnp.add, gradient[order]), [(1, 0), (0, 0)])
    firsts = jnp.searchsorted(tokens[order], ids, method="scan_unrolled")
    return jnp.diff(running[firsts], axis=0), None


look_up.defvjp(_look_up_forward, _look_up_backward)


def _cross_entropy(logits: jax.Array, targets: jax.Array, vocab_size: int) -> jax.Array:
    """The summed loss. Columns from `vocab_size` on are padding.

    The logits are the largest array of a step. They are read twice, and never stored in float32. To spare the pass
    that finds their maximum, they are measured from the target's, and a lead over that is capped at LARGEST_LEAD.
    """
    column = jnp.arange(logits.shape[1])
    counted = targets != NO_TARGET

    def odds_against_target(logits: jax.Array, chosen: jax.Array) -> jax.Array:
        lead = jnp.minimum(logits.astype(jnp.float32) - chosen, LARGEST_LEAD)
        return jnp.where(column < vocab_size, jnp.exp(lead), 0)

    @jax.custom_gradient
    def loss(logits: jax.Array) -> tuple[jax.Array, Any]:
        chosen = jnp.take_along_axis(logits, jnp.maximum(targets, 0)[:, None], axis=1)
        totals = odds_against_target(logits, chosen).sum(axis=1)

        def gradient(scale: jax.Array) -> jax.Array:
            again, shares = jax.lax.optimization_barrier((logits, 1 / totals))  # or XLA would keep the odds
            errors = odds_against_target(again, chosen) * shares[:, None] - (column == targets[:, None])
            return (errors * (scale * counted)[:, None]).astype(logits.dtype)

        return jnp.where(counted, jnp.log(totals), 0).sum(), gradient

    return loss(logits)


def summed_loss(
    weights: Weights,
    rows: Rows,
    targets: np.ndarray,
    settings: ModelSettings,
    dtype: Any = jnp.bfloat16,
    interpret: bool = False,
) -> jax.Array:
    """The loss of all the slots that have a target, in nats. `rows` holds documents end to end, and no tree."""
    count, slots = rows.tokens.shape
    cos, sin = (wave[:, :, None] for wave in rotary_waves(rows.positions, settings))

    def attention(x: jax.Array, *matrices: jax.Array) -> jax.Array:
        projected = norm(x) @ jnp.concatenate(matrices, axis=1)
        query, key, value = jnp.split(projected.reshape(count, slots, 3 * settings.heads, -1), 3, axis=2)
        query, key = rotated(query, cos, sin), rotated(key, cos, sin)
        return fused_attention(query, key, value, rows.positions, rows.reach, interpret).reshape(x.shape)

    rounded = {name: weight.astype(dtype) if weight.ndim > 1 else weight for name, weight in weights.items()}
    embedded = look_up(weights["embedding"], rows.tokens.ravel()).astype(dtype)
    hidden = through_layers(rounded, embedded, settings.layers, jax.jit(attention))
    logits = hidden @ padded(rounded["embedding"], 0, VOCABULARY_MULTIPLE).T
    return _cross_entropy(logits, jnp.ravel(targets), len(weights["embedding"]))
