"""What a study declares so that the rules in `language_models.smk` encode its text and train its models."""

from typing import Literal, NamedTuple

from mergelab.lm.settings import ModelSettings
from mergelab.settings import Settings, SplitSettings


class TextPlan(NamedTuple):
    """A corpus, encoded with one tokenizer. Each part of its split is written to `FOLDER/PART/`."""

    folder: str  # within the results
    tokenizer: str  # as a config names it
    corpus: str
    split: SplitSettings | None
    languages: list[str] | None = None
    documents: Literal["whole", "lines"] = "whole"
    first_tokens: int | None = None  # cuts a BPE tokenizer to this size


class TrainingLength(Settings):
    """How long a model trains. Give one of the first three."""

    steps: int | None = None
    epochs: int | None = None
    max_steps: int | None = None
    """Train until the loss on the validation split levels off, and for at most this many steps."""
    snapshots: int | Literal["epochs"] = 0
    """Besides the last step: step 0 and this many less one earlier steps, each about half the next; or each epoch."""
    context_bytes: int | None = None
    """Measure the context and the batches in bytes, so that every tokenizer gets the same text at every step."""


class ModelPlan(NamedTuple):
    """A model that learns the training split of `text`. Its checkpoints and `model.json` are written to `folder`."""

    folder: str  # within the results
    text: TextPlan
    model: ModelSettings
    length: TrainingLength
    as_long_as: str | None = None  # with `max_steps`, the folder of a model whose steps this one takes too
