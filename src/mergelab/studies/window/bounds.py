"""Where a window may lie."""

from mergelab.errors import InputError

BYTES = 256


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
