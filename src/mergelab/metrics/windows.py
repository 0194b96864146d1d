"""Cutting a long text into windows, so that any tokenizer's counts on it add up from those on the windows.

No cut is safe for every tokenizer: one puts a space before a text, another merges across line ends. So each window is
encoded along with its lead-in, the text just before it, and the counts of the lead-in alone are taken away again.
Whatever a tokenizer does at the start or end of a text is then added once and taken away once. The sum is exact as
long as no token depends on text that is further away than the lead-in is long.
"""

import mmap
from collections.abc import Iterator
from typing import NamedTuple

WINDOW_BYTES = 1 << 20
LEAD_IN_BYTES = 1 << 10

Text = bytes | mmap.mmap


class Window(NamedTuple):
    """The window is `text[start:end]`, and its lead-in is `text[lead_in:start]`."""

    lead_in: int
    start: int
    end: int


def _character_start(text: Text, position: int) -> int:
    while text[position] & 0xC0 == 0x80:
        position -= 1
    return position


def _cut_near(text: Text, position: int) -> int:
    """The end of the line at `position`. Only a line that is longer than half a window is cut."""
    if position == 0 or position >= len(text):
        return min(position, len(text))
    line_end = text.find(b"\n", position, position + WINDOW_BYTES // 2)
    return line_end if line_end >= 0 else _character_start(text, position)


def lead_in_start(text: Text, cut: int) -> int:
    """A lead-in starts with a line if it can, so that it holds all of the line that ends at the cut."""
    if cut <= LEAD_IN_BYTES:
        return 0
    newline = text.rfind(b"\n", max(cut - WINDOW_BYTES // 2, 0), cut - LEAD_IN_BYTES)
    return newline + 1 if newline >= 0 else _character_start(text, cut - LEAD_IN_BYTES)


def windows(text: Text, shard: int = 0, shards: int = 1) -> Iterator[Window]:
    """One shard's windows. They are the same however many shards there are."""
    for position in range(0, len(text), WINDOW_BYTES)[shard::shards]:
        start, end = _cut_near(text, position), _cut_near(text, position + WINDOW_BYTES)
        yield Window(lead_in_start(text, start), start, end)
        if isinstance(text, mmap.mmap):
            text.madvise(mmap.MADV_DONTNEED)  # pages that have been read would count as the job's memory
