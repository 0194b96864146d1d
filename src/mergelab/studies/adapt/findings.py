"""The `adapt` block of the findings."""

from pydantic import RootModel

from mergelab.adapting.results import Adaptation


class AdaptedModel(Adaptation):
    """`heldout` is on the test split, or without a split on a sample that training left out."""

    tokenizer: str
    corpus: str
    is_seen_by_tokenizer: bool = False
    """Whether the tokenizer may have been trained on the test split."""
    versions: dict[str, str] = {}
    """Of the libraries that ran the model."""


class Findings(RootModel[dict[str, AdaptedModel]]):
    """Each model by its name. Its files are in `adapt/NAME/`."""
