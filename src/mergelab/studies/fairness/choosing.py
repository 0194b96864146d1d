"""The rule by which one tokenizer is preferred to others."""

from collections.abc import Sequence

WORST_TOLERANCE = 0.005


def most_even(fertilities: Sequence[Sequence[float]]) -> int:
    """Which has the least spread, among those whose worst fertility is near the least found. The first on a tie.

    Spread alone would reward making the best language worse.
    """
    bound = min(map(max, fertilities)) * (1 + WORST_TOLERANCE)
    near = [number for number, values in enumerate(fertilities) if max(values) <= bound]
    return min(near, key=lambda number: max(fertilities[number]) - min(fertilities[number]))
