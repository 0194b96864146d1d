"""A seeded sample of each language's text, which does not depend on how that is cut into streams and blocks.

The text is seen as one run of bytes, in windows of equal size. From each `stride` windows in a row, one is drawn.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil

import numpy as np

from mergelab.corpus.blocks import TextBlock, TextStream, without_small_blocks

MOST_WINDOW_BYTES = 1 << 16
LEAST_WINDOW_BYTES = 64
LEAST_WINDOWS = 256  # in a sample, unless they would be too small


def choose_strides(sizes: Sequence[float], sample_bytes: int) -> list[int]:
    """For each language, how many bytes each byte of its sample stands for. Small languages are read whole."""
    strides = [1] * len(sizes)
    left = float(sample_bytes)
    for taken, language in enumerate(np.argsort(sizes, kind="stable").tolist()):
        strides[language] = max(ceil(sizes[language] * (len(sizes) - taken) / left), 1)
        left -= sizes[language] / strides[language]
    return strides


def _character_start(data: np.ndarray, position: int) -> int:
    """The start of the first character from `position` on, within the block."""
    position = min(max(position, 0), len(data))
    while position < len(data) and data[position] & 0xC0 == 0x80:
        position += 1
    return position


def _drawn_blocks(streams: Sequence[TextStream], stride: int, window: int, seed: int) -> Iterator[TextBlock]:
    random = np.random.default_rng(seed)
    turn, read = 0, 0
    start = int(random.integers(stride)) * window  # of the next window that was drawn
    has_begun = False  # whether some of that window has been given
    for block in (block for stream in streams for block in stream()):
        while True:
            first, stop = (_character_start(block.data, edge - read) for edge in (start, start + window))
            if first < stop:
                inside = block.offsets[block.offsets.searchsorted(first, "right") : block.offsets.searchsorted(stop)]
                continues = has_begun and block.continues and block.offsets[1] > 0
                yield TextBlock(block.data[first:stop], np.concatenate([[first], inside, [stop]]) - first, continues)
                has_begun = True
            if start + window > read + len(block.data):
                break
            turn, has_begun = turn + 1, False
            start = (turn * stride + int(random.integers(stride))) * window
        read += len(block.data)


def sample_streams(streams: Sequence[TextStream], size: float, stride: int, seed: int) -> Sequence[TextStream]:
    """About one part in `stride` of a text of about `size` bytes. No document runs on past the end of a window."""
    if stride == 1:
        return streams
    window = int(np.clip(size / stride // LEAST_WINDOWS, LEAST_WINDOW_BYTES, MOST_WINDOW_BYTES))
    drawn = partial(_drawn_blocks, streams, stride, window, seed)
    return [lambda: without_small_blocks(drawn())]
