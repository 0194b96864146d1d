from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mergelab.errors import InputError
from mergelab.lm.checkpoints import load_checkpoint
from mergelab.lm.network import initial_weights
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.settings import ModelSettings

SETTINGS = ModelSettings(layers=2, width=16, heads=2, context=12, batch_size=84, device="cpu", checkpoint_seconds=0)
WEIGHTS = {name: 10 * weight if weight.ndim > 1 else weight for name, weight in initial_weights(SETTINGS, 9).items()}


def plain_log_probs(ids):
    """One sequence, a position and a head at a time, in 64 bits."""

    def norm(x):
        return x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-6)

    def rotated(x):
        turns = np.exp(1j * np.outer(np.arange(len(x)), 10_000 ** (-np.arange(4) / 4)))
        return (x[:, :4] + 1j * x[:, 4:]) * turns

    x = WEIGHTS["embedding"][ids].astype(float)
    for layer in range(2):
        query, key, value = (norm(x) @ WEIGHTS[f"{layer}.{name}"] for name in ("query", "key", "value"))
        attended = np.zeros_like(x)
        for head in (slice(0, 8), slice(8, 16)):
            scores = (rotated(query[:, head]) @ rotated(key[:, head]).conj().T).real / 8**0.5
            for place in range(len(ids)):
                shares = np.exp(scores[place, : place + 1])
                attended[place, head] = shares @ value[: place + 1, head] / shares.sum()
        x = x + attended @ WEIGHTS[f"{layer}.mix"]
        x = x + np.maximum(norm(x) @ WEIGHTS[f"{layer}.up"], 0) ** 2 @ WEIGHTS[f"{layer}.down"]
    logits = norm(x) @ WEIGHTS["embedding"].T
    return [logits[place, token] - np.log(np.exp(logits[place]).sum()) for place, token in enumerate(ids[1:])]


@pytest.fixture(scope="module")
def model():
    return LanguageModel(SETTINGS, WEIGHTS, threads=2)


@given(st.lists(st.lists(st.sampled_from([0, 0, 0, 1, 8]), min_size=1, max_size=13), min_size=1, max_size=30))
@settings(max_examples=30)
def test_batched_scores_equal_those_of_one_sequence_at_a_time(model, sequences):
    for ids, scores in zip(sequences, model(sequences), strict=True):
        assert scores == pytest.approx(model([ids])[0], abs=1e-4)
        assert scores == pytest.approx(plain_log_probs(ids), abs=1e-4)


def test_scores_are_right_across_many_packs(model):
    sequences = np.random.default_rng(0).integers(0, 9, (900, 13))
    assert model(sequences)[::50] == [pytest.approx(plain_log_probs(ids), abs=1e-4) for ids in sequences[::50]]


def test_a_checkpoint_is_never_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", header=np.array([{}], object))
    with pytest.raises(InputError, match="cannot be read as a checkpoint"):
        load_checkpoint(tmp_path / "a.npz")


def test_a_checkpoint_of_the_first_release_opens_and_scores_as_it_did():
    model = LanguageModel.load(Path(__file__).with_name("checkpoint-v1.npz"))
    released = [-2.105895, -1.949828, -2.082246, -1.947418, -2.267148]
    assert model([[7, 0, 1, 2, 3, 8]])[0] == pytest.approx(released, abs=1e-5)
