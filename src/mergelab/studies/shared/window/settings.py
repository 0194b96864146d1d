"""Where a window may lie, and what other sections can ask of the `window` section."""

from collections.abc import Mapping
from typing import Any, Protocol

from mergelab.errors import InputError
from mergelab.studies.study import SplitCorpus

BYTES = 256


class WindowSection(Protocol):
    cutoff: int
    half_width: int
    counterfactual_size: int
    tokenizers: Any  # None unless the counterfactuals are the user's own

    @property
    def grid(self) -> Mapping[str, Any]:
        """The counterfactuals, by name."""

    def texts_read(self) -> list[SplitCorpus]: ...


def check_window(cutoff: int, half_width: int, size: int, alphabet: int = BYTES) -> None:
    """Refuse a window that does not lie among the merges of a counterfactual of `size` tokens."""
    if cutoff - half_width < alphabet:
        raise InputError(
            f"the window starts at id {cutoff - half_width:,} (cutoff {cutoff:,} less half_width {half_width:,}), "
            f"inside the alphabet of {alphabet:,}. At this half_width the cutoff must be at least "
            f"{alphabet + half_width:,}."
        )
    if size <= cutoff + half_width:
        widest = min(half_width, (size - 1 - alphabet) // 2)
        remedy = f"Cutoff {size - 1 - widest:,} with half_width {widest:,} would fit." if widest > 0 else "Add text."
        raise InputError(
            f"the counterfactual has {size:,} tokens, and needs more than cutoff + half_width = "
            f"{cutoff + half_width:,}. {remedy}"
        )
