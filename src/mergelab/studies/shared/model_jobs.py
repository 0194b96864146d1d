"""The jobs that train and score a model. A rule names a token file by its index, and a model by its record."""

from pathlib import Path
from typing import Any

from mergelab.lm.heldout import write_losses
from mergelab.lm.plans import TrainingLength
from mergelab.lm.runs import train_model
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.settings import ModelSettings
from mergelab.lm.tokens import TokenFile
from mergelab.lm.trained import TrainedModel


def train(
    tokens: Path,
    validation: Path | None,
    as_long_as: Path | None,
    record: Path,
    settings: dict[str, Any],
    length: TrainingLength,
    checkpoint_seconds: int,
    threads: int,
) -> None:
    model = ModelSettings(**settings, checkpoint_seconds=checkpoint_seconds)
    guides = (file.parent if file else None for file in (validation, as_long_as))
    train_model(tokens.parent, record.parent, model, length, threads, *guides)


def score(record: Path, tokens: Path, losses: Path, device: str, threads: int) -> None:
    trained = TrainedModel.load(record.parent)
    model = LanguageModel.load(trained.checkpoints[trained.steps], threads, device)
    write_losses(model, TokenFile(tokens.parent), losses)
