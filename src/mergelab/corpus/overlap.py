"""How much held-out text also occurs, line for line, in the training text."""

from collections import Counter, defaultdict
from hashlib import blake2b
from typing import Any

from mergelab.corpus.store import Corpus


def _digest(line: bytes) -> bytes:
    return blake2b(line, digest_size=12).digest()


def heldout_overlap(corpus: Corpus) -> dict[str, Any]:
    """For each held-out part and language: its lines, and the shares of lines and bytes that training text repeats."""
    heldout: defaultdict[tuple[str, str], Counter[tuple[bytes, int]]] = defaultdict(Counter)
    for part in ("validation", "test"):
        for lang, line in corpus.select(part).lines():
            if line.strip():
                heldout[part, lang][_digest(line), len(line)] += 1
    unseen = {digest for lines in heldout.values() for digest, _ in lines}
    if unseen:
        for _, line in corpus.select("train").lines():
            unseen.discard(_digest(line))
    report: dict[str, Any] = {}
    for (part, lang), lines in sorted(heldout.items()):
        seen = {key: count for key, count in lines.items() if key[0] not in unseen}
        seen_bytes, all_bytes = (sum(size * count for (_, size), count in group.items()) for group in (seen, lines))
        report.setdefault(part, {})[lang] = {
            "lines": lines.total(),
            "share_of_lines": round(sum(seen.values()) / lines.total(), 4),
            "share_of_bytes": round(seen_bytes / all_bytes, 4),
        }
    return report
