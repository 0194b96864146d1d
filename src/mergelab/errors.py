"""The error that users can act on."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or settings. The message names the place, the cause and the remedy, and needs no traceback."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Name a few of `names` in a message."""
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest if shown else "none"


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `wrong`, or else all of them."""
    known = list(known)
    nearest = get_close_matches(wrong.strip().lower(), known, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {listing(known, 30)}."
