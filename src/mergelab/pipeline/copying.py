"""Bringing a public tokenizer, or one of the user's, into the results folder."""

from pathlib import Path

from mergelab.files import write_bytes
from mergelab.tokenizer.fetching import fetch_tokenizer


def copy_tokenizer(spec: str, file: Path) -> None:
    write_bytes(file, fetch_tokenizer(spec).read_bytes())
