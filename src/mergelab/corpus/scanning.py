"""The passes over every byte of a block: checks, repairs and hashes. They run without the GIL.

The checks have no branch, so the compiler turns them into vector code. Arrow checks UTF-8 at under 1 GB a second
outside ASCII, which would be a quarter of the time of counting Hindi.
"""

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import bits_set, match_mask

NEWLINE, RETURN, SPACE = b"\n\r "
INVALID, HAS_RETURN, HAS_BLANK = 1, 2, 4


@inline
def _breaks_utf8(third_last: int, second_last: int, last: int, byte: int) -> bool:
    """Whether `byte` cannot follow the three before it, by table 3-7 of the Unicode standard."""
    must_continue = (last >= 0xC0) | (second_last >= 0xE0) | (third_last >= 0xF0)
    continues = (byte >= 0x80) & (byte < 0xC0)
    is_overlong = (byte == 0xC0) | (byte == 0xC1) | ((last == 0xE0) & (byte < 0xA0)) | ((last == 0xF0) & (byte < 0x90))
    is_surrogate = (last == 0xED) & (byte >= 0xA0)
    is_too_high = (byte > 0xF4) | ((last == 0xF4) & (byte >= 0x90))
    return (must_continue != continues) | is_overlong | is_surrogate | is_too_high


@inline
def _byte_or_zero(data: np.ndarray, position: int) -> int:
    return data[position] if 0 <= position < len(data) else 0


@inline
def _is_utf8(data: np.ndarray) -> bool:
    broken = False
    for at in range(len(data) - 3):
        broken |= _breaks_utf8(data[at], data[at + 1], data[at + 2], data[at + 3])
    for at in (0, 1, 2, len(data)):  # the edges, as if zeros stood around the text
        third_last, second_last = _byte_or_zero(data, at - 3), _byte_or_zero(data, at - 2)
        broken |= _breaks_utf8(third_last, second_last, _byte_or_zero(data, at - 1), _byte_or_zero(data, at))
    return not broken


@inline
def _count(data: np.ndarray, byte: int) -> int:
    whole, count = len(data) - len(data) % 64, 0
    for block in range(0, whole, 64):
        count += bits_set(match_mask(data, block, byte))
    for at in range(whole, len(data)):
        count += data[at] == byte
    return count


@kernel
def count_newlines(data: np.ndarray) -> int:
    return _count(data, NEWLINE)


@kernel
def survey(data: np.ndarray, offsets: np.ndarray) -> tuple[int, int]:
    """What is amiss in a block's documents, as a sum of flags, and its newlines. One call waits once for the GIL."""
    faults = 0 if _is_utf8(data) else INVALID
    if _count(data, RETURN):
        faults |= HAS_RETURN
    for document in range(len(offsets) - 1):
        at, end = offsets[document], offsets[document + 1]
        if at < end and data[at] & 0xC0 == 0x80:  # it starts inside a character
            faults |= INVALID
        while at < end and data[at] <= SPACE:
            at += 1
        if at == end:
            faults |= HAS_BLANK
    return faults, _count(data, NEWLINE)


@kernel
def copy_with_unix_line_ends(data: np.ndarray, offsets: np.ndarray, copy: np.ndarray, copy_offsets: np.ndarray) -> None:
    size = 0
    for document in range(len(offsets) - 1):
        follows_return = False
        for at in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            byte = data[at]
            copy[np.uint64(size)] = NEWLINE if byte == RETURN else byte
            size += not (follows_return and byte == NEWLINE)
            follows_return = byte == RETURN
        copy_offsets[document + 1] = size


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


@kernel
def _hash_spans(text: np.ndarray, offsets: np.ndarray, seed: int, hashes: np.ndarray) -> None:
    """FNV-1a, and then SplitMix64's last step, so that every bit depends on the last byte too."""
    for span in range(len(hashes)):
        state = np.uint64(0xCBF29CE484222325) + np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
        for position in range(np.uint64(offsets[span]), np.uint64(offsets[span + 1])):
            state = (state ^ np.uint64(text[position])) * np.uint64(0x100000001B3)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes[span] = state ^ (state >> np.uint64(31))


def hash_each(block: TextBlock, seed: int = 0) -> np.ndarray:
    hashes = np.empty(len(block.offsets) - 1, np.uint64)
    _hash_spans(block.data, block.offsets, seed % (1 << 63), hashes)
    return hashes
