"""How to read some files, whether a config, a command line or a Python call says so, and what that leaves out."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from mergelab.errors import InputError, listing, suggestion

FORMATS = ("text", "csv", "tsv", "jsonl", "json", "parquet", "arrow")
DEMONSTRATION_FORMATS = ("kolibri", "gflanguages")
DOCUMENT_KINDS = ("file", "lines")
SWITCHES = ("quoted", "skip_invalid")
KEYWORDS = ("format", "documents", "text_column", "lang_column", "topic_column", "topics", "lang", *SWITCHES)
CONFIG_KEYS = {
    "text_column": "columns.text",
    "lang_column": "columns.lang",
    "topic_columns": "columns.topic",
    "topics_file": "topics",
    "topics_column": "topics.column",
}
FLAGS = {"topic_columns": "topic-column", "topics_file": "topics", "topics_column": "topic-column"}


@dataclass(frozen=True)
class Reading:
    """A source in the config explains each field. `interface` says in whose words an error gives its remedy."""

    format: str | None = None
    documents: str = "file"
    quoted: bool | None = None
    text_column: str | None = None  # by default, "text"
    lang_column: str | None = None
    topic_columns: Sequence[str] = ()
    topics_file: str | None = None
    topics_column: str | None = None
    lang: str | None = None
    topic: str | None = None
    languages: Mapping[str, str] = field(default_factory=dict)
    skip_invalid: bool = False
    interface: Literal["config", "cli", "python"] = "python"

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any], interface: Literal["cli", "python"] = "python") -> Self:
        """From the reading options of a command, or the keyword arguments of the same names."""
        given = {key: value for key, value in keywords.items() if value is not None}
        given |= {key: str(value) for key, value in given.items() if key.endswith("_column") and type(value) is int}
        for key, value in given.items():
            if key not in KEYWORDS:
                raise InputError(f"there is no argument '{key}'. {suggestion(key, KEYWORDS)}")
            kinds, wanted = (bool, "True or False") if key in SWITCHES else (str, "a string")
            if not (isinstance(value, kinds) or (key == "topics" and isinstance(value, os.PathLike))):
                raise InputError(f"{key} is {value!r:.80}, and must be {wanted}.")
        topics, column = given.pop("topics", None), given.pop("topic_column", None)
        if topics:
            return cls(**given, topics_file=os.fspath(topics), topics_column=column, interface=interface)
        return cls(**given, topic_columns=[column] if column else [], interface=interface)

    def __post_init__(self) -> None:
        if self.documents not in DOCUMENT_KINDS:
            raise InputError(f"documents is '{self.documents}', and must be 'file' or 'lines'.")
        if self.format not in (None, *FORMATS, *(DEMONSTRATION_FORMATS if self.interface == "config" else ())):
            raise InputError(f"there is no format '{self.format}'. {suggestion(str(self.format), FORMATS)}")

    def option(self, name: str, value: str | bool | None = None) -> str:
        """How the user writes the field `name`, with `value` if there is one."""
        if self.interface == "python":
            keyword = FLAGS.get(name, name).replace("-", "_")
            return keyword if value is None else f"{keyword}={value!r}"
        if self.interface == "config":
            key = CONFIG_KEYS.get(name, name)
            return f"'{key}'" if value is None else f"'{key}: {str(value).lower()}'"
        flag = FLAGS.get(name, name.replace("_", "-"))
        if value is False:
            return f"--un{flag}"
        return f"--{flag} {value}" if isinstance(value, str) else f"--{flag}"


@dataclass
class Skipped:
    """What was left out of the files that were read."""

    empty: int = 0  # documents
    invalid: int = 0  # documents, and files that are not text
    passed_over: Counter[str] = field(default_factory=Counter)  # all else, by what it is, such as a README

    def report(self) -> None:
        """Say it through `logging`, and so by default on standard error."""
        log = logging.getLogger("mergelab")
        if self.invalid:
            log.warning(f"skipped {self.invalid:,} document(s) that are not valid UTF-8")
        if self.passed_over:
            counted = (
                what if count == 1 else f"{what} ({count:,} times)" for what, count in self.passed_over.most_common()
            )
            log.warning(f"passed over {listing(counted)}")
