"""Checks and repairs on whole blocks. They run without the GIL, and make no object for each document."""

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.corpus.scanning import INVALID, NEWLINE, SPACE, copy_with_unix_line_ends, survey


def one_document(data: bytes, continues: bool = False) -> TextBlock:
    return TextBlock(np.frombuffer(data, np.uint8), np.array([0, len(data)]), continues)


def with_unix_line_ends(block: TextBlock) -> TextBlock:
    data, offsets = np.empty(len(block.data) + 1, np.uint8), np.zeros_like(block.offsets)
    copy_with_unix_line_ends(block.data, block.offsets, data, offsets)
    return TextBlock(data[: offsets[-1]], offsets, block.continues)


def split_lines(data: np.ndarray) -> TextBlock:
    """Each line as a document, without its newline."""
    is_text = data != NEWLINE
    newlines = np.flatnonzero(~is_text)
    text = data[is_text]
    unfinished = [len(text)] if len(data) and is_text[-1] else []
    return TextBlock(text, np.concatenate([[0], newlines - np.arange(len(newlines)), np.array(unfinished, np.int64)]))


def has_text(block: TextBlock) -> np.ndarray:
    """For each document, whether it holds more than ASCII's spaces and controls."""
    filled = block.offsets[1:] > block.offsets[:-1]
    starts = block.offsets[:-1][filled]
    if (block.data[starts] <= SPACE).any():
        filled[filled] = np.maximum.reduceat(block.data, starts) > SPACE
    return filled


def first_invalid_byte(text: bytes) -> int | None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None


def is_utf8(block: TextBlock) -> np.ndarray:
    """For each document, whether it is valid."""
    if not survey(block.data, block.offsets)[0] & INVALID:
        return np.ones(len(block.offsets) - 1, bool)
    return np.array([first_invalid_byte(text) is None for text in block.texts()])


def only(block: TextBlock, kept: np.ndarray) -> TextBlock:
    """The documents for which `kept` is true."""
    if kept.all():
        return block
    lengths = np.diff(block.offsets)
    data = block.data[np.repeat(kept, lengths)] if lengths[~kept].any() else block.data
    return TextBlock(data, np.concatenate([[0], np.cumsum(lengths[kept])]))
