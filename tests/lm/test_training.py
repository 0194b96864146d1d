import json
import math
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from mergelab.errors import InputError
from mergelab.lm.batches import Batches, SameTextBatches
from mergelab.lm.checkpoints import load_checkpoint
from mergelab.lm.heldout import document_losses, sampled_loss
from mergelab.lm.network import NO_TARGET, initial_weights
from mergelab.lm.optimizing import Optimizer, Schedule
from mergelab.lm.plans import TrainingLength
from mergelab.lm.runs import train_model
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.settings import ModelSettings
from mergelab.lm.tokens import windows
from mergelab.lm.trained import TrainedModel

SETTINGS = ModelSettings(layers=1, width=8, heads=2, context=12, batch_size=84, device="cpu", checkpoint_seconds=0)
RELEASED = Path(__file__).with_name("checkpoint-v1.npz")


@pytest.fixture
def text(token_file):
    generator = np.random.default_rng(0)
    return token_file("text", [np.arange(generator.integers(1, 40)) % 7 for _ in range(100)])


def test_an_epoch_predicts_every_token_and_no_document_sees_another(text):
    batches, seen = Batches(text, SETTINGS), Counter()
    for step in range(batches.steps_per_epoch):
        rows, targets = batches[step]
        seen.update(zip(rows.tokens.ravel().tolist(), targets.ravel().tolist(), strict=True))
        for row, slot in zip(*np.nonzero(rows.tokens == 7), strict=True):
            assert rows.positions[row, slot] == 0
            assert (rows.reach[row, :slot] <= slot).all()
    wanted = Counter(pair for pair in pairwise(text.tokens.tolist()) if pair != (8, 7))
    assert seen >= wanted
    assert seen.keys() == wanted.keys()


@pytest.mark.parametrize("batch_size", [1, 5])
def test_two_tokenizers_get_the_same_text_at_every_step(token_file, batch_size):
    """Every token is distinct. The fine tokenizer has two for each byte pair, and the coarse one token."""
    generator = np.random.default_rng(0)
    pairs = np.split(np.arange(3000), np.sort(generator.choice(np.arange(1, 3000), 60, replace=False)))
    coarse = token_file("coarse", pairs, [2] * 3000)
    fine = token_file("fine", [np.arange(2 * ids[0], 2 * ids[-1] + 2) for ids in pairs], [1] * 6000)
    settings = SETTINGS.model_copy(update={"batch_size": batch_size})
    ours, theirs = (SameTextBatches(text, settings, context_bytes=32) for text in (coarse, fine))
    assert (ours.settings.context, theirs.settings.context) == (16, 32)
    assert ours.steps_per_epoch == theirs.steps_per_epoch == 6000 // (32 * batch_size)
    predicted = []
    for step in range(ours.steps_per_epoch):
        (_, whole), (rows, halves) = ours[step], theirs[step]
        second_halves = halves[(halves != NO_TARGET) & (halves < 6000) & (halves % 2 == 1)]
        assert whole[(whole != NO_TARGET) & (whole < 3000)].tolist() == (second_halves // 2).tolist()
        inside = (halves != NO_TARGET) & (halves < 6000) & (rows.tokens < 6000)
        assert (halves[inside] == rows.tokens[inside] + 1).all()
        predicted += halves[halves != NO_TARGET].tolist()
    assert sorted(predicted) == [*range(6000), *[fine.eos] * 61]


def test_the_layers_take_their_share_of_the_first_step_and_the_embeddings_all_of_it(text):
    settings = SETTINGS.model_copy(update={"layer_rate": 0.25, "weight_decay": 0})
    optimizer = Optimizer(settings, text.vocab_size, Schedule(1, None))
    optimizer.take_step(Batches(text, settings)[0])
    for name, first in initial_weights(settings, text.vocab_size).items():
        rate = settings.learning_rate * (1 if name in ("embedding", "gain") else 0.25)
        assert np.abs(optimizer.weights[name] - first).max() == pytest.approx(rate, rel=0.02)  # as Adam's first step is


def test_training_gives_the_first_releases_weights_and_losses_without_the_end_token(text, tmp_path):
    trained = train_model(text.folder, tmp_path / "model", SETTINGS, TrainingLength(steps=12, snapshots=2))
    assert list(TrainedModel.load(tmp_path / "model").checkpoints) == [0, 6, 12]
    (ours,), (released,) = (load_checkpoint(path, "weights")[1] for path in (trained.checkpoints[12], RELEASED))
    record = tmp_path / "model/model.json"
    record.write_text(json.dumps({k: v for k, v in json.loads(record.read_text()).items() if k != "training_losses"}))
    assert TrainedModel.load(record.parent).training_losses == []  # the first release did not record them
    assert trained.parameters == sum(weight.size for weight in ours.values())
    for name, weight in released.items():
        assert ours[name] == pytest.approx(weight, abs=1e-5)
    model = LanguageModel.load(trained.checkpoints[12])
    documents = np.split(text.tokens, text.offsets[1:-1])[:8]
    expected = [-np.concatenate(model(windows(ids, 12)))[:-1].sum() for ids in documents]
    assert document_losses(model, text)[:8] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("context_bytes", [None, 13], ids=["tokens", "bytes"])
def test_losses_are_recorded_and_watching_them_changes_no_weight(text, tmp_path, context_bytes):
    settings = SETTINGS.model_copy(update={"checkpoint_seconds": 60, "batch_size": 8, "learning_rate": 0.01})
    length = TrainingLength(steps=60, context_bytes=context_bytes)
    train_model(text.folder, tmp_path / "watched", settings, length, validation=text.folder)
    watched = TrainedModel.load(tmp_path / "watched")
    training, validation = dict(watched.training_losses), dict(watched.validation_losses)
    assert (list(training), list(validation)) == (list(range(3, 61, 3)), [15, 30, 45, 60])
    assert training[3] == pytest.approx(math.log(text.vocab_size), rel=0.1)  # an untrained model guesses evenly
    assert validation[60] == pytest.approx(training[60], rel=0.1)  # of the same text
    assert validation[60] == sampled_loss(LanguageModel.load(watched.checkpoints[60]), text) < 0.7 * training[3]
    if not context_bytes:
        plain = train_model(text.folder, tmp_path / "plain", settings, length)
        assert plain.checkpoints[60].read_bytes() == watched.checkpoints[60].read_bytes()


def test_a_killed_run_resumes_to_the_same_weights_with_other_threads_and_device(text, tmp_path, monkeypatch):
    length = TrainingLength(max_steps=15, snapshots=2)
    whole = train_model(text.folder, tmp_path / "whole", SETTINGS, length, validation=text.folder)
    steps, take_step = [], Optimizer.take_step

    def dying_twice(optimizer, batch):
        steps.append(optimizer.step)
        if len(steps) in (6, 15):  # at the steady rate, and as it falls
            raise KeyboardInterrupt
        take_step(optimizer, batch)

    monkeypatch.setattr(Optimizer, "take_step", dying_twice)
    elsewhere = SETTINGS.model_copy(update={"device": "auto", "deterministic": False})
    for settings in (elsewhere, SETTINGS):
        with pytest.raises(KeyboardInterrupt):
            train_model(text.folder, tmp_path / "resumed", settings, length, 2, validation=text.folder)
    assert not (tmp_path / "resumed/model.json").exists()
    resumed = train_model(text.folder, tmp_path / "resumed", SETTINGS, length, 2, validation=text.folder)
    assert steps == [*range(6), *range(5, 14), *range(13, 15)]
    assert resumed.checkpoints[15].read_bytes() == whole.checkpoints[15].read_bytes()
    assert (resumed.levelled_off, list(resumed.checkpoints)) == (False, [0, 6, 15])
    assert not (tmp_path / "resumed/unfinished").exists()


def test_training_stops_when_there_is_nothing_more_to_learn(token_file, tmp_path):
    generator = np.random.default_rng(0)
    noise, other_noise = (token_file(name, [generator.integers(0, 7, 4000)]) for name in ("train", "validation"))
    settings = SETTINGS.model_copy(update={"checkpoint_seconds": 60, "learning_rate": 0.03})
    length = TrainingLength(max_steps=640)
    trained = train_model(noise.folder, tmp_path / "model", settings, length, validation=other_noise.folder)
    assert trained.levelled_off
    assert trained.steps <= 80
    assert dict(trained.validation_losses)[trained.steady_steps] == pytest.approx(math.log(7), abs=0.05)
    follower = train_model(noise.folder, tmp_path / "follower", settings, length, as_long_as=trained.folder)
    assert follower.checkpoints[trained.steps].read_bytes() == trained.checkpoints[trained.steps].read_bytes()


def test_a_run_that_diverges_is_refused(text, tmp_path):
    settings = SETTINGS.model_copy(update={"learning_rate": 1e30})
    with pytest.raises(InputError, match="diverged"):
        train_model(text.folder, tmp_path / "model", settings, TrainingLength(steps=12))
