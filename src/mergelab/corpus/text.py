"""Users' text files: UTF-8, perhaps compressed, with any line ends, streamed in blocks."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from mergelab.errors import InputError
from mergelab.limits import MAX_LINE_BYTES, MAX_PRETOKEN_BYTES

BLOCK_BYTES = 1 << 20
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}


def plain_suffix(path: Path) -> str:
    """The suffix that says what the file holds, under any compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def unix_line_ends(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def last_cut(text: bytes, separator: bytes = b" ") -> int:
    """The position of the last `separator` that a visible character follows, or -1.

    Every design starts a pre-token at such a space, and the byte-level designs at such a newline too.
    """
    position = len(text) - 4
    while position > 0 and (position := text.rfind(separator, 0, position)) >= 0:
        if not text[position + 1 : position + 5].decode(errors="replace")[0].isspace():
            return position
    return -1


def cut_between_pretokens(chunks: Iterable[bytes], place: object) -> Iterator[bytes]:
    """Regroup a stream of bytes into blocks that can be pre-tokenised apart."""
    pending: list[bytes | memoryview] = []
    size = 0
    for chunk in chunks:
        cut = last_cut(chunk)
        if cut < 0 and size > MAX_PRETOKEN_BYTES:  # too long for metaspace, which will refuse it
            cut = last_cut(chunk, b"\n")
            if cut < 0 and size > MAX_LINE_BYTES:
                raise InputError(f"{place}: over {MAX_LINE_BYTES >> 20} MiB pass without a break. Add line breaks.")
        if cut < 0:
            pending.append(chunk)
            size += len(chunk)
        else:
            yield b"".join([*pending, memoryview(chunk)[:cut]])
            pending, size = [chunk[cut:]], len(chunk) - cut
    yield b"".join(pending)


def _chunks(path: Path) -> Iterator[bytes]:
    position = 0
    try:
        if compression := COMPRESSIONS.get(path.suffix.lower()):
            import pyarrow as pa

            stream = pa.CompressedInputStream(path.open("rb"), compression)
        else:
            stream = path.open("rb")
        with stream:
            while chunk := stream.read(BLOCK_BYTES):
                yield chunk if position else chunk.removeprefix(codecs.BOM_UTF8)
                position += len(chunk)
    except OSError as error:
        where = f" past byte {position:,} of its text" if position else ""
        raise InputError(f"{path} cannot be read{where}: {error.strerror or error}. Check the file.") from None


def _not_utf8(path: Path, position: int) -> InputError:
    line, left = 1, position
    for chunk in _chunks(path):
        line += chunk.count(b"\n", 0, left)
        if (left := left - len(chunk)) <= 0:
            break
    return InputError(f"{path}, line {line} (byte {position:,}): this is not UTF-8. Save the file as UTF-8.")


def read_blocks(path: Path) -> Iterator[bytes]:
    """The file's text as valid UTF-8 with `\\n` line ends, in blocks cut between pre-tokens."""
    position = 0
    for block in cut_between_pretokens(_chunks(path), path):
        try:
            block.isascii() or block.decode()
        except UnicodeDecodeError as error:
            raise _not_utf8(path, position + error.start) from None
        if not position and b"\0" in block[:2]:  # UTF-16 without its byte order mark can be valid UTF-8
            raise _not_utf8(path, 0)
        if block:
            yield unix_line_ends(block)
        position += len(block)
    if not position:
        raise InputError(f"{path} is empty. Fill it or leave it out.")


def joinable(piece: bytes, continues: bool) -> bytes:
    """A piece of a document, with a newline in front if it is the first."""
    return piece if continues else b"\n" + piece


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


def split_lines(blocks: Iterable[bytes], place: object) -> Iterator[bytes]:
    return chain.from_iterable(lines_by_block((place, block) for block in blocks))


def read_lines(path: Path) -> Iterator[str]:
    return map(bytes.decode, split_lines(read_blocks(path), path))


def read_text(path: Path) -> str:
    """All of a small file."""
    return b"".join(read_blocks(path)).decode()
