"""What the findings of several studies say of a tokenizer."""

from pydantic import JsonValue

from mergelab.metrics.intervals import Estimate
from mergelab.records import Record
from mergelab.studies.shared.recipes import Criterion
from mergelab.trainers.balancing.record import BalancedFit
from mergelab.trainers.sentencepiece.sentences import SentenceCounts


class Example(Record):
    sentences: dict[str, str]
    """By language."""
    is_parallel: bool
    """Whether the sentences are translations of each other."""


class SplitExample(Example):
    pieces: dict[str, list[str]]
    """Each sentence as one tokenizer splits it."""


class Readiness(Record):
    """What a user must know before building a model on a tokenizer."""

    runs_in: str
    """A sentence on the runtimes that can run it."""
    cannot_run_in: list[str]
    has_end_token: bool


class Recommended(Record):
    """The tokenizer to use. The text of the test topics has no part in any of this."""

    name: str
    folder: str
    """From the results folder."""
    by: Criterion
    """What it was chosen by, on the validation topics."""
    tied_with: list[str]
    """Its rivals that are not shown to be worse there, from the best."""


class LanguageCosts(Record):
    """What a tokenizer costs each language on the test topics, in tokens a line or as overhead."""

    by_language: dict[str, Estimate]
    worst_language: str
    worst: Estimate
    """The highest cost. Its interval allows for another language being the worst."""
    mean: float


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
    pattern_note: str | None = None
    """Whether `extend` widened a pattern that cut the text's words, or else why not and at what cost."""
    file: str | None = None
    """From the results folder."""
    example: SplitExample | None = None
    """Null where `compare` has the tokenizer, and its example."""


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
