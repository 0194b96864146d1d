"""A folder holds one tokenizer. Saving replaces or removes an earlier one's files, but only if mergelab wrote them.

A hidden file lists the checksums of what was written, so a file that has been edited since counts as the user's.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from mergelab.errors import InputError, listing
from mergelab.files import BEFORE_REPLACING, PathLike, read_json, sha256_of, write_bytes, write_text
from mergelab.tokenizer.specs import FILE_NAMES

RECORD = ".mergelab-tokenizer"
# Every file that some library would take for a part of the folder's tokenizer.
TOKENIZER_FILES = (
    *FILE_NAMES,
    "merges.txt",
    "tokenizer.vocab",
    "tokenizer_config.json",
    "added_tokens.json",
    "special_tokens_map.json",
)
# How mergelab 0.1, which kept no record, began tokenizer.json. No library writes these keys in this order.
UNRECORDED_OPENING = (
    b'{"version": "1.0", "truncation": null, "padding": null, "post_processor": null, "added_tokens": ['
)


def _recorded(folder: Path) -> set[tuple[str, str]]:
    """The name and checksum of each file that mergelab wrote."""
    if not (folder / RECORD).is_file():
        return set()
    lines = (folder / RECORD).read_text(encoding="utf-8", errors="replace").splitlines()
    return {(name, checksum) for checksum, _, name in (line.partition("  ") for line in lines) if "/" not in name}


def _record(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    write_text(folder / RECORD, "".join(f"{checksum}  {name}\n" for name, checksum in sorted(files)))


def _unrecorded_files(folder: Path) -> set[str]:
    """What mergelab 0.1 wrote: its tokenizer.json, and the files that still say the same."""
    names = set()
    with suppress(OSError, ValueError, KeyError, TypeError):
        contents = (folder / "tokenizer.json").read_bytes()
        if (folder / RECORD).exists() or not contents.startswith(UNRECORDED_OPENING):
            return set()
        model = json.loads(contents)["model"]
        names.add("tokenizer.json")
        merges = ["#version: 0.2", *map(" ".join, model["merges"]), ""]
        if (folder / "merges.txt").read_text(encoding="utf-8").split("\n") == merges:
            names.add("merges.txt")
        if read_json(folder / "vocab.json") == model["vocab"]:
            names.add("vocab.json")
    return names


def _replaceable(folder: Path, new: Mapping[str, str]) -> dict[str, str]:
    """The checksum of each tokenizer's file that the folder holds. `new` has those of the files to be written."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to save the tokenizer in.")
    known = _recorded(folder)
    names = {*TOKENIZER_FILES, *new, *(name for name, _ in known)}
    if BEFORE_REPLACING:  # the pipeline's ledger checks each file that is replaced, and knows those of older runs too
        names -= new.keys()
    present = {name: sha256_of(folder / name) for name in sorted(names) if (folder / name).is_file()}
    unknown = [
        name for name, checksum in present.items() if (name, checksum) not in known and new.get(name) != checksum
    ]
    if foreign := unknown and sorted(set(unknown) - _unrecorded_files(folder)):
        raise InputError(
            f"{folder} holds files of a tokenizer that mergelab did not write, or that have been edited since: "
            f"{listing(foreign)}. Nothing was changed. Choose another folder, or move those files away."
        )
    return present


def _as_path(folder: PathLike) -> Path:
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"{folder!r} is no path. Name a folder to save the tokenizer in.")
    return Path(folder)


def check_folder(folder: PathLike) -> None:
    """Refuse a folder that no tokenizer could be saved in. Call this before long work."""
    _replaceable(_as_path(folder), {})


def write_folder(folder: PathLike, files: Mapping[str, bytes]) -> None:
    """Make `files`, by name, the folder's only tokenizer."""
    folder = _as_path(folder)
    new = {name: hashlib.sha256(contents).hexdigest() for name, contents in files.items()}
    old = _replaceable(folder, new)
    _record(folder, {*old.items(), *new.items()})  # so that a save that is cut short can be repeated
    for name in old.keys() - new.keys():
        (folder / name).unlink()
    for name, contents in files.items():
        write_bytes(folder / name, contents)
    _record(folder, new.items())
