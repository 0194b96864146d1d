"""Causal attention within documents, as Pallas kernels after FlashAttention-2 (Dao 2023).

The matrix of scores is never stored: it is made a tile at a time, and again for the gradient. Tiles that lie wholly
between two documents are skipped. Each output tile has one writer, so sums are taken in a fixed order.

A slot at position `p` of its document sees itself and the `p` slots before it. Scores are kept in base 2.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import triton

TILE = 64  # slots
LEAST_HEAD_SIZE = 16  # that a matrix unit can multiply
HIDDEN = -1e30  # the score of a slot that is not seen
Ref = Any


def _product(left: jax.Array, right: jax.Array) -> jax.Array:
    return jnp.dot(left.astype(right.dtype), right, preferred_element_type=jnp.float32)


def _tile(number: Any) -> Any:
    return pl.ds(number * TILE, TILE)


def _slots(number: Any) -> jax.Array:
    return number * TILE + jnp.arange(TILE)


def _sees(query_slots: jax.Array, key_slots: jax.Array, positions: jax.Array) -> jax.Array:
    """A negative distance becomes a huge one, so one comparison checks both ends."""
    return (query_slots - key_slots).astype(jnp.uint32) <= positions.astype(jnp.uint32)


def _over_seen_keys(query: Ref, key: Ref, positions: Ref, scale: float, step: Callable[..., Any], start: Any) -> Any:
    """Fold `step(tile of keys, scores, state)` over the keys that this program's queries can see."""
    own = pl.program_id(0)
    queries, own_positions = query[_tile(own), :], positions[_tile(own)]

    def body(number: Any, state: Any) -> Any:
        scores = _product(queries, key[_tile(number), :].T) * (scale * math.log2(math.e))
        seen = _sees(_slots(own)[:, None], _slots(number)[None, :], own_positions[:, None])
        return step(_tile(number), jnp.where(seen, scores, HIDDEN), state)

    first_seen = own * TILE - positions[own * TILE]
    return jax.lax.fori_loop(jax.lax.div(first_seen, TILE), own + 1, body, start)


def _attend(query: Ref, key: Ref, value: Ref, positions: Ref, attended: Ref, log_total: Ref, *, scale: float) -> None:
    def step(keys: Any, scores: jax.Array, state: Any) -> Any:
        weighted, highest, total = state
        new_highest = jnp.maximum(highest, scores.max(axis=1))
        shrink, shares = jnp.exp2(highest - new_highest), jnp.exp2(scores - new_highest[:, None])
        weighted = weighted * shrink[:, None] + _product(shares, value[keys, :])
        return weighted, new_highest, total * shrink + shares.sum(axis=1)

    start = jnp.zeros((TILE, query.shape[1])), jnp.full(TILE, HIDDEN, jnp.float32), jnp.zeros(TILE)
    weighted, highest, total = _over_seen_keys(query, key, positions, scale, step, start)
    own = _tile(pl.program_id(0))
    attended[own, :] = (weighted / total[:, None]).astype(attended.dtype)
    log_total[own] = highest + jnp.log2(total)


def _query_gradient(*refs: Ref, scale: float) -> None:
    """Also gives each slot's `baseline`, which the softmax's gradient takes from that of each of its shares."""
    query, key, value, positions, attended, log_total, d_attended, d_query, baseline = refs
    own = _tile(pl.program_id(0))
    d_own, log_totals = d_attended[own, :], log_total[own]
    baselines = jnp.sum(attended[own, :].astype(jnp.float32) * d_own, axis=1)

    def step(keys: Any, scores: jax.Array, total: jax.Array) -> jax.Array:
        d_scores = jnp.exp2(scores - log_totals[:, None]) * (_product(d_own, value[keys, :].T) - baselines[:, None])
        return total + _product(d_scores, key[keys, :])

    total = _over_seen_keys(query, key, positions, scale, step, jnp.zeros(d_own.shape))
    d_query[own, :] = (total * scale).astype(d_query.dtype)
    baseline[own] = baselines


def _key_and_value_gradients(*refs: Ref, scale: float) -> None:
    """Here a tile has a row for each key and a column for each query, which spares transposing the shares."""
    query, key, value, positions, reach, log_total, baseline, d_attended, d_key, d_value = refs
    own = pl.program_id(0)
    keys, values = key[_tile(own), :], value[_tile(own), :]

    def body(number: Any, totals: Any) -> Any:
        tile = _tile(number)
        queries, d_queried = query[tile, :], d_attended[tile, :]
        scores = _product(keys, queries.T) * (scale * math.log2(math.e))
        seen = _sees(_slots(number)[None, :], _slots(own)[:, None], positions[tile][None, :])
        shares = jnp.exp2(jnp.where(seen, scores, HIDDEN) - log_total[tile][None, :])
        d_scores = shares * (_product(values, d_queried.T) - baseline[tile][None, :])
        return totals[0] + _product(d_scores, queries), totals[1] + _product(shares, d_queried)

    end = jax.lax.div(reach[own * TILE + TILE - 1] + TILE - 1, TILE)
    of_keys, of_values = jax.lax.fori_loop(own, end, body, (jnp.zeros(keys.shape), jnp.zeros(keys.shape)))
    d_key[_tile(own), :] = (of_keys * scale).astype(d_key.dtype)
    d_value[_tile(own), :] = of_values.astype(d_value.dtype)


def _launch(kernel: Callable[..., None], inputs: list[Any], outputs: list[Any], scale: float, interpret: bool) -> Any:
    """Run a program for each tile of each head of each row. It is given all of that head's slots."""
    rows, slots, heads, size = inputs[0].shape
    by_dimensions = {
        4: pl.BlockSpec((None, slots, None, size), lambda tile, head, row: (row, 0, head, 0)),
        3: pl.BlockSpec((None, None, slots), lambda tile, head, row: (row, head, 0)),
        2: pl.BlockSpec((None, slots), lambda tile, head, row: (row, 0)),
    }
    return pl.pallas_call(
        partial(kernel, scale=scale),
        out_shape=[jax.ShapeDtypeStruct(array.shape, array.dtype) for array in outputs],
        grid=(slots // TILE, heads, rows),
        in_specs=[by_dimensions[array.ndim] for array in inputs],
        out_specs=[by_dimensions[array.ndim] for array in outputs],
        compiler_params=triton.CompilerParams(num_warps=4, num_stages=2),
        interpret=interpret,
        name=kernel.__name__,
    )(*inputs)


def padded(array: Any, axis: int, multiple: int, fill: int = 0) -> jax.Array:
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, -array.shape[axis] % multiple)
    return jnp.pad(array, widths, constant_values=fill)


def fused_attention(
    query: jax.Array, key: jax.Array, value: jax.Array, positions: Any, reach: Any, interpret: bool = False
) -> jax.Array:
    """What each slot attends to, from arrays of shape (rows, slots, heads, size) and those of `Rows`.

    `interpret` runs the kernels without a GPU, slowly.
    """
    rows, slots, heads, size = query.shape
    launch = partial(_launch, scale=size**-0.5, interpret=interpret)
    positions, reach = padded(positions, 1, TILE), padded(reach, 1, TILE, fill=slots)
    for_each_slot = jax.ShapeDtypeStruct((rows, heads, positions.shape[1]), jnp.float32)

    @jax.custom_gradient
    def attention(query: jax.Array, key: jax.Array, value: jax.Array, positions: jax.Array, reach: jax.Array) -> Any:
        given = [query, key, value, positions]
        attended, log_total = launch(_attend, given, [query, for_each_slot])

        def gradients(d_attended: jax.Array) -> Any:
            d_query, baseline = launch(_query_gradient, [*given, attended, log_total, d_attended], [query, log_total])
            more = [reach, log_total, baseline, d_attended]
            return d_query, *launch(_key_and_value_gradients, [*given, *more], [key, value]), None, None

        return attended, gradients

    full_size = max(pl.next_power_of_2(size), LEAST_HEAD_SIZE)
    whole_tiles = (padded(padded(array, 1, TILE), 3, full_size) for array in (query, key, value))
    return attention(*whole_tiles, positions, reach)[:, :slots, :, :size]
