"""Telling what a file holds: by the `format` option, or else by its name, or else by how it starts."""

import os
import re
from pathlib import PurePath

from mergelab.corpus.options import Reading
from mergelab.corpus.readers.opening import OpenFile
from mergelab.files import PathLike

SUFFIXES = {
    ".txt": "text",
    ".md": "text",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
}
# What may follow the suffix of the format, as in `hi.jsonl-00000-of-00002.gz`.
TRAILER = re.compile(r"(?i)(\.(gz|bz2|xz|zstd?|tar|tgz|zip)|(?<=[a-z])[-_.](part-?)?\d+(-of-\d+)?(?=$|\.[a-z2]+$))+$")
BINARY_STARTS = {b"PAR1\x15": "parquet", b"ARROW1\0\0": "arrow", b"\xff\xff\xff\xff": "arrow"}
JSON_RECORDS = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
NOT_ONE_A_LINE = re.compile(rb"\s*(\[|\{[ \t]*[\r\n])")


def _suffix(path: PathLike) -> str:
    return os.path.splitext(TRAILER.sub("", os.path.basename(path)))[1].lower()  # noqa: PTH119, PTH122 (for speed)


def stem_of(path: PathLike) -> str:
    """A file's name without the suffixes of its format and compression."""
    name = PurePath(path).name
    if _suffix(path) in SUFFIXES:
        return PurePath(TRAILER.sub("", name)).stem
    return PurePath(re.sub(r"(?i)\.(gz|bz2|xz|zstd?)$", "", name)).stem


def format_of(path: PathLike) -> str:
    """The format that a name alone tells."""
    return SUFFIXES.get(_suffix(path), "text")


def _told_by_start(file: OpenFile, reading: Reading) -> str:
    for start, kind in BINARY_STARTS.items():
        if file.head.startswith(start):
            return kind
    named = SUFFIXES.get(_suffix(file.place))
    wants_table = bool(reading.text_column or reading.lang_column or reading.topic_columns)
    if JSON_RECORDS.match(file.head) and (not named or (named == "text" and wants_table)):
        return "jsonl"
    return named or ("csv" if wants_table else "text")


def format_in(file: OpenFile, reading: Reading) -> str:
    """`jsonl` has a record on each line. `json` has them in an array, or spread over lines."""
    kind = reading.format or _told_by_start(file, reading)
    if kind in ("json", "jsonl"):
        return "json" if NOT_ONE_A_LINE.match(file.head) else "jsonl"
    return kind
