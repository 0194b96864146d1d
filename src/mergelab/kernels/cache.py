"""Machine code and tables that are slow to make, kept between runs under the fingerprint of their source.

A file starts with the checksum of the rest. Loading a truncated one would crash the interpreter, so it is made again.
"""

import hashlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from mergelab.errors import InputError
from mergelab.files import atomic, cache_folder
from mergelab.locations import PACKAGE

LIBRARIES = ("numba", "numpy", "regex")  # those that make what is cached here


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _read_if_whole(path: Path) -> bytes | None:
    try:
        checksum, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if checksum == _checksum(content) else None


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _stamp(path: str | Path) -> tuple[str, int, int]:
    """No program can change a file and leave its change time as it was."""
    status = os.stat(path)  # noqa: PTH116
    return str(path), status.st_size, status.st_ctime_ns


def _files_under(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.name != "__pycache__":
            yield from _files_under(entry.path) if entry.is_dir() else [entry.path]


@cache
def _installation() -> str:
    """A digest that changes whenever Python, a file of the package or one of LIBRARIES does."""
    libraries = [str(spec.origin) for name in LIBRARIES if (spec := find_spec(name))]
    return _digest((sys.version, sorted(map(_stamp, [*_files_under(str(PACKAGE)), *libraries]))))


def fingerprint_of(source: Path, definition: str) -> str:
    """Following all that a definition reaches would take a tenth of a small job. So it is noted by installation."""
    note = cache_folder() / "fingerprints" / _digest((_installation(), _stamp(source), definition))
    if noted := _read_if_whole(note):
        return noted.decode()
    from mergelab.fingerprint import code_fingerprint

    fingerprint = code_fingerprint(source, definition)
    with suppress(OSError, InputError):
        _write(note, fingerprint.encode())
    return fingerprint


def _write(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(_checksum(content) + b"\n" + content)


def cached_bytes(source: Path, definition: str, variant: str, make: Callable[[], bytes]) -> bytes:
    """What `make` returns, which depends only on `variant` and on what one definition in the file `source` reaches.

    Of several processes that need it, one makes it and the others wait.
    """
    key = _digest((fingerprint_of(source, definition.partition(".")[0]), definition, variant))
    path = cache_folder() / "kernels" / f"{source.stem}-{key}"
    if content := _read_if_whole(path):
        return content
    from filelock import FileLock

    try:
        with FileLock(f"{path}.lock"):
            if content := _read_if_whole(path):
                return content
            content = make()
            _write(path, content)
            return content
    except OSError as error:
        raise InputError(
            f"compiled code cannot be saved in {cache_folder()}: {error.strerror or error}. Set the environment "
            "variable MERGELAB_CACHE to a folder that you can write to."
        ) from None


def cached_array(source: Path, name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
    """What `make`, a function in the file `source`, returns."""

    def saved() -> bytes:
        file = io.BytesIO()
        np.save(file, make())
        return file.getvalue()

    return np.load(io.BytesIO(cached_bytes(source, make.__qualname__, name, saved)))
