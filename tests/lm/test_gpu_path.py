"""The GPU's kernels and loss, interpreted, against the plain float32 network."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from mergelab.lm import gpu_network, network
from mergelab.lm.batches import LaidEndToEnd
from mergelab.lm.device import Device
from mergelab.lm.gpu_attention import fused_attention
from mergelab.lm.settings import ModelSettings

# Two and a half tiles, and heads of a size that the kernels must pad.
SETTINGS = ModelSettings(layers=1, width=24, heads=2, context=160, batch_size=3, device="cpu")
VOCAB_SIZE = 70


@pytest.fixture(autouse=True)
def exact_products():
    Device()  # sets JAX's options before its first use, for the tests that follow
    with jax.default_matmul_precision("highest"):
        yield


@pytest.fixture(scope="module")
def batch():
    """Documents that are tiny, end on a tile's edge, or span tiles and rows; and then padding."""
    lengths = np.array([1, 63, 2, 200, 30, 5, 70])
    tokens = np.random.default_rng(0).integers(0, VOCAB_SIZE - 5, 400)
    laid = LaidEndToEnd(tokens, np.cumsum(lengths) - lengths, lengths)
    return laid.batch(np.arange(480).reshape(3, 160), lengths.sum())


def distance(found, expected):
    return np.linalg.norm(np.float32(found) - expected) / np.linalg.norm(expected)


def test_fused_attention_and_its_gradients_equal_masked_softmax(batch):
    rows, _ = batch
    *inputs, weights = np.random.default_rng(1).standard_normal((4, 3, 160, 2, 12), np.float32) * 2
    behind = np.arange(160)[:, None] - np.arange(160)
    seen = (behind >= 0) & (behind <= rows.positions[:, None, :, None])

    def plain(query, key, value):
        scores = jnp.einsum("rqhs,rkhs->rhqk", query, key) / 12**0.5
        return jnp.einsum("rhqk,rkhs->rqhs", jax.nn.softmax(jnp.where(seen, scores, -jnp.inf)), value)

    def with_gradients(attention):
        attended, backward = jax.vjp(attention, *inputs)
        return attended, *backward(weights)

    expected = jax.jit(lambda: with_gradients(plain))()
    found = jax.jit(lambda: with_gradients(lambda *x: fused_attention(*x, rows.positions, rows.reach, True)))()
    assert max(map(distance, found, expected)) < 1e-5


@pytest.mark.parametrize(("dtype", "tolerance"), [(jnp.float32, 1e-4), (jnp.bfloat16, 5e-2)])
def test_the_loss_and_every_gradient_equal_the_plain_ones(batch, dtype, tolerance):
    weights = {name: 5 * weight for name, weight in network.initial_weights(SETTINGS, VOCAB_SIZE).items()}
    loss, gradients = jax.jit(jax.value_and_grad(lambda w, b: network.summed_loss(w, *b, SETTINGS)))(weights, batch)
    fast = jax.jit(jax.value_and_grad(lambda w, b: gpu_network.summed_loss(w, *b, SETTINGS, dtype, interpret=True)))
    fast_loss, fast_gradients = fast(weights, batch)
    assert float(fast_loss) == pytest.approx(float(loss), rel=tolerance / 10)
    assert max(distance(fast_gradients[name], gradients[name]) for name in weights) < tolerance


def test_a_hopeless_prediction_has_a_finite_loss_and_is_still_corrected():
    logits, targets = jnp.array([[300.0, -300.0, 0.0]]), jnp.array([1])
    loss, gradient = jax.value_and_grad(gpu_network._cross_entropy)(logits, targets, 2)
    assert float(loss) == pytest.approx(gpu_network.LARGEST_LEAD)
    assert gradient[0].tolist() == pytest.approx([1, -1, 0])


def test_the_step_lowers_for_cuda_without_a_scatter(batch):
    weights = network.initial_weights(SETTINGS, VOCAB_SIZE)
    step = jax.jit(jax.grad(lambda w, b: gpu_network.summed_loss(w, *b, SETTINGS)))
    gpu = jax.sharding.AbstractDevice("NVIDIA H100", None, "gpu")
    with jax.sharding.use_abstract_mesh(jax.sharding.AbstractMesh((), (), abstract_device=gpu)):
        text = step.trace(weights, batch).lower(lowering_platforms=("cuda",)).as_text()
    assert "triton" in text
    assert "stablehlo.scatter" not in text
