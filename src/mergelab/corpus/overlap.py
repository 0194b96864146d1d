"""How much held-out text also occurs, line for line, in the training text. Lines are known by a 64-bit hash."""

from array import array
from collections import defaultdict
from itertools import islice
from typing import Any

import numpy as np

from mergelab.corpus.store import Corpus

LINES_AT_ONCE = 1 << 18


def _in_training_text(corpus: Corpus, hashes: np.ndarray) -> np.ndarray:
    """Those of the sorted `hashes` that a training line has."""
    is_seen = np.zeros(len(hashes), bool)
    lines = (hash(line) for batch in corpus.select("train").line_batches() for line in batch.lines)
    while len(batch := np.sort(np.fromiter(islice(lines, LINES_AT_ONCE), np.int64))):
        places = np.searchsorted(hashes, batch) % len(hashes)
        is_seen[places[hashes[places] == batch]] = True
    return hashes[is_seen]


def heldout_overlap(corpus: Corpus) -> dict[str, Any]:
    """For each held-out part and language: its lines, and the shares of lines and bytes that training text repeats."""
    pairs: defaultdict[tuple[str, str], array[int]] = defaultdict(lambda: array("q"))
    for part in ("validation", "test"):
        for lang, line in corpus.select(part).lines():
            if not line.isspace():
                pairs[part, lang].extend((hash(line), len(line)))
    heldout = {key: np.frombuffer(pairs[key], np.int64).reshape(-1, 2).T for key in sorted(pairs)}
    if not heldout:
        return {}
    seen = _in_training_text(corpus, np.sort(np.concatenate([hashes for hashes, _ in heldout.values()])))
    report: dict[str, Any] = {}
    for (part, lang), (hashes, sizes) in heldout.items():
        is_seen = np.isin(hashes, seen)
        report.setdefault(part, {})[lang] = {
            "lines": len(hashes),
            "share_of_lines": round(float(is_seen.mean()), 4),
            "share_of_bytes": round(float(sizes[is_seen].sum() / sizes.sum()), 4),
        }
    return report
