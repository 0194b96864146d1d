"""Getting at a file's bytes: standard input, compression and archives, each told by its first bytes."""

import bz2
import codecs
import io
import lzma
import re
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any, NamedTuple, Self

from isal import igzip, isal_zlib

from mergelab.errors import InputError
from mergelab.files import PathLike

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STANDARD_INPUT = "-"
HEAD_BYTES = 4096
ANY_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # what `zstd --long=31` writes
DECOMPRESSORS = {
    re.compile(rb"\x1f\x8b"): igzip.open,
    re.compile(rb"BZh\d(1AY&SY|\x17rE8P\x90)"): bz2.open,
    re.compile(rb"\xfd7zXZ\0"): lzma.open,
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): lambda stream: zstd.open(stream, options=ANY_WINDOW),
}
ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")
TAR = re.compile(rb"(?s).{257}ustar(\0|  \0)")
DAMAGE = (OSError, EOFError, zlib.error, isal_zlib.error, lzma.LZMAError, zstd.ZstdError)
ARCHIVE_DAMAGE = (tarfile.TarError, zipfile.BadZipFile)
UNREAD_SUFFIX = re.compile(r"\.(xls[xm]?|docx?|pptx?|od[tsp]|epub|pdf|7z|rar|lz4|br|avro|orc|sqlite3?|pkl|np[yz])$")


class OpenFile(NamedTuple):
    """A file's bytes, without any compression or byte order mark."""

    place: str  # what messages call it
    head: bytes  # how the file starts
    stream: IO[bytes]
    path: str | None = None  # where the same bytes can be read again, if anywhere
    start: int = 0  # where in that file `stream` starts

    def at_line(self, line: int) -> str:
        """A line of `stream`, counted from 1, as messages name it."""
        if self.start and self.path:
            with Path(self.path).open("rb") as file:
                before = _Resumed(b"", file, self.start)
                line += sum(chunk.count(b"\n") for chunk in iter(lambda: before.read(1 << 20), b""))
        return f"{self.place}, line {line}"


class _Resumed(io.RawIOBase):
    """The `head` that was taken from a stream, and then up to `limit` bytes more of it."""

    def __init__(self, head: bytes, rest: Any, limit: int = sys.maxsize) -> None:
        self.head, self.rest, self.limit = io.BytesIO(head), rest, limit

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self.head.readinto(buffer):
            return size
        size = self.rest.readinto(memoryview(buffer)[: self.limit])
        self.limit -= size
        return size


def _unpacked(place: str, stream: IO[bytes], path: str | None = None) -> OpenFile:
    head = stream.read(HEAD_BYTES)
    for magic, decompress in DECOMPRESSORS.items():
        if magic.match(head):
            return _unpacked(place, decompress(io.BufferedReader(_Resumed(head, stream))))  # type: ignore[operator]
    head = head.removeprefix(codecs.BOM_UTF8)
    return OpenFile(place, head, io.BufferedReader(_Resumed(head, stream)), path)


def _refuse_unread_format(name: str) -> None:
    if suffix := UNREAD_SUFFIX.search(name.lower()):
        raise InputError(f"{name}: {suffix[0]} files are not read. Save it as text, CSV, JSON lines or parquet.")


@contextmanager
def open_file(path: PathLike, place: str | None = None) -> Iterator[OpenFile]:
    """Open a file, a pipe or `-`. Damage that is met while it is open becomes an InputError."""
    place = place or ("standard input" if path == STANDARD_INPUT else str(path))
    _refuse_unread_format(place)
    try:
        if path == STANDARD_INPUT:
            yield _unpacked(place, sys.stdin.buffer)
        else:
            with Path(path).open("rb") as stream:
                yield _unpacked(place, stream, str(path) if stream.seekable() else None)
    except (*DAMAGE, *ARCHIVE_DAMAGE) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{place} cannot be read: {cause}. Check the file.") from None


@contextmanager
def open_range(path: str, start: int, end: int) -> Iterator[OpenFile]:
    """The bytes between two positions of a file that is not compressed."""
    with open_file(path) as file, Path(path).open("rb") as stream:
        if start or stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
            stream.seek(start)
        yield file._replace(stream=io.BufferedReader(_Resumed(b"", stream, end - stream.tell())), start=start)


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
    """tarfile takes a damaged header for the end of the archive, and would leave the rest out without a word."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(f"the archive is cut short or damaged ({error})") from None


def _tar_members(file: OpenFile) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file.stream, mode="r|", tarinfo=_CheckedHeader) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would remember them all
            if member.isfile() and (stream := archive.extractfile(member)):
                yield member.name.removeprefix("./"), stream
    file.stream.read(1 << 20)  # a compressed file's checksum comes last


def _zip_members(file: OpenFile) -> Iterator[tuple[str, IO[bytes]]]:
    with ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(on_disk(file))))
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.is_dir():
                try:
                    stream = archive.open(member)
                except RuntimeError as error:  # a password, or an unknown compression
                    raise zipfile.BadZipFile(error) from None
                with stream:
                    yield member.filename, stream


def is_archive(file: OpenFile) -> bool:
    return bool(ZIP.match(file.head) or TAR.match(file.head))


def members(archive: OpenFile) -> Iterator[tuple[str, IO[bytes]]]:
    """The regular files in an archive, in one pass: a zip's by name, and a tar's as they are stored."""
    return _zip_members(archive) if ZIP.match(archive.head) else _tar_members(archive)


def files_within(file: OpenFile, name: str = "") -> Iterator[tuple[str, OpenFile]]:
    """The file itself, or each visible member of an archive with its path there."""
    if not is_archive(file):
        yield name, file
        return
    for member, stream in members(file):
        if not re.search(r"(^|/)(\.[^./]|__MACOSX/)", member):
            place = f"{file.place}/{member}"
            _refuse_unread_format(place)
            yield from files_within(_unpacked(place, stream), f"{name}/{member}")
