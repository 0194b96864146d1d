"""Cutting a long text into windows, so that any tokenizer's counts on it add up from those on the windows.

No cut is safe for every tokenizer: one puts a space before a text, another merges across line ends. So each window is
encoded along with its lead-in, the text just before it, and the counts of the lead-in alone are taken away again.
Whatever a tokenizer does at the start or end of a text is then added once and taken away once. The sum is exact as
long as no token depends on text that is further away than the lead-in is long.
"""

import mmap
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.corpus.store.joined import JoinedText

WINDOW_BYTES = 1 << 20
LEAD_IN_BYTES = 1 << 10

Text = bytes | mmap.mmap


class Window(NamedTuple):
    """The counts of `text[start:end]` are to be added, or with the sign -1 taken away."""

    start: int
    end: int
    sign: int

    def of(self, text: Text) -> np.ndarray:
        return np.frombuffer(text[self.start : self.end], np.uint8)

    def starts_within(self, starts: np.ndarray) -> np.ndarray:
        """Those of the rising `starts` that follow the window's own, counted from there."""
        return starts[slice(*np.searchsorted(starts, [self.start, self.end], side="right"))] - self.start


def document_starts(text: JoinedText) -> np.ndarray:
    """A text that does not list its documents has one for each topic."""
    return np.asarray(text.starts if text.document_starts is None else text.document_starts)[:-1]


def apart(text: np.ndarray, later_starts: np.ndarray) -> TextBlock:
    """The documents of a joined text, without the newline before each of `later_starts`."""
    offsets = np.concatenate([[0], later_starts, [len(text) + 1]]) - np.arange(len(later_starts) + 2)
    return TextBlock(np.delete(text, later_starts - 1) if len(later_starts) else text, offsets)


def _character_start(text: Text, position: int) -> int:
    while text[position] & 0xC0 == 0x80:
        position -= 1
    return position


def _cut_near(text: Text, position: int) -> int:
    """The end of the line at `position`. A line that is longer than half a window is cut at a space, or anywhere."""
    if position == 0 or position >= len(text):
        return min(position, len(text))
    for separator in (b"\n", b" "):
        if (cut := text.find(separator, position, position + WINDOW_BYTES // 2)) >= 0:
            return cut
    return _character_start(text, position)


def lead_in_start(text: Text, cut: int) -> int:
    """A lead-in starts with a line if it can, so that it holds all of the line that ends at the cut."""
    if cut <= LEAD_IN_BYTES:
        return 0
    newline = text.rfind(b"\n", max(cut - WINDOW_BYTES // 2, 0), cut - LEAD_IN_BYTES)
    return newline + 1 if newline >= 0 else _character_start(text, cut - LEAD_IN_BYTES)


def text_windows(text: Text) -> Iterator[tuple[int, int]]:
    """The start and end of each window."""
    for position in range(0, len(text), WINDOW_BYTES):
        yield _cut_near(text, position), _cut_near(text, position + WINDOW_BYTES)
        if isinstance(text, mmap.mmap):
            text.madvise(mmap.MADV_DONTNEED)  # pages that have been read would count as the job's memory


def signed_windows(text: Text) -> Iterator[Window]:
    for start, end in text_windows(text):
        lead_in = lead_in_start(text, start)
        yield Window(lead_in, end, 1)
        if start:
            yield Window(lead_in, start, -1)
