"""How pre-tokens are held: as UTF-8 end to end, with piece `i` at `offsets[i]:offsets[i + 1]`, and then padding."""

from typing import Any

import numpy as np

from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.instructions import load_eight, lowest_bit, match_mask, store_eight

METASPACE = "▁"
METASPACE_BYTES = tuple(METASPACE.encode())
PADDING = bytes(64)  # kernels read this far past the end of a text
BLANK, NEWLINE = b" \n"


def padded(text: Any) -> np.ndarray:
    return np.concatenate([np.frombuffer(text, np.uint8), np.frombuffer(PADDING, np.uint8)])


@inline
def _next_mark(text: np.ndarray, position: int, end: int) -> int:
    """Where the next `▁` starts, or else `end`."""
    first, second, third = METASPACE_BYTES
    for block in range(position, end - 2, 64):
        mask = match_mask(text, block, first) & match_mask(text, block + 1, second) & match_mask(text, block + 2, third)
        if mask:
            return min(block + lowest_bit(mask), end)
    return end


@inline
def copy_with_marked_spaces(
    text: np.ndarray, offsets: np.ndarray, marked: np.ndarray, marked_offsets: np.ndarray, always_adds_space: int
) -> None:
    size = 0
    mark = _next_mark(text, offsets[0], offsets[-1])
    for document in range(len(offsets) - 1):
        position, end = offsets[document], offsets[document + 1]
        marked[size] = BLANK
        size += position < end and (always_adds_space != 0 or (position != mark and text[position] != BLANK))
        while position < end:
            length = min(mark, end) - position
            for copied in range(0, length, 8):
                store_eight(marked, size + copied, load_eight(text, position + copied))
            position += length
            size += length
            if position < end:
                marked[size] = BLANK
                size += 1
                position += len(METASPACE_BYTES)
                mark = _next_mark(text, position, offsets[-1])
        marked_offsets[document + 1] = size


_mark_spaces = kernel(copy_with_marked_spaces)


def mark_spaces(text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Padded documents as metaspace sees them, with a plain space standing for `▁` so that word counts stay small."""
    marked = np.empty(offsets[-1] - offsets[0] + len(offsets) + len(PADDING), np.uint8)
    marked_offsets = np.zeros(len(offsets), np.int64)
    _mark_spaces(text, offsets, marked, marked_offsets, 0)
    return marked, marked_offsets
