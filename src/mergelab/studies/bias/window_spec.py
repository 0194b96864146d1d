"""What the study's jobs are told of a counterfactual."""

import re
from dataclasses import dataclass

from mergelab.fingerprint import digest_of


@dataclass(frozen=True)
class WindowSpec:
    name: str  # of the counterfactual
    cutoff: int
    half_width: int
    size: int  # how many of its ids the model has: the cutoff, or for the direct check the whole window too
    is_imported: bool = False


def file_name(tokenizer: str) -> str:
    """A tokenizer's name in file names. A path or a name on the Hub cannot be used as it is."""
    if re.fullmatch(r"\w[\w.+-]{0,99}", tokenizer):
        return tokenizer
    return "-".join([*re.findall(r"\w{1,30}", tokenizer)[-3:], digest_of(tokenizer)[:8]])
