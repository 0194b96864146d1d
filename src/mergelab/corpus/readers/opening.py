"""A file's bytes: on disk, on standard input or in an archive, and under any compression. First bytes tell which."""

import bz2
import codecs
import io
import lzma
import os
import re
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any, NamedTuple, Self, cast

from isal import igzip, isal_zlib

from mergelab.corpus.options import Skipped
from mergelab.errors import InputError
from mergelab.files import PathLike

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STANDARD_INPUT = "-"
HEAD_BYTES = 4096
ANY_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # what `zstd --long=31` writes
DAMAGE: tuple[Any, ...] = (OSError, EOFError, zlib.error, isal_zlib.error, lzma.LZMAError, zstd.ZstdError)
DAMAGE += (tarfile.TarError, zipfile.BadZipFile)
# Formats that are refused by name. Some are zip archives, of markup.
UNREAD_SUFFIX = re.compile(
    r"(?i)\.(xls[xm]?|docx?|pptx?|od[tsp]|epub|pdf|7z|rar|lz4|br|avro|orc|sqlite3?|pkl|np[yz]|png|jpe?g|gif|webp)$"
)
PACKED_BYTES = 1 << 16  # read at once from a bzip2 or xz file
ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")
TAR = re.compile(rb"(?s).{257}ustar(\0|  \0)")
HIDDEN_MEMBER = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")
# The files in a folder or an archive that describe its data. The last ones are those of the library `datasets`.
ABOUT_THE_DATA = re.compile(
    r"""(?x) (?:^|/) (?P<name>
        (?: (?i:readme|licen[sc]e) | (?:README|LICEN[SC]E)[-_.][\w-]+ | COPYING | NOTICE | CITATION | SOURCES? )
        (?i: \.(?:md|txt|rst|cff) )?
        | (?:dataset_(?:infos?|dict)|state)\.json | cache-[0-9a-f]{16}\w*\.arrow
    )$"""
)


class OpenFile(NamedTuple):
    """A file's bytes, without any compression or byte order mark."""

    place: str  # what messages call it
    head: bytes  # how the file starts
    stream: IO[bytes]
    path: str | None = None  # where the same bytes can be read again, if anywhere
    start: int = 0  # with `end`, the only bytes of that file to read
    end: int | None = None

    def at_line(self, line: int) -> str:
        """A line, counted from 1 at `start`, as messages name it."""
        for position in range(0, self.start, 1 << 20):
            line += os.pread(self.stream.fileno(), min(1 << 20, self.start - position), position).count(b"\n")
        return f"{self.place}, line {line}"


class Resumed(io.BufferedIOBase):
    """The `head` that was taken from a stream, and then the rest of it, which is passed on without a copy."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self.head, self.rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1, /) -> bytes:
        start = self.head.read(size)
        return start + self.rest.read(-1 if size is None or size < 0 else size - len(start))

    read1 = read


class _LargeReads(io.BufferedIOBase):
    """The zstd module asks for 8 KiB at a time, and would take the GIL back after each."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream

    def read(self, _size: int | None = -1, /) -> bytes:
        return self.stream.read(1 << 20)


class _EveryStream(io.RawIOBase):
    """All the streams of a bzip2 or xz file. Python's own readers take padding, or a damaged stream, for its end."""

    def __init__(self, new_decompressor: Callable[[], Any], packed: IO[bytes]) -> None:
        self.new_decompressor, self.packed = new_decompressor, packed
        self.decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def _start_of_next_stream(self) -> bytes:
        start = self.decompressor.unused_data.lstrip(b"\0")
        while not start and (more := self.packed.read(PACKED_BYTES)):
            start = more.lstrip(b"\0")
        return start

    def readinto(self, buffer: Any, /) -> int:
        while True:
            packed = b""
            if self.decompressor.eof:
                if not (packed := self._start_of_next_stream()):
                    return 0
                self.decompressor = self.new_decompressor()
            elif self.decompressor.needs_input and not (packed := self.packed.read(PACKED_BYTES)):
                raise EOFError("the file is cut short")
            if data := self.decompressor.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)


def _open_bzip2(stream: IO[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_EveryStream(bz2.BZ2Decompressor, stream))


def _open_xz(stream: IO[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_EveryStream(lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ), stream))


def _open_zstd(stream: IO[bytes]) -> zstd.ZstdFile:
    return zstd.ZstdFile(_LargeReads(stream), options=ANY_WINDOW)


DECOMPRESSORS: dict[re.Pattern[bytes], Callable[[Any], Any]] = {
    re.compile(rb"\x1f\x8b"): igzip.open,
    re.compile(rb"BZh\d(1AY&SY|\x17rE8P\x90)"): _open_bzip2,
    re.compile(rb"\xfd7zXZ\0"): _open_xz,
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): _open_zstd,
}


def unpacked(place: str, stream: IO[bytes], path: str | None = None) -> OpenFile:
    head = stream.read(HEAD_BYTES)
    for magic, decompress in DECOMPRESSORS.items():
        if magic.match(head):
            return unpacked(place, decompress(Resumed(head, stream)))
    head = head.removeprefix(codecs.BOM_UTF8)
    return OpenFile(place, head, cast(IO[bytes], Resumed(head, stream)), path)


@contextmanager
def _naming_damage(place: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{place} cannot be read: {cause}. Check the file.") from None


@contextmanager
def open_file(path: PathLike, place: str | None = None) -> Iterator[OpenFile]:
    """Open a file, a pipe or `-`. Damage that is met while it is open becomes an InputError."""
    place = place or ("standard input" if path == STANDARD_INPUT else str(path))
    with _naming_damage(place):
        if path == STANDARD_INPUT:
            yield unpacked(place, sys.stdin.buffer)
        else:
            with Path(path).open("rb") as stream:
                yield unpacked(place, stream, str(path) if stream.seekable() else None)


@contextmanager
def open_range(file: OpenFile, start: int, end: int) -> Iterator[OpenFile]:
    """Open again, between two positions, a file that has a `path`."""
    with _naming_damage(file.place), Path(str(file.path)).open("rb", buffering=0) as stream:
        yield file._replace(stream=stream, start=start, end=end)


@contextmanager
def on_disk(file: OpenFile) -> Iterator[str]:
    """A path to the file's bytes, for a reader that must seek. Where there is none, they are copied to scratch."""
    if file.path:
        yield file.path
        return
    with NamedTemporaryFile() as copy:
        shutil.copyfileobj(file.stream, copy)
        copy.flush()
        yield copy.name


class _CheckedHeader(tarfile.TarInfo):
    """tarfile would leave out, without a word, what follows a damaged header or the first of two joined archives."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        is_padding = buf and not any(buf)  # the zeros that end an archive need not fill their last block
        return super().frombuf(bytes(tarfile.BLOCKSIZE) if is_padding else buf, encoding, errors)

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        follows_end = False
        while True:
            try:
                return super().fromtarfile(archive)
            except tarfile.EOFHeaderError:  # type: ignore[attr-defined]  # a block of zeros
                follows_end = True
            except tarfile.HeaderError as error:
                if follows_end and isinstance(error, tarfile.EmptyHeaderError):  # type: ignore[attr-defined]
                    raise
                raise tarfile.ReadError(f"the archive is cut short or damaged ({error})") from None


def _tar_members(file: OpenFile, skipped: Skipped) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file.stream, mode="r|", tarinfo=_CheckedHeader) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would remember them all
            if member.isfile() and (stream := archive.extractfile(member)):
                yield member.name.removeprefix("./"), stream
            elif member.issym() or member.islnk():
                skipped.passed_over["a link in an archive"] += 1


def _zip_members(file: OpenFile) -> Iterator[tuple[str, IO[bytes]]]:
    with on_disk(file) as path, zipfile.ZipFile(path) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.is_dir():
                try:
                    stream = archive.open(member)
                except RuntimeError as error:  # a password, or an unknown compression
                    raise zipfile.BadZipFile(error) from None
                with stream:
                    yield member.filename, stream


def is_archive(file: OpenFile) -> bool:
    return bool(ZIP.match(file.head) or TAR.match(file.head)) and not UNREAD_SUFFIX.search(file.place)


def members(archive: OpenFile, skipped: Skipped) -> Iterator[tuple[str, IO[bytes]]]:
    """The regular files in an archive, in one pass: a zip's by name, and a tar's as they are stored."""
    return _zip_members(archive) if ZIP.match(archive.head) else _tar_members(archive, skipped)


def files_within(file: OpenFile, skipped: Skipped, name: str = "") -> Iterator[tuple[str, OpenFile]]:
    """The file itself, or each visible member of an archive with its path there."""
    if not is_archive(file):
        yield name, file
        return
    for member, stream in members(file, skipped):
        if HIDDEN_MEMBER.search(member):
            continue
        if about := ABOUT_THE_DATA.search(member):
            skipped.passed_over[about["name"]] += 1
        else:
            yield from files_within(unpacked(f"{file.place}/{member}", stream), skipped, f"{name}/{member}")
