"""A folder holds one tokenizer. Saving replaces or removes an earlier one's files, but only if mergelab wrote them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mergelab.files import Contents, PathLike, check_replaceable, read_json, replacing, write_bytes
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
    "chat_template.jinja",
    "additional_chat_templates/*.jinja",
)
# How mergelab 0.1, which kept no record, began tokenizer.json. No library writes these keys in this order.
UNRECORDED_OPENING = (
    b'{"version": "1.0", "truncation": null, "padding": null, "post_processor": null, "added_tokens": ['
)


def _unrecorded_files(folder: Path) -> set[str]:
    """What mergelab 0.1 wrote: its tokenizer.json, and the files that still say the same."""
    names = set()
    with suppress(OSError, ValueError, KeyError, TypeError):
        contents = (folder / "tokenizer.json").read_bytes()
        if not contents.startswith(UNRECORDED_OPENING):
            return set()
        model = json.loads(contents)["model"]
        names.add("tokenizer.json")
        merges = ["#version: 0.2", *map(" ".join, model["merges"]), ""]
        if (folder / "merges.txt").read_text(encoding="utf-8").split("\n") == merges:
            names.add("merges.txt")
        if read_json(folder / "vocab.json") == model["vocab"]:
            names.add("vocab.json")
    return names


TOKENIZER = Contents("a tokenizer", TOKENIZER_FILES, RECORD, _unrecorded_files)


def check_folder(folder: PathLike) -> None:
    """Refuse a folder that no tokenizer could be saved in. Call this before long work."""
    check_replaceable(folder, TOKENIZER)


def write_folder(folder: PathLike, files: Mapping[str, bytes]) -> None:
    """Make `files`, by their paths in the folder, its only tokenizer."""
    with replacing(folder, TOKENIZER) as scratch:
        for name, contents in files.items():
            write_bytes(scratch / name, contents)
