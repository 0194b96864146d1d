"""The `tokenizers` block of the findings."""

from pydantic import RootModel

from mergelab.records import Record
from mergelab.trainers.balancing.record import BalancedFit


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


class Findings(RootModel[dict[str, MadeByRecipe]]):
    """Each tokenizer by its name. Its files are in `tokenizers/NAME/`."""
