"""Character classes by Unicode 16, the version by which tokenizers applies its split patterns."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mergelab.files import atomic
from mergelab.kernels.calling import inline, kernel_cache

OTHER, LETTER, NUMBER, SPACE, MARK = range(5)
CODE_POINTS = 0x110000
JOINERS = [0x200C, 0x200D]


@cache
def character_classes() -> np.ndarray:
    """The class of each code point. SPACE is the White_Space property, which is what `\\s` matches."""
    cached = kernel_cache(Path(__file__)) / "classes.npy"
    if not cached.is_file():
        import unicodedata2

        by_category = {"L": LETTER, "N": NUMBER, "Z": SPACE, "M": MARK}
        categories = map(unicodedata2.category, map(chr, range(CODE_POINTS)))
        classes = np.array([by_category.get(category[0], OTHER) for category in categories], np.uint8)
        classes[[*range(0x09, 0x0E), 0x85]] = SPACE
        with atomic(cached) as partial:
            np.save(partial, classes)
    return np.load(cached)


@inline
def character_at(text: np.ndarray, position: int) -> tuple[Any, int]:
    """The code point that starts at `position` of valid UTF-8, and its length in bytes."""
    lead = np.int64(text[position])
    if lead < 0x80:
        return lead, 1
    second = text[position + 1] & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    third = text[position + 2] & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | third, 3
    return (lead & 0x07) << 18 | second << 12 | third << 6 | text[position + 3] & 0x3F, 4
