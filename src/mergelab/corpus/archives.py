"""The members of tar and zip archives, read in one pass. None is written to disk under its own name."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO, Self

from mergelab.corpus.opening import OpenFile, on_disk, refuse_unread_format, unpacked

ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")
TAR = re.compile(rb"(?s).{257}ustar(\0|  \0)")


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
            refuse_unread_format(place)
            yield from files_within(unpacked(place, stream), f"{name}/{member}")
