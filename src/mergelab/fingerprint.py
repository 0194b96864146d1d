"""Fingerprints of code, by which cached results and compiled kernels notice that it has changed."""

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parent
# The libraries whose version can change a result.
LIBRARIES = (
    "jax", "morfessor", "numba", "numpy", "optax", "pyarrow", "regex", "sentencepiece", "tiktoken",
    "tokenizers", "unicodedata2",
)  # fmt: skip
IMPORT = re.compile(r"^[ \t]*(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)

library_version = cache(version)


@cache
def _read(source: Path) -> tuple[str, list[Path]]:
    """A digest of one file and its libraries' versions, and the package's modules that it imports."""
    text = source.read_text(encoding="utf-8")
    modules = set()
    for parent, names, plain in IMPORT.findall(text):
        modules.add(parent or plain)
        modules.update(f"{parent}.{name}" for name in re.findall(r"\w+", names))
    roots = {module.partition(".")[0] for module in modules}
    versions = [library_version(library) for library in LIBRARIES if library in roots]
    ours = (PACKAGE.joinpath(*module.split(".")[1:]) for module in modules if module.startswith("mergelab."))
    imported = [file for stem in ours if (file := stem.with_suffix(".py")).is_file()]
    return hashlib.sha256(repr((text, versions)).encode()).hexdigest(), imported


@cache
def code_fingerprint(source: Path) -> str:
    """A digest of `source` and of everything in the package that it imports, directly or not, early or late."""
    digests: dict[Path, str] = {}
    pending = [source]
    while pending:
        if (file := pending.pop()) not in digests:
            digests[file], imported = _read(file)
            pending += imported
    return hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()[:16]
