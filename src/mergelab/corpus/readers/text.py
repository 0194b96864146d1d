"""Users' text files: UTF-8 with any line ends, streamed in chunks that end at a line or a character."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import IO

from mergelab.corpus.readers.formats import check_is_text
from mergelab.corpus.readers.opening import OpenFile, open_file
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.limits import MAX_LINE_BYTES

BLOCK_BYTES = 1 << 20
RANGE_BLOCKS = 3  # read at once from a range of bytes or JSON lines: each call costs a wait for the GIL
WINDOW_BYTES = 1 << 12
# A chunk ends where one of these matches ends: never inside a character, nor between `\r` and `\n`.
LINE_END = re.compile(rb"[\n\r](?:(?<=\n)|(?=[^\n]))")
CHARACTER_END = re.compile(rb"(?s)\A.*?(?= \S)|(?=[^\x80-\xbf\n])|[^\r](?=\n)")


def unix_line_ends(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _read_to_cut(stream: IO[bytes], cut: re.Pattern[bytes], place: str) -> tuple[bytes, bytes]:
    """The bytes before the next cut, and those that were read past it."""
    windows: list[bytes] = []
    while window := stream.read(WINDOW_BYTES):
        if found := cut.search(window):
            return b"".join([*windows, window[: found.end()]]), window[found.end() :]
        windows.append(window)
        if len(windows) * WINDOW_BYTES > MAX_LINE_BYTES:
            raise InputError(f"{place}: a line is longer than {MAX_LINE_BYTES >> 20} MiB. Add line breaks.")
    return b"".join(windows), b""


def byte_ranges(file: OpenFile, cut: re.Pattern[bytes], step: int) -> Iterator[tuple[int, int]]:
    """Divide a range of bytes at the first cut after each `step`."""
    start, last = file.start, file.end or 0
    while start < last:
        end = last
        if start + step + step // 4 < last:
            position = file.stream.seek(start + step)
            end = min(position + len(_read_to_cut(file.stream, cut, file.place)[0]), last)
        yield start, end
        start = end


@cache
def _keep_freed_memory() -> None:
    """glibc returns freed buffers to the system, so each block pays for new pages: a third of the time of JSON lines.

    It keeps up to twice the largest buffer that it has seen freed (mallopt(3)). This one is never touched.
    """
    bytes(12 * BLOCK_BYTES)


def chunks(file: OpenFile, cut: re.Pattern[bytes], blocks: int = 1) -> Iterator[bytes]:
    """About so many `blocks` at a time. Reading, and joining a mebibyte or more, both release the GIL."""
    _keep_freed_memory()
    if file.end is not None:
        for start, end in byte_ranges(file, cut, RANGE_BLOCKS * BLOCK_BYTES):
            chunk = os.pread(file.stream.fileno(), end - start, start)
            yield chunk if start else chunk.removeprefix(codecs.BOM_UTF8)
        return
    carried = b""
    while body := file.stream.read(blocks * BLOCK_BYTES):
        tail, past = _read_to_cut(file.stream, cut, file.place)
        yield b"".join([carried, body, tail])
        carried = past
    if carried:
        yield carried


def raw_lines(file: OpenFile) -> Iterator[bytes]:
    """Each line without its end, not yet checked to be UTF-8."""
    for chunk in chunks(file, LINE_END):
        yield from chunk.splitlines()  # bytes know no other line ends than \n, \r\n and \r


def _decoded(data: bytes, file: OpenFile, line: int) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line += data.count(b"\n", 0, error.start)
        raise InputError(f"{file.at_line(line)}: this is not UTF-8. Save the file as UTF-8.") from None


def _text_chunks(path: PathLike) -> Iterator[str]:
    with open_file(path) as file:
        check_is_text(file)
        if not file.head:
            raise InputError(f"{file.place} is empty. Fill it or leave it out.")
        line = 1
        for chunk in map(unix_line_ends, chunks(file, LINE_END)):
            yield _decoded(chunk, file, line)
            line += chunk.count(b"\n")


def read_lines(path: PathLike) -> Iterator[str]:
    for text in _text_chunks(path):
        yield from text.removesuffix("\n").split("\n")


def read_text(path: PathLike) -> str:
    """All of a small file."""
    return "".join(_text_chunks(path))


def lines_by_block(blocks: Iterable[tuple[object, bytes]]) -> Iterator[list[bytes]]:
    """The lines that end in each block of a text, without their `\\n`. Beside a block is its place, for errors."""
    pending: list[bytes] = []
    for place, block in blocks:
        *lines, rest = block.split(b"\n")
        if lines:
            lines[0] = b"".join([*pending, lines[0]])
            pending = []
            yield lines
        pending.append(rest)
        if sum(map(len, pending)) > MAX_LINE_BYTES:
            raise InputError(f"{place}: a line is longer than {MAX_LINE_BYTES >> 20} MiB. Add line breaks.")
    if last := b"".join(pending):
        yield [last]
