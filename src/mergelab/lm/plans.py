"""What a study declares so that the rules in `language_models.smk` encode its text and train its models.

All paths start from the results folder.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from mergelab.lm.settings import ModelSettings
from mergelab.settings import Settings, SplitSettings

LEAST_GAIN = 0.01  # the loss has levelled off when doubling the steps lowers it by less than this share


@dataclass(frozen=True)
class TextPlan:
    """A corpus, encoded with one tokenizer."""

    folder: str
    tokenizer: str  # as a config names it
    corpus: str
    split: SplitSettings | None
    languages: list[str] | None = None
    documents: Literal["whole", "lines"] = "whole"
    tokenizer_file: str | None = None  # in place of `tokenizer`, for one that a study makes for itself alone

    def index(self, part: str) -> str:
        """The file that stands for one part of the split. `TokenFile` opens its folder."""
        return f"{self.folder}/{part}/index.json"


class TrainingLength(Settings):
    """How long a model trains. Give one of the first three."""

    steps: int | None = None
    epochs: int | None = None
    max_steps: int | None = None
    """Train until the loss on the validation split levels off, and for at most this many steps."""
    snapshots: int | Literal["epochs"] = 0
    """Keep the end of each epoch; or step 0 and this many steps, each about half the next; or only the last."""
    context_bytes: int | None = None
    """Measure the context and the batches in bytes, so that every tokenizer gets the same text at every step."""


class ModelPlan(NamedTuple):
    """A model that learns the training split of `text`. Its checkpoints are written to `folder`."""

    folder: str
    text: TextPlan
    model: ModelSettings
    length: TrainingLength
    as_long_as: str | None = None  # with `max_steps`, the `record` of a model whose steps this one takes too

    @property
    def record(self) -> str:
        """The file that stands for the trained model. `TrainedModel.load` opens its folder."""
        return f"{self.folder}/model.json"

    def losses(self, part: str) -> str:
        """A table of the summed loss on each topic of a part, in each language. The text must be in whole documents."""
        return f"{self.folder}/{part}-losses.parquet"

    @property
    def watches_validation(self) -> bool:
        """Whether its loss on the validation split is recorded. With `max_steps`, that loss also stops it."""
        return bool(self.text.split and self.text.split.validation and not self.as_long_as)

    @property
    def threads(self) -> int:
        """A GPU needs one thread to feed it and one to write checkpoints."""
        return 2 if self.model.device == "gpu" else self.model.threads


class UsesModels:
    """A base class for the settings of a study that encodes text or trains models."""

    def model_plans(self) -> list[ModelPlan]:
        return []

    def text_plans(self) -> list[TextPlan]:
        return [plan.text for plan in self.model_plans()]
