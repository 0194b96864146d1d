"""Outputs that appear whole or not at all."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]
# Each is called with a finished scratch file and the path that it is about to take. The pipeline's ledger adds one.
BEFORE_REPLACING: list[Callable[[Path, Path], None]] = []


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a scratch path to write to, which replaces `path` only if the block ends without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.urandom(6).hex()}-{path.name}")
    try:
        yield partial
        for watcher in BEFORE_REPLACING:
            watcher(partial, path)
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
