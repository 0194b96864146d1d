"""What the findings say of a tokenizer that the shared rules made."""

from pydantic import JsonValue

from mergelab.records import Record
from mergelab.trainers.balancing.record import BalancedFit
from mergelab.trainers.sentencepiece.sentences import SentenceCounts


class HeldoutChange(Record):
    """The tokens that held-out text takes under the base of an extended or pruned tokenizer, and under the result."""

    before: int
    after: int
    on: str
    """`test`, or `sample` for a sample of the training text that the measurement left out."""
    is_seen_by_base: bool = False
    """Whether the base may have been trained on that text."""


class MadeByRecipe(Record):
    """One tokenizer that a recipe made."""

    method: str
    """A training method, `extend` or `prune`."""
    vocab: int
    """The number of tokens that it has."""
    design: str | None
    """The name of its pattern, or `custom`."""
    corpus: str
    languages: list[str]
    shortfall: str | None = None
    """Why it has fewer tokens than the recipe asks for."""
    balancing: BalancedFit | None = None
    heldout: HeldoutChange | None = None


class TrainingSummary(Record):
    """A trained SentencePiece model."""

    model_type: str
    vocab: int
    settings: dict[str, JsonValue]
    """The training options, with their defaults."""
    sentences: SentenceCounts
    model_bytes: int
    model_sha256: str
    no_tokenizer_json_because: str | None = None
    """Why the model has no tokenizer.json, or null if it has one."""
