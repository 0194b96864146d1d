"""Training a model on a token file: for a number of steps or epochs, or until its validation loss levels off."""

import shutil
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from mergelab.errors import InputError
from mergelab.files import atomic, sha256_of
from mergelab.fingerprint import digest_of, logic_fingerprint
from mergelab.lm.batches import Batches, SameTextBatches
from mergelab.lm.heldout import sampled_loss
from mergelab.lm.optimizing import Optimizer, Schedule
from mergelab.lm.plans import LEAST_GAIN, TrainingLength
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.settings import ModelSettings
from mergelab.lm.tokens import TokenFile, array_path
from mergelab.lm.trained import TrainedModel
from mergelab.lm.training import ResumableRun

STEADY_SHARE = 0.8  # of the steps of such a run. Over the rest the learning rate falls to zero.
CHECKS = 8


class Course(NamedTuple):
    """How a run went."""

    snapshots: list[int]  # the steps to keep, in order
    levelled_off: bool | None = None
    steady_steps: int | None = None
    validation_losses: tuple[tuple[int, float], ...] = ()


def _halvings(steps: int, count: int) -> list[int]:
    """Step 0, and `count` steps up to `steps`, each half the next."""
    return sorted({0, *(steps >> halvings for halvings in range(count))})


def _warmup_steps(settings: ModelSettings, steps: int) -> int:
    return max(round(settings.warmup * steps), 1)


def _train_for(run: ResumableRun, length: TrainingLength) -> Course:
    epoch = run.batches.steps_per_epoch
    steps = length.steps or (length.epochs or 1) * epoch
    if length.snapshots == "epochs":
        stops = [*range(epoch, steps, epoch), steps]
    else:
        stops = _halvings(steps, length.snapshots) if length.snapshots else [steps]
    run.optimizer.follow(Schedule(_warmup_steps(run.batches.settings, steps), steps))
    for start, stop in pairwise([None, *stops]):
        assert stop is not None
        run.reach(stop, start)
    return Course(stops)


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

    `length.max_steps` needs the token file `validation`, or the folder of a model to train `as_long_as`.
    """
    text = TokenFile(tokens)
    if not text.document_bytes.any():
        raise InputError(f"there is no text in the training split ({tokens}). Add text, or change the split.")
    batches = SameTextBatches(text, model, length.context_bytes) if length.context_bytes else Batches(text, model)
    guide: TokenFile | TrainedModel | None = None
    if as_long_as:
        guide = TrainedModel.load(as_long_as)
    elif validation:
        guide = TokenFile(validation)
        if not guide.predictions:
            raise InputError("there is no validation text by which to stop training. Set steps, or change the split.")

    # A checkpoint holds float32 arrays and nothing of the device, so any kind of node can go on from it.
    portable = model.model_dump(exclude={"checkpoint_seconds", "device", "deterministic"})
    texts = [sha256_of(array_path(folder, "tokens", 0)) for folder in (tokens, validation) if folder]
    followed = guide.steady_steps if isinstance(guide, TrainedModel) else None
    scratch = _scratch_folder(out, (portable, length.model_dump(), text.vocab_size, texts, followed))
    run = ResumableRun(batches, Optimizer(batches.settings, text.vocab_size, Schedule(1, None), threads), scratch)
    if length.max_steps:
        assert guide is not None
        course = _train_until_level(run, length, guide, threads)
    else:
        course = _train_for(run, length)
    return _publish(run, course, length.snapshots == "epochs", out)
