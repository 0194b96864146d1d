"""The `tokenizers` block of the findings."""

from pydantic import RootModel

from mergelab.studies.shared.findings import MadeByRecipe


class Findings(RootModel[dict[str, MadeByRecipe]]):
    """Each tokenizer by its name. Its files are in `tokenizers/NAME/`."""
