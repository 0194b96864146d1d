"""The record of a trained model, which lies beside its checkpoints."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from mergelab.files import PathLike, read_json, write_json

RECORD = "model.json"


@dataclass(frozen=True)
class TrainedModel:
    """What `model.json` says of a finished run."""

    folder: Path
    steps: int
    steps_per_epoch: int
    context: int  # in tokens
    parameters: int
    non_embedding_parameters: int
    tokens_seen: int
    flops: int  # floating-point operations of the matrix products of training
    hardware: str
    files: list[tuple[int, str]]  # the step and name of each checkpoint, in order
    # Only for a run that watched its validation loss:
    levelled_off: bool | None
    steady_steps: int | None  # those before the learning rate fell
    # Steps, each with a loss in nats a token:
    validation_losses: list[tuple[int, float]]  # on a sample of the validation split, if there is one
    training_losses: list[tuple[int, float]] = field(default_factory=list)  # the mean since the step before

    @property
    def checkpoints(self) -> dict[int, Path]:
        return {step: self.folder / name for step, name in self.files}

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        return cls(Path(folder), **read_json(Path(folder, RECORD)))

    def save(self) -> None:
        write_json(self.folder / RECORD, {key: value for key, value in asdict(self).items() if key != "folder"})
