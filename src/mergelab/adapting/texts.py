"""Samples of text to train and measure on, in excerpts that fit any model's context."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mergelab.corpus.blocks import TextStream
from mergelab.progress import streams_with_progress

LONGEST_EXCERPT = 1000  # in bytes
# Where an excerpt may end, by preference: after a line, before a word, before a character.
ENDS = [re.compile(pattern, re.DOTALL) for pattern in (rb"\s*\S.*\n(?=.)", rb".*\S(?= )", rb".+(?=[^\x80-\xbf])")]
SHORTEST_TELLING_LINE = 40  # characters. Shorter lines recur by chance
SAMPLED_SHARE = 1 / 20  # the most of a training text that is held out


class Excerpt(NamedTuple):
    text: str
    ends_document: bool = False

    @property
    def bytes(self) -> int:
        return len(self.text.encode())


def _cut(document: bytes, longest: int) -> Iterator[bytes]:
    start = 0
    while len(document) - start > longest:
        window = document[start : start + longest + 1]
        end = next(found.end() for pattern in ENDS if (found := pattern.match(window)))
        yield window[:end]
        start += end
    yield document[start:]


def _excerpts(streams: Sequence[TextStream], longest: int) -> Iterator[tuple[bytes, bool]]:
    """Each excerpt, and whether it is known to end its document. The last one of a block may go on in the next."""
    for stream in streams_with_progress(streams, "sampling"):
        for block in stream():
            documents = block.texts()
            for number, document in enumerate(documents, 1):
                *others, last = _cut(document, longest)
                yield from ((excerpt, False) for excerpt in others)
                yield last, number < len(documents)


def first_bytes(excerpts: Iterable[Excerpt], most_bytes: float) -> list[Excerpt]:
    """The first excerpts, until they hold `most_bytes`."""
    kept, size = [], 0
    for excerpt in excerpts:
        if size >= most_bytes:
            break
        kept.append(excerpt)
        size += excerpt.bytes
    return kept


def sample(streams: Sequence[TextStream], most_bytes: int, longest: int, seed: int) -> list[Excerpt]:
    """Distinct excerpts from all over a text, in a random order. Memory follows `most_bytes`, and not the text."""
    by_hash: dict[bytes, Excerpt] = {}
    size, highest = 0, b"\xff" * 9
    for text, ends_document in _excerpts(streams, longest):
        key = hashlib.blake2b(text, digest_size=8, key=str(seed).encode()).digest()
        if key < highest and text.strip() and key not in by_hash:
            by_hash[key] = Excerpt(text.decode(), ends_document)
            size += len(text)
            if size > 2 * most_bytes + longest:
                keys = sorted(by_hash)
                by_hash = dict(zip(keys, first_bytes(map(by_hash.__getitem__, keys), most_bytes), strict=False))
                size, highest = sum(excerpt.bytes for excerpt in by_hash.values()), max(by_hash)
    return first_bytes(map(by_hash.__getitem__, sorted(by_hash)), most_bytes)


def held_out_from(excerpts: Sequence[Excerpt], most_bytes: int) -> list[Excerpt]:
    return first_bytes(excerpts, min(most_bytes, SAMPLED_SHARE * sum(excerpt.bytes for excerpt in excerpts)))


def without(excerpts: Sequence[Excerpt], measured: Sequence[Excerpt]) -> list[Excerpt]:
    """The excerpts that are not among the `measured`, and share no long line with them."""

    def marks(excerpt: Excerpt) -> set[str]:
        lines = map(str.strip, excerpt.text.splitlines())
        return {excerpt.text.strip(), *(line for line in lines if len(line) >= SHORTEST_TELLING_LINE)}

    taken = set().union(*map(marks, measured))
    return [excerpt for excerpt in excerpts if taken.isdisjoint(marks(excerpt))]
