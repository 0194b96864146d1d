"""Files and folders that are replaced whole or not at all."""

import errno
import filecmp
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mergelab.errors import InputError, listing

PathLike = str | os.PathLike[str]
PARTIAL = ".partial-"  # how the name of a scratch file or folder starts
JOURNAL = "journal.json"  # stands in a scratch folder while its files are being moved into place
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Each is called with a finished scratch file and the path that it is about to take. The pipeline's ledger adds one.
BEFORE_REPLACING: list[Callable[[Path, Path], None]] = []


def _tell_watchers(partial: Path, path: Path) -> None:
    if not any(folder.startswith(PARTIAL) for folder in path.parent.parts):
        for watcher in BEFORE_REPLACING:
            watcher(partial, path)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a scratch path to write to, which replaces `path` only if the block ends without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{os.urandom(6).hex()}-{path.name}")
    try:
        yield partial
        _tell_watchers(partial, path)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: PathLike, contents: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(contents)


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode())


def _plain(record: Any) -> Any:
    return record.model_dump(mode="json", by_alias=True)


def write_json(path: PathLike, value: Any) -> None:
    """Write plain values and records as strict JSON: NaN and infinity are errors."""
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False, default=_plain) + "\n")


def write_json_lines(path: PathLike, values: Iterable[Any]) -> None:
    write_text(path, "".join(json.dumps(value, ensure_ascii=False, allow_nan=False) + "\n" for value in values))


def read_json(path: PathLike) -> Any:
    """Read JSON that the pipeline wrote."""
    return json.loads(Path(path).read_bytes())


def file_stamp(path: PathLike) -> list[int]:
    """Changes whenever a file's contents do, even if its date is set back. A `chmod` changes it too."""
    status = Path(path).stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


@cache
def _sha256_of(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256_of(path: PathLike) -> str:
    """A file that has not changed is read only once."""
    return _sha256_of(Path(path).absolute(), *file_stamp(path))


def cache_folder() -> Path:
    """Where downloads and compiled kernels are kept between studies."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("MERGELAB_CACHE") or user_cache_path("mergelab"))


class Contents(NamedTuple):
    """What a kind of folder holds, and how to tell mergelab's files in it from the user's."""

    what: str = "results"
    # Every file that a reader would take for a part of it. Those that readers start from come first.
    patterns: Sequence[str] = ()
    record: str | None = None  # a hidden file of checksums, by which a file that was edited counts as the user's
    recognise: Callable[[Path], set[str]] = lambda _folder: set()  # names mergelab's files where no record does


def _files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def _recorded(folder: Path, contents: Contents) -> set[tuple[str, str]]:
    """The name and checksum of each file that the folder's record lists."""
    if not (contents.record and (folder / contents.record).is_file()):
        return set()
    lines = (folder / contents.record).read_text(encoding="utf-8", errors="replace").splitlines()
    pairs = ((name, checksum) for checksum, _, name in (line.partition("  ") for line in lines))
    return {(name, checksum) for name, checksum in pairs if {"", ".."}.isdisjoint(name.split("/"))}


def _replaceable(folder: Path, contents: Contents, new: Path | None = None) -> set[str]:
    """The files that must make way for those in the folder `new`. If one is not mergelab's, it is refused."""
    recorded, new_names = _recorded(folder, contents), set(_files_in(new) if new else ())
    matching = {str(path.relative_to(folder)) for pattern in contents.patterns for path in folder.glob(pattern)}
    present = {name for name in (*matching, *new_names, *dict(recorded)) if (folder / name).exists()}
    files = {name for name in present if (folder / name).is_file()}
    ours = {name for name, checksum in recorded if name in files and sha256_of(folder / name) == checksum}
    if BEFORE_REPLACING:  # the pipeline's ledger checks each file that is replaced, and knows those of older runs too
        ours |= files & new_names
    if present - ours and not recorded:
        ours |= contents.recognise(folder)
    if new:
        ours |= {name for name in files & new_names - ours if filecmp.cmp(folder / name, new / name, shallow=False)}
    if foreign := sorted(present - ours - {contents.record}):
        raise InputError(
            f"{folder} holds files that mergelab did not write, or that have been edited since, in the place of "
            f"{contents.what}: {listing(foreign)}. Nothing was changed. Choose another folder, or move them away."
        )
    return present


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _identity(path: Path) -> list[int]:
    """Tells a file from another of its name, and does not change when it is moved."""
    return file_stamp(path)[:2]


def _swap(folder: Path, scratch: Path, old: Collection[str], contents: Contents) -> None:
    """Move all old files out, and then all new ones in. No reader finds a mix, nor the first file alone."""

    def first_pattern(name: str) -> int:
        fitting = (number for number, pattern in enumerate(contents.patterns) if fnmatch(name, pattern))
        return next(fitting, len(contents.patterns))

    new = sorted(_files_in(scratch / "new"), key=first_pattern, reverse=True)
    for name in new:
        _tell_watchers(scratch / "new" / name, folder / name)
    write_json(scratch / JOURNAL, {name: _identity(scratch / "new" / name) for name in new})
    for name in sorted(old, key=first_pattern):
        _move(folder / name, scratch / "old" / name)
    for name in new:
        _move(scratch / "new" / name, folder / name)
    (scratch / JOURNAL).unlink()
    for emptied in {(folder / name).parent for name in old} - {folder}:
        with suppress(OSError):  # it holds other files
            emptied.rmdir()


def _discard(folder: Path, scratch: Path) -> None:
    """Remove a scratch folder. If its swap was cut short, first put the old files back."""
    if (scratch / JOURNAL).exists():
        for name, identity in reversed(read_json(scratch / JOURNAL).items()):
            has_moved_in = (folder / name).is_file() and not (scratch / "new" / name).exists()
            if has_moved_in and _identity(folder / name) == identity:
                _move(folder / name, scratch / "new" / name)
        for name in _files_in(scratch / "old"):
            if not (folder / name).exists():
                _move(scratch / "old" / name, folder / name)
    shutil.rmtree(scratch)


def check_replaceable(folder: PathLike, contents: Contents) -> None:
    """Refuse a folder that `replacing` would refuse. Call this before long work."""
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"{folder!r} is no path. Name a folder to save {contents.what} in.")
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to save {contents.what} in.")
    for journal in list(folder.glob(f"{PARTIAL}*/{JOURNAL}")):  # left by a process that was killed
        _discard(folder, journal.parent)
    if not BEFORE_REPLACING:  # the ledger judges only the files that turn out to be written
        _replaceable(folder, contents)


@contextmanager
def replacing(folder: PathLike, contents: Contents = Contents()) -> Iterator[Path]:  # noqa: B008 (it is immutable)
    """Give an empty folder to write to. If the block ends without an error, its files become `folder`'s `contents`.

    The earlier contents go, and all other files stay. After any error the folder is as it was.
    """
    check_replaceable(folder, contents)
    folder = Path(folder)
    scratch = folder / f"{PARTIAL}{os.urandom(6).hex()}"
    new = scratch / "new"
    new.mkdir(parents=True)
    try:
        yield new
        if contents.record:
            write_text(new / contents.record, "".join(f"{sha256_of(new / name)}  {name}\n" for name in _files_in(new)))
        _swap(folder, scratch, _replaceable(folder, contents, new), contents)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        remedy = f"{folder} is as it was. Make room for {contents.what}, or choose another folder."
        raise OSError(error.errno, f"{error.strerror}. {remedy}") from None
    finally:
        _discard(folder, scratch)
