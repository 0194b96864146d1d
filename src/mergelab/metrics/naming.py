"""Names for tokenizers that stand side by side. Settings import this, so it stays light."""

from collections.abc import Sequence
from itertools import count

from mergelab.tokenizer.specs import named


def distinct_names(specs: Sequence[str]) -> list[str]:
    """A name for each spec. A tokenizer that is listed again, to be compared with itself, gets a number."""
    name_of = {spec: name for name, spec in named(list(dict.fromkeys(specs))).items()}
    names: list[str] = []
    for name in map(name_of.__getitem__, specs):
        taken = {*names, *name_of.values()}
        numbered = (f"{name}-{number}" for number in count(2))
        names.append(next(other for other in numbered if other not in taken) if name in names else name)
    return names
