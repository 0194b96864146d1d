"""Everything that is counted of one tokenizer on one language's text."""

from typing import NamedTuple

import numpy as np

from mergelab.corpus.joined import JoinedText
from mergelab.counting.units import units_by_span
from mergelab.kernels.calling import kernel
from mergelab.metrics.decoding import Decoded, decode, walk_boundaries
from mergelab.metrics.fidelity import Damage, damage
from mergelab.tokenizer.encoders import Encodings, Tokenizer

BLANK, NEWLINE = b" \n"


class Tally(NamedTuple):
    topics: list[str]
    topic_tokens: np.ndarray
    topic_units: np.ndarray
    topic_lines: np.ndarray  # that are not empty
    counts: np.ndarray  # of each token id
    size: int
    characters: int
    inside_clusters: int
    exact_lines: int
    damage: Damage


class Lines(NamedTuple):
    """Line `i` is `text[starts[i]:ends[i]]`."""

    text: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


def _lines_of(text: np.ndarray) -> Lines:
    newlines = np.flatnonzero(text == NEWLINE)
    return Lines(text, np.append(0, newlines + 1), np.append(newlines, len(text)))


def _without_added_space(lines: Lines, count: int) -> Lines:
    """Drop the space that a tokenizer put before each of the first `count` lines."""
    starts = lines.starts.copy()
    filled = np.flatnonzero(starts[:count] < lines.ends[:count])
    starts[filled] += lines.text[starts[filled]] == BLANK
    return Lines(lines.text, starts, lines.ends)


@kernel
def _compare_lines(wanted: Lines, found: Lines, keeps_leading_space: bool) -> tuple[int, int]:
    """The number of lines that differ, and of lines with text that would come back exactly on their own."""
    different = exact = 0
    for i in range(len(wanted.starts)):
        line, other = wanted.text[wanted.starts[i] : wanted.ends[i]], found.text[found.starts[i] : found.ends[i]]
        difference = np.uint8(len(line) != len(other))
        for position in range(0 if difference else len(line)):
            difference = np.uint8(difference | line[position] ^ other[position])
        different += difference != 0
        exact += difference == 0 and len(line) > 0 and (keeps_leading_space or line[0] != BLANK)
    return different, exact


def _encode_by_line(tokenizer: Tokenizer, text: str) -> tuple[Encodings, Decoded, Lines]:
    encodings = tokenizer.encode_each(text.split("\n"))
    decoded = decode(encodings, tokenizer.table)
    lines = Lines(decoded.text, decoded.offsets[:-1].copy(), decoded.offsets[1:].copy())
    return encodings, decoded, _without_added_space(lines, len(lines.starts) * tokenizer.adds_space)


def _encode_whole(tokenizer: Tokenizer, text: str) -> tuple[Encodings, Decoded, Lines]:
    ids = tokenizer.encode(text)
    encodings = Encodings(ids, np.array([0, len(ids)]))
    decoded = decode(encodings, tokenizer.table)
    return encodings, decoded, _without_added_space(_lines_of(decoded.text), tokenizer.adds_space)


def tally(tokenizer: Tokenizer, joined: JoinedText) -> Tally:
    """Encode the text once, and find its lines and topics again by the newlines in the decoded text.

    Where those do not come back, the lines are encoded apart: instead, if that gives the same tokens, or else as well.
    """
    text = str(joined.data, "utf-8")
    lines = _lines_of(np.frombuffer(joined.data, np.uint8))
    first_lines = np.searchsorted(lines.starts, joined.starts[:-1])
    by_line = tokenizer.splits_at_newlines
    encodings, decoded, found = (_encode_by_line if by_line else _encode_whole)(tokenizer, text)
    aligned = len(found.starts) == len(lines.starts)
    marks = found.starts[first_lines[1:]] if aligned else first_lines[:0]
    inside_clusters, before = walk_boundaries(encodings.ids, tokenizer.table, decoded, marks)
    tokens = len(encodings.ids)
    if not aligned:
        encodings, _, found = _encode_by_line(tokenizer, text)
    if by_line or not aligned:
        before = encodings.offsets[first_lines[1:]] * tokens // max(len(encodings.ids), 1)
    different, exact = _compare_lines(lines, found, tokenizer.keeps_leading_space)
    return Tally(
        topics=joined.topics,
        topic_tokens=np.diff([0, *before.tolist(), tokens]),
        topic_units=units_by_span(joined.data, np.array(joined.starts)),
        topic_lines=np.add.reduceat(lines.starts < lines.ends, first_lines, dtype=np.int64),
        counts=decoded.counts,
        size=len(lines.text),
        characters=len(text),
        inside_clusters=inside_clusters,
        exact_lines=exact,
        damage=damage(lines.text, decoded.text) if different else Damage(),
    )
