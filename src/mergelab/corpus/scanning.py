"""The passes over every byte that is read. The checks have no branch, so the compiler turns them into vector code.

Arrow checks UTF-8 at under 1 GB a second outside ASCII, which would be a quarter of the time of counting Hindi.
"""

import numpy as np

from mergelab.kernels.calling import inline, kernel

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
    """`data` is under 4 GiB: a 32-bit count fits twice as many bytes in a vector."""
    count, wanted = np.uint32(0), np.uint8(byte)
    for at in range(len(data)):
        count = np.uint32(count + np.uint32(data[at] == wanted))
    return int(count)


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
