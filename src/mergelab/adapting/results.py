"""What `adapt` reports, on the command line, in Python and in the findings. This module needs no PyTorch."""

from collections.abc import Iterator
from typing import Literal

from mergelab.metrics.intervals import Estimate
from mergelab.records import Record

Kind = Literal["causal", "masked", "encoder-decoder", "other"]
TextSource = Literal["given", "sample", "written", "built-in"]
SOURCES: dict[TextSource, str] = {
    "sample": "The held-out text is a sample of the text given, which training left out. The tokenizer may have "
    "learned from it.",
    "written": "The text already served is what the original model writes itself.",
    "built-in": "The text already served is some English sentences that come with mergelab.",
}
MANY_PASSES = 3


class Measurement(Record):
    """One text under the original model, and under the adapted model as it was saved."""

    source: TextSource
    """Whether the text was given for this, sampled from the training text, written by the model or built in."""
    bytes: int
    tokens_before: int
    tokens_after: int
    bits_per_byte_before: float | None
    """Null where the tokenizer has unknown tokens in this text, which make the rest look cheap."""
    bits_per_byte_after: float | None
    change: Estimate | None
    """In bits, as a share of the original's. Below zero is a gain."""


class Training(Record):
    tokens: int
    passes: float
    """Those tokens over the text's. Of a long text, that is a sample."""
    unseen_tokens: int
    """The new tokens that were not among them."""
    device: str


class Adaptation(Record):
    """A model that was given another tokenizer."""

    model: str
    commit: str | None = None
    """Of a model from the Hub."""
    kind: Kind
    rows_before: int
    """Of the embeddings, with any padding."""
    rows_after: int
    new_tokens: int
    removed_tokens: int
    bytes_before: int
    """Of the files of weights."""
    bytes_after: int
    lost_chat_template: bool = False
    training: Training | None = None
    """Null where there was no text, or no new token."""
    heldout: Measurement | None = None
    served: Measurement | None = None
    """On text that the original model already served."""

    @property
    def measurements(self) -> dict[str, Measurement]:
        """By the name of their text."""
        both = {"held-out": self.heldout, "already served": self.served}
        return {name: measurement for name, measurement in both.items() if measurement}

    def summary(self) -> Iterator[str]:
        """What changed, in sentences."""
        yield (
            f"The model has {self.rows_after:,} rows in place of {self.rows_before:,}: {self.new_tokens:,} tokens are "
            f"new, and {self.removed_tokens:,} were removed."
        )
        yield (
            f"Its weights take {self.bytes_after / 1e6:,.1f} MB in place of {self.bytes_before / 1e6:,.1f} MB "
            f"({self.bytes_after / self.bytes_before - 1:+.1%})."
        )
        if training := self.training:
            yield f"The new rows were trained on {training.tokens:,} tokens, on the {training.device.upper()}."

    def cautions(self) -> Iterator[str]:
        """What to know before using the model or its figures, in sentences."""
        if self.new_tokens and not self.training:
            yield "The new tokens are untrained, so the model is worse than before on text that holds them."
        if self.training and self.training.unseen_tokens:
            yield f"{self.training.unseen_tokens:,} of the new tokens were not in the text that was trained on."
        if self.training and self.training.passes > MANY_PASSES:
            yield f"The text was read {self.training.passes:.0f} times, so the rows may have learned it by heart."
        if self.lost_chat_template:
            yield "The model's own tokenizer has a chat template, and the new one has none."
        for name, measurement in self.measurements.items():
            if measurement.source in SOURCES:
                yield SOURCES[measurement.source]
            if not measurement.change:
                yield f"A tokenizer has unknown tokens in the {name} text, so its bits per byte are left out."
        if self.kind == "masked" and self.measurements:
            yield "A masked model's bits are those of words that it fills in, so they compare only with each other."
