"""How much of a text its decoded encoding lacks. The two are compared by their count of each character."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mergelab.counting.classes import CODE_POINTS, SPACE, character_at, character_classes
from mergelab.kernels.calling import kernel


class Damage(NamedTuple):
    changed: float  # the share of the visible characters that do not come back
    lost: float  # the share of them that do not come back in another Unicode normal form either
    lost_whitespace: float  # the whitespace that does not, as a share of all characters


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


def character_counts(text: np.ndarray) -> Counter[str]:
    counts = np.zeros(CODE_POINTS, np.int64)
    codes = np.flatnonzero(counts[: _count_characters(text, counts) + 1])
    return Counter(dict(zip(map(chr, codes.tolist()), counts[codes].tolist(), strict=True)))


def _decomposed(counts: Mapping[str, int]) -> Counter[str]:
    parts: Counter[str] = Counter()
    for character, count in counts.items():
        for part in unicodedata.normalize("NFKD", character):
            parts[part] += count
    return parts


def _visible(counts: Mapping[str, int]) -> Counter[str]:
    classes = character_classes()
    return Counter({character: count for character, count in counts.items() if classes[ord(character)] != SPACE})


def damage(wanted: Counter[str], found: Counter[str]) -> Damage:
    """`wanted` counts the characters of the text, and `found` those of its decoded encoding."""
    changed = _visible(wanted - found).total()
    wanted_parts = _decomposed(wanted)
    missing_parts = wanted_parts - _decomposed(found)
    lost = _visible(missing_parts).total()
    return Damage(
        changed=changed / max(_visible(wanted).total(), 1),
        lost=lost / max(_visible(wanted_parts).total(), 1),
        lost_whitespace=(missing_parts.total() - lost) / max(wanted_parts.total(), 1),
    )
