"""How much of a text's visible characters its decoded encoding lacks."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mergelab.counting.classes import CODE_POINTS, SPACE, character_at, character_classes
from mergelab.kernels.calling import kernel

MOST_LOST_TO_RANK = 0.001


class Damage(NamedTuple):
    """Shares of the visible characters."""

    changed: float = 0.0
    lost: float = 0.0  # not even there in another Unicode normal form


@kernel
def _count_characters(text: np.ndarray, counts: np.ndarray) -> int:
    """Returns the highest code point. The text need not be valid: a vocabulary may lack some bytes."""
    position = highest = 0
    while position < len(text):
        lead = text[np.uint64(position)]
        if lead & 0xC0 == 0x80 or position + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0) >= len(text):
            position += 1
            continue
        code, size = character_at(text, position)
        code = min(code, CODE_POINTS - 1)
        counts[np.uint64(code)] += 1
        highest = max(highest, code)
        position += size
    return highest


def _character_counts(text: np.ndarray) -> dict[str, int]:
    counts = np.zeros(CODE_POINTS, np.int64)
    codes = np.flatnonzero(counts[: _count_characters(text, counts) + 1])
    return dict(zip(map(chr, codes), counts[codes].tolist(), strict=True))


def _decomposed(counts: Mapping[str, int]) -> Counter[str]:
    parts: Counter[str] = Counter()
    for character, count in counts.items():
        for part in unicodedata.normalize("NFKD", character):
            parts[part] += count
    return parts


def _missing_share(wanted: Mapping[str, int], found: Mapping[str, int]) -> float:
    classes = character_classes()
    visible = {character: count for character, count in wanted.items() if classes[ord(character)] != SPACE}
    missing = sum(max(count - found.get(character, 0), 0) for character, count in visible.items())
    return missing / max(sum(visible.values()), 1)


def damage(text: np.ndarray, decoded: np.ndarray) -> Damage:
    """Compare the two by their count of each character, which needs no alignment."""
    wanted, found = _character_counts(text), _character_counts(decoded)
    return Damage(_missing_share(wanted, found), _missing_share(_decomposed(wanted), _decomposed(found)))
