"""Machine code and tables that are slow to make, kept between runs under the fingerprint of their source.

A file starts with the checksum of the rest. Loading a truncated one would crash the interpreter, so it is made again.
"""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mergelab.errors import InputError
from mergelab.files import atomic, cache_folder
from mergelab.fingerprint import code_fingerprint, digest_of


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _read_if_whole(path: Path) -> bytes | None:
    try:
        checksum, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if checksum == _checksum(content) else None


def cached_bytes(source: Path, definition: str, variant: str, make: Callable[[], bytes]) -> bytes:
    """What `make` returns, which depends only on `variant` and on what one definition in the file `source` reaches.

    Of several processes that need it, one makes it and the others wait.
    """
    key = digest_of((code_fingerprint(source, definition.partition(".")[0]), definition, variant))
    path = cache_folder() / "kernels" / f"{source.stem}-{key}"
    if content := _read_if_whole(path):
        return content
    from filelock import FileLock

    try:
        with FileLock(f"{path}.lock"):
            if content := _read_if_whole(path):
                return content
            content = make()
            with atomic(path) as partial:
                partial.write_bytes(_checksum(content) + b"\n" + content)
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
