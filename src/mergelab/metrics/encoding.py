"""Encoding a language's text, a window at a time, and counting all that the metrics need."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.corpus.store.joined import JoinedText
from mergelab.counting.units import units_by_span
from mergelab.kernels.calling import kernel
from mergelab.kernels.threads import map_in_order
from mergelab.metrics.counts import EncodingCounts
from mergelab.metrics.decoding import Decoded, boundaries_inside_clusters, decode, walk_boundaries
from mergelab.metrics.fidelity import character_counts
from mergelab.metrics.windows import Window, apart, document_starts, signed_windows
from mergelab.tokenizer.encoders import Encodings
from mergelab.tokenizer.tokenizer import Tokenizer

BLANK, NEWLINE = b" \n"


class Lines(NamedTuple):
    """Line `i` is `text[starts[i]:ends[i]]`."""

    text: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


def _lines_of(text: np.ndarray, offsets: np.ndarray, adds_space: bool = False) -> Lines:
    """The lines of the texts `text[offsets[i]:offsets[i + 1]]`, without a space that was put before each text."""
    newlines = np.flatnonzero(text == NEWLINE)
    places = np.searchsorted(newlines, offsets)
    starts = np.insert(newlines + 1, places[:-1], _after_added_space(text, offsets, adds_space))
    return Lines(text, starts, np.insert(newlines, places[1:], offsets[1:]))


def _after_added_space(text: np.ndarray, offsets: np.ndarray, adds_space: bool) -> np.ndarray:
    starts = offsets[:-1].copy()
    if adds_space:
        filled = np.flatnonzero(np.diff(offsets))
        starts[filled] += text[starts[filled]] == BLANK
    return starts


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


def _encode_by_line(tokenizer: Tokenizer, lines: Lines) -> tuple[Encodings, Decoded, Lines]:
    encodings = tokenizer.encoder.encode_block(apart(lines.text, lines.starts[1:]))
    decoded = decode(encodings, tokenizer.table)
    starts = _after_added_space(decoded.text, decoded.offsets, tokenizer.adds_space)
    return encodings, decoded, Lines(decoded.text, starts, decoded.offsets[1:])


def _encode_by_document(tokenizer: Tokenizer, documents: TextBlock) -> tuple[Encodings, Decoded, Lines]:
    encodings = tokenizer.encoder.encode_block(documents)
    decoded = decode(encodings, tokenizer.table)
    return encodings, decoded, _lines_of(decoded.text, decoded.offsets, tokenizer.adds_space)


def _count_window(
    tokenizer: Tokenizer, text: np.ndarray, topics: list[str], starts: np.ndarray, later_documents: np.ndarray | None
) -> EncodingCounts:
    """`starts` are those of the topics. Without the starts of `later_documents`, the text is encoded as one string.

    It is encoded once, and its lines are found again by the newlines in the decoded text. Where those do not come back,
    the lines are encoded apart: instead, if that gives the same tokens, or else as well.
    """
    joins = starts[:0] if later_documents is None else later_documents
    lines, documents = _lines_of(text, np.array([0, len(text)])), apart(text, joins)
    first_lines = np.searchsorted(lines.starts, starts)
    by_line = tokenizer.splits_at_newlines
    encodings, decoded, found = (
        _encode_by_line(tokenizer, lines) if by_line else _encode_by_document(tokenizer, documents)
    )
    aligned, tokens = len(found.starts) == len(lines.starts), len(encodings.ids)
    if later_documents is None:
        marks = found.starts[first_lines[1:]] if aligned else first_lines[:0]
        inside_clusters, before = walk_boundaries(encodings.ids, tokenizer.table, decoded, marks)
    else:
        inside_clusters = boundaries_inside_clusters(encodings, tokenizer.table, decoded)
        before = encodings.offsets[np.searchsorted(later_documents, starts[1:]) + 1]
    if not aligned:
        encodings, _, found = _encode_by_line(tokenizer, lines)
    if by_line or (not aligned and later_documents is None):
        before = encodings.offsets[first_lines[1:]] * tokens // max(len(encodings.ids), 1)
    different, exact = _compare_lines(lines, found, tokenizer.keeps_leading_space)
    characters = character_counts(documents.data)
    comes_back = aligned and not by_line and not different
    return EncodingCounts(
        topics=topics,
        topic_tokens=np.diff(before, prepend=0, append=tokens),
        topic_units=units_by_span(text, np.append(starts, len(text))),
        topic_lines=np.add.reduceat(lines.starts < lines.ends, first_lines, dtype=np.int64),
        token_counts=decoded.counts,
        token_kinds=tokenizer.table.kinds,
        characters=characters,
        decoded_characters=characters if comes_back else character_counts(decoded.text),
        inside_clusters=inside_clusters,
        exact_lines=exact,
    )


def count_encoding(tokenizer: Tokenizer, text: JoinedText, threads: int = 1, joined: bool = False) -> EncodingCounts:
    """The counts of the text's documents, each encoded by itself as `mergelab encode` writes them.

    If `joined`, they are encoded as one string instead, with a newline between each two.
    """
    total = EncodingCounts.empty(text.topics, tokenizer.table.kinds)
    topic_starts, all_documents = np.array(text.starts[:-1]), document_starts(text)

    def count(window: Window) -> tuple[EncodingCounts, int, int]:
        start, end, sign = window
        first, last = np.searchsorted(topic_starts, [start, end], side="right") - 1
        starts = np.maximum(topic_starts[first : last + 1] - start, 0)
        later_documents = None if joined else window.starts_within(all_documents)
        counted = _count_window(tokenizer, window.of(text.data), text.topics[first : last + 1], starts, later_documents)
        return counted, sign, first

    with ThreadPoolExecutor(threads) as pool:
        for counted in map_in_order(pool, count, signed_windows(text.data), 4 * threads):
            total.add(*counted)
    if joined and text.document_starts is not None:  # the newlines that join documents are ours, and no loss
        total.decoded_characters["\n"] += len(text.document_starts) - 2
    return total
