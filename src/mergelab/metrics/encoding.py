"""Encoding a language's text, a window at a time, and counting all that the metrics need."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from mergelab.corpus.store.joined import JoinedText
from mergelab.counting.units import units_by_span
from mergelab.kernels.calling import kernel
from mergelab.kernels.threads import map_in_order
from mergelab.metrics.counts import EncodingCounts
from mergelab.metrics.decoding import Decoded, decode, walk_boundaries
from mergelab.metrics.fidelity import character_counts
from mergelab.metrics.windows import Passage, signed_passages
from mergelab.tokenizer.encoders import Encodings
from mergelab.tokenizer.tokenizer import Tokenizer

BLANK, NEWLINE = b" \n"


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


def _count_passage(tokenizer: Tokenizer, passage: bytes, topics: list[str], starts: np.ndarray) -> EncodingCounts:
    """Encode the passage once, and find its lines and topics again by the newlines in the decoded text.

    Where those do not come back, the lines are encoded apart: instead, if that gives the same tokens, or else as well.
    """
    text = passage.decode()
    lines = _lines_of(np.frombuffer(passage, np.uint8))
    first_lines = np.searchsorted(lines.starts, starts)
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
    characters = character_counts(lines.text)
    comes_back = aligned and not by_line and not different
    return EncodingCounts(
        topics=topics,
        topic_tokens=np.diff(before, prepend=0, append=tokens),
        topic_units=units_by_span(passage, np.append(starts, len(passage))),
        topic_lines=np.add.reduceat(lines.starts < lines.ends, first_lines, dtype=np.int64),
        token_counts=decoded.counts,
        token_kinds=tokenizer.table.kinds,
        characters=characters,
        decoded_characters=characters if comes_back else character_counts(decoded.text),
        inside_clusters=inside_clusters,
        exact_lines=exact,
    )


def count_encoding(
    tokenizer: Tokenizer, text: JoinedText, shard: int = 0, shards: int = 1, threads: int = 1
) -> EncodingCounts:
    """The counts of the text encoded as one string, or one shard's part of them."""
    total = EncodingCounts.empty(text.topics, tokenizer.table.kinds)
    topic_starts = np.array(text.starts[:-1])

    def count(passage: Passage) -> tuple[EncodingCounts, int, int]:
        start, end, sign = passage
        first, last = np.searchsorted(topic_starts, [start, end], side="right") - 1
        starts = np.maximum(topic_starts[first : last + 1] - start, 0)
        return _count_passage(tokenizer, text.data[start:end], text.topics[first : last + 1], starts), sign, first

    with ThreadPoolExecutor(threads) as pool:
        for counted in map_in_order(pool, count, signed_passages(text.data, shard, shards), 4 * threads):
            total.add(*counted)
    if shard == 0 and text.document_starts is not None:  # the newlines that join documents are ours, and no loss
        total.decoded_characters["\n"] += len(text.document_starts) - 2
    return total
