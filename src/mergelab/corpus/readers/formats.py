"""Telling what a file holds: by the `format` option, or else by its name, or else by how it starts.

What is known not to be plain text or a table is refused by its name.
"""

import os
import re
from pathlib import PurePath

from mergelab.corpus.options import Reading
from mergelab.corpus.readers.opening import UNREAD_SUFFIX, OpenFile
from mergelab.errors import InputError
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
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
CONTROL = bytes(range(32))
RARE_CONTROL = CONTROL.translate(None, b"\t\n\r\f\x1b")
# How each starts, and the way to its text.
MARKUP = {
    "WikiExtractor's <doc> format": (re.compile(rb'\s*<doc id="'), "Run WikiExtractor with --json"),
    "a WET or WARC file": (re.compile(rb"WARC/\d\.\d+\r?\n"), "Save its records as JSON lines, as with warcio"),
    "CoNLL-U": (
        re.compile(
            rb"\s*+(#.*+\s++)*?(# ?(sent_id|global\.columns) ?=|1(-\d)?(\t[^\t\n]+){5}\t(\d+|_)(\t[^\t\n]+){3}\n)"
        ),
        "Take its sentences out with sed -n 's/^# text = //p'",
    ),
    "TMX": (
        re.compile(rb"\s*(<[?!][^>]*>\s*)*<tmx[\s>]"),
        "Save its segments as a table, or as a text file for each language",
    ),
}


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
    if (
        named == "text" and (reading.text_column or "").isdecimal() and b"\t" in file.head
    ):  # as Leipzig names its tables
        return "tsv"
    return named or ("csv" if wants_table else "text")


def _share(data: bytes, wanted: bytes) -> float:
    return 1 - len(data.translate(None, wanted)) / len(data) if data else 0


def _is_wide_or_binary(head: bytes) -> bool:
    """Without its byte order mark, UTF-16 can be valid UTF-8: in most alphabets every other byte is a control."""
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return True
    if _share(head, RARE_CONTROL) <= 0.03:  # a tenth of random bytes are
        return False
    alternates = max(_share(head[::2], CONTROL), _share(head[1::2], CONTROL)) > 0.7
    return alternates or "\ufffd" in head.decode(errors="replace")[:-1]  # the last character may be cut


def why_not_text(file: OpenFile) -> str | None:
    """Why a file holds neither text nor a table that we read, with the remedy."""
    if file.head.startswith(LFS_POINTER):
        return f"{file.place} is a Git LFS pointer, and not the file that it stands for. Fetch that with 'git lfs pull'"
    if (suffix := UNREAD_SUFFIX.search(file.place)) or file.head.startswith(b"%PDF-"):
        name = suffix[0].lower() if suffix else ".pdf"
        return f"{file.place}: {name} files are not read. Save it as text, CSV, JSON lines or parquet"
    if not file.head.startswith(tuple(BINARY_STARTS)) and _is_wide_or_binary(file.head):
        return f"{file.place}, line 1: this is UTF-16 or binary data, not UTF-8. Save the file as UTF-8"
    return None


def check_is_text(file: OpenFile) -> None:
    if cause := why_not_text(file):
        raise InputError(f"{cause}.")


def stands_for_data(file: OpenFile) -> bool:
    """Whether it is a Git LFS pointer to a file that would be read, and so is never to be skipped."""
    return file.head.startswith(LFS_POINTER) and bool(_suffix(file.place) in SUFFIXES or TRAILER.search(file.place))


def _check_is_no_markup(file: OpenFile, reading: Reading) -> None:
    for name, (start, remedy) in MARKUP.items():
        if start.match(file.head):
            raise InputError(
                f"{file.place} is {name}, which is not read. {remedy}, or read it with its markup by "
                f"{reading.option('format', 'text')}."
            )


def format_in(file: OpenFile, reading: Reading) -> str:
    """`jsonl` has a record on each line. `json` has them in an array, or spread over lines."""
    if not reading.format and _suffix(file.place) not in (".csv", ".tsv"):
        _check_is_no_markup(file, reading)
    kind = reading.format or _told_by_start(file, reading)
    if kind in ("json", "jsonl"):
        return "json" if NOT_ONE_A_LINE.match(file.head) else "jsonl"
    return kind
