"""Telling translations from texts that only happen to have the same number of lines."""

from collections.abc import Sequence

import numpy as np

LEAST_CORRELATION = 0.5  # translated sentences have about 0.9, and unrelated ones 0
LEAST_LINES = 10  # fewer could correlate by chance


def are_translations(texts: Sequence[Sequence[bytes]]) -> bool:
    """Whether several texts, each a list of lines, say the same line for line.

    A long sentence has a long translation, so the lengths of each text's lines must follow those of the first text.
    """
    if len(texts) < 2 or len({len(lines) for lines in texts}) > 1 or len(texts[0]) < LEAST_LINES:
        return False
    lengths = np.log1p([list(map(len, lines)) for lines in texts])
    if not np.ptp(lengths, axis=1).all():
        return False
    return bool(np.corrcoef(lengths)[0].min() >= LEAST_CORRELATION)
