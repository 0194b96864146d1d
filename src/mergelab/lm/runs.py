"""Training a model on a token file: for a number of steps or epochs, or until its validation loss levels off.

A run that is killed and started again goes on from its checkpoints, and reaches the same weights.
"""

import logging
import shutil
import time
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from mergelab.errors import InputError
from mergelab.files import PathLike, atomic, sha256_of
from mergelab.fingerprint import digest_of, logic_fingerprint
from mergelab.lm.batches import Batches, SameTextBatches
from mergelab.lm.checkpoints import load_checkpoint, save_checkpoint
from mergelab.lm.heldout import sampled_loss
from mergelab.lm.optimizing import Optimizer, Schedule
from mergelab.lm.plans import LEAST_GAIN, TrainingLength
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.settings import ModelSettings
from mergelab.lm.tokens import TokenFile, array_path
from mergelab.lm.trained import TrainedModel

STEADY_SHARE = 0.8  # of the steps of such a run. Over the rest the learning rate falls to zero.
CHECKS = 8
FIXED_CHECKS = 4  # validation losses of a run of fixed length
TRAINING_LOSSES = 20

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


class Course(NamedTuple):
    """How a run went."""

    snapshots: list[int]  # the steps to keep, in order
    levelled_off: bool | None = None
    steady_steps: int | None = None
    validation_losses: tuple[tuple[int, float], ...] = ()


def _halvings(steps: int, count: int) -> list[int]:
    """Step 0, and `count` steps up to `steps`, each half the next."""
    return sorted({0, *(steps >> halvings for halvings in range(count))})


def _even_steps(steps: int, count: int) -> list[int]:
    """Step 0, and up to `count` evenly spaced steps up to `steps`."""
    return sorted({steps * number // count for number in range(count + 1)})


def _warmup_steps(settings: ModelSettings, steps: int) -> int:
    return max(round(settings.warmup * steps), 1)


def _train_for(run: ResumableRun, length: TrainingLength, validation: TokenFile | None, threads: int) -> Course:
    epoch = run.batches.steps_per_epoch
    steps = length.steps or (length.epochs or 1) * epoch
    if length.snapshots == "epochs":
        stops = [*range(epoch, steps, epoch), steps]
    else:
        stops = _halvings(steps, length.snapshots) if length.snapshots else [steps]
    run.optimizer.follow(Schedule(_warmup_steps(run.batches.settings, steps), steps))
    checks = _even_steps(steps, FIXED_CHECKS)[1:] if validation else []
    model, losses = LanguageModel(run.batches.settings, {}, threads), {}
    for start, stop in pairwise([None, *sorted({*stops, *checks})]):
        assert stop is not None
        checkpoint = run.reach(stop, start)
        if validation and stop in checks:
            model.load_weights(checkpoint)
            losses[stop] = sampled_loss(model, validation)
    return Course(stops, validation_losses=tuple(losses.items()))


def _find_level(run: ResumableRun, checks: list[int], validation: TokenFile, threads: int) -> Course:
    """Double the steps until that gains too little. Before one epoch, a slow start could pass for a level."""
    model = LanguageModel(run.batches.settings, {}, threads)
    losses: dict[int, float] = {}
    for before, step in pairwise(checks):
        run.reach(step, before)
        if before and (step >= run.batches.steps_per_epoch or step == checks[-1]):
            for unscored in sorted({before, step} - losses.keys()):
                model.load_weights(run.checkpoint(unscored))
                losses[unscored] = sampled_loss(model, validation)
            if losses[step] > (1 - LEAST_GAIN) * losses[before]:
                return Course([], True, min(before, step, key=losses.__getitem__), tuple(losses.items()))
    return Course([], False, checks[-1], tuple(losses.items()))


def _train_until_level(
    run: ResumableRun, length: TrainingLength, validation: TokenFile | TrainedModel, threads: int
) -> Course:
    """Train at a steady rate, and let it fall from the best check, or from where another model's rate fell."""
    assert length.max_steps and isinstance(length.snapshots, int)
    checks = _halvings(max(int(STEADY_SHARE * length.max_steps), 1), CHECKS)
    warmup = _warmup_steps(run.batches.settings, min(run.batches.steps_per_epoch, length.max_steps))
    run.optimizer.follow(Schedule(warmup, None))
    run.reach(0)
    if isinstance(validation, TrainedModel):
        course = Course([], validation.levelled_off, validation.steady_steps)
    else:
        course = _find_level(run, checks, validation, threads)
    assert course.steady_steps
    steady = checks[: checks.index(course.steady_steps) + 1]
    for before, step in pairwise(steady):
        run.reach(step, before)
    steps = round(course.steady_steps / STEADY_SHARE)
    run.optimizer.follow(Schedule(course.steady_steps, steps))
    run.reach(steps, course.steady_steps)
    earlier = [0, *steady[-length.snapshots : -1]] if length.snapshots else []
    return course._replace(snapshots=sorted({*earlier, steps}))


def _scratch_folder(out: Path, identity: object) -> Path:
    """Where a run keeps its checkpoints until it ends. What another run left there is removed."""
    folder = out / "unfinished" / digest_of((identity, logic_fingerprint(train_model)))
    for stale in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(stale)
    return folder


def _training_losses(run: ResumableRun, steps: int) -> list[tuple[int, float]]:
    """A step's loss is over a full batch's slots, but a step of so many bytes may have more tokens or fewer."""
    batches, (history,) = run.batches, load_checkpoint(run.checkpoint(steps), "history")[1]
    nats = history["losses"] * batches.settings.batch_size * batches.settings.context
    return [
        (end, float(nats[start:end].sum()) / max(batches.tokens_in(end) - batches.tokens_in(start), 1))
        for start, end in pairwise(_even_steps(steps, TRAINING_LOSSES))
    ]


def _publish(run: ResumableRun, course: Course, by_epoch: bool, out: Path) -> TrainedModel:
    settings, vocab_size, steps = run.batches.settings, run.batches.text.vocab_size, course.snapshots[-1]
    names = [f"epoch-{n}.npz" if by_epoch else f"step-{step}.npz" for n, step in enumerate(course.snapshots, 1)]
    trained = TrainedModel(
        folder=out,
        steps=steps,
        steps_per_epoch=run.batches.steps_per_epoch,
        context=settings.context,
        parameters=settings.parameters(vocab_size),
        non_embedding_parameters=settings.parameters(0),
        tokens_seen=run.batches.tokens_in(steps),
        flops=run.batches.tokens_in(steps) * settings.flops_per_token(vocab_size),
        hardware=run.optimizer.device.name,
        files=list(zip(course.snapshots, names, strict=True)),
        levelled_off=course.levelled_off,
        steady_steps=course.steady_steps,
        validation_losses=list(course.validation_losses),
        training_losses=_training_losses(run, steps),
    )
    for step, path in trained.checkpoints.items():
        with atomic(path) as partial:
            shutil.copyfile(run.checkpoint(step), partial)
    trained.save()
    shutil.rmtree(run.folder.parent)
    return trained


def train_model(
    tokens: Path,
    out: Path,
    model: ModelSettings,
    length: TrainingLength,
    threads: int = 1,
    validation: Path | None = None,
    as_long_as: Path | None = None,
) -> TrainedModel:
    """Train on the token file `tokens`, or resume, and write the checkpoints and `model.json` to the folder `out`.

    `length.max_steps` needs the token file `validation`, or the folder of a model to train `as_long_as`. Otherwise
    the loss on `validation` is only recorded.
    """
    text = TokenFile(tokens)
    if not text.document_bytes.any():
        raise InputError(f"there is no text in the training split ({tokens}). Add text, or change the split.")
    batches = SameTextBatches(text, model, length.context_bytes) if length.context_bytes else Batches(text, model)
    heldout = TokenFile(validation) if validation else None
    if heldout and not heldout.predictions:
        heldout = None
    guide = TrainedModel.load(as_long_as) if as_long_as else heldout

    # A checkpoint holds float32 arrays and nothing of the device, so any kind of node can go on from it.
    portable = model.model_dump(exclude={"checkpoint_seconds", "device", "deterministic"})
    texts = [sha256_of(array_path(folder, "tokens", 0)) for folder in (tokens, validation) if folder]
    followed = guide.steady_steps if isinstance(guide, TrainedModel) else None
    scratch = _scratch_folder(out, (portable, length.model_dump(), text.vocab_size, texts, followed))
    run = ResumableRun(batches, Optimizer(batches.settings, text.vocab_size, Schedule(1, None), threads), scratch)
    if length.max_steps:
        if guide is None:
            raise InputError("there is no validation text by which to stop training. Set steps, or change the split.")
        course = _train_until_level(run, length, guide, threads)
    else:
        course = _train_for(run, length, heldout, threads)
    return _publish(run, course, length.snapshots == "epochs", out)
