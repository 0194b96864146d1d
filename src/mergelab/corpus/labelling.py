"""Giving each document its language and topic, in the tables that a shard stores."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mergelab.corpus.arrays import string_scalar, strings_of, to_arrow, to_numpy, to_strings
from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock, block_of
from mergelab.corpus.options import Reading
from mergelab.corpus.patterns import Match, printable
from mergelab.languages import UNKNOWN_LANGUAGE, language_code

SCHEMA = pa.schema(
    {"lang": pa.large_string(), "topic": pa.large_string(), "text": pa.large_string(), "continues": pa.bool_()}
)


class Documents(NamedTuple):
    """A block, with the language and the parts of the topic of each document where the file gives them."""

    text: TextBlock
    lang: TextBlock | None = None
    topic: Sequence[TextBlock] = ()


class Row(NamedTuple):
    """A file that is one document, or a piece of it. A table for each would take longer than reading a small file."""

    lang: str
    topic: str
    text: bytes
    continues: bool


def _table_of(rows: list[Row]) -> pa.Table:
    langs, topics, texts, continues = zip(*rows, strict=True)
    columns = [strings_of(langs), strings_of(topics), to_strings(block_of(list(texts))), to_arrow(np.array(continues))]
    return pa.table(columns, schema=SCHEMA)


def as_tables(items: Iterable[Row | pa.Table]) -> Iterator[pa.Table]:
    for are_rows, run in groupby(items, lambda item: isinstance(item, Row)):
        if not are_rows:
            yield from run
            continue
        rows, size = [], 0
        for row in run:
            rows.append(row)
            if (size := size + len(row.text)) >= BLOCK_BYTES:
                yield _table_of(rows)
                rows, size = [], 0
        if rows:
            yield _table_of(rows)


class Labeller:
    """Labels one source. A document without a topic gets its own: `prefix`, its file's name and its number there."""

    def __init__(self, reading: Reading, prefix: str) -> None:
        self.reading, self.prefix = reading, prefix
        self.kept_languages = {code.lower(): name for code, name in reading.languages.items()}

    def labelled(self, batches: Iterable[Documents], match: Match, unknown_language: str) -> Iterator[Row | pa.Table]:
        """One file's documents, less those in languages that the source does not keep."""
        file_lang = self.reading.lang or match.lang or unknown_language
        file_topic = printable(self.reading.topic or match.topic or "")
        name = printable(self.prefix + match.name)
        count = 0
        for text, lang, topic in batches:
            first_number = count + (not text.continues)
            count = first_number + len(text.offsets) - 2
            if count == first_number and lang is None and not topic:
                if kept := self._renamed(file_lang, file_lang):
                    yield Row(kept, file_topic or f"{name}:{count}", text.data.tobytes(), text.continues)
                continue
            numbers = np.arange(first_number, count + 1)
            langs = self._languages(lang, len(numbers), file_lang)
            topics = _topics(topic, file_topic, name, numbers)
            table = pa.table([langs, topics, to_strings(text), to_arrow(np.zeros(len(numbers), bool))], schema=SCHEMA)
            yield table.filter(pc.not_equal(langs, string_scalar(""))) if self.kept_languages else table

    def _renamed(self, code: str, default: str) -> str:
        """Empty for a language that the source does not keep."""
        code = language_code(default if code == UNKNOWN_LANGUAGE else code)
        return self.kept_languages.get(code.lower(), "") if self.kept_languages else code

    def _languages(self, cells: TextBlock | None, count: int, default: str) -> pa.Array:
        if cells is None:
            return pa.repeat(string_scalar(self._renamed(default, default)), count)
        codes = to_strings(cells).dictionary_encode()
        return strings_of(self._renamed(code, default) for code in codes.dictionary.to_pylist()).take(codes.indices)


def _topics(parts: Sequence[TextBlock], file_topic: str, file_name: str, numbers: np.ndarray) -> pa.Array:
    if file_topic:
        defaults = pa.repeat(string_scalar(file_topic), len(numbers))
    else:
        written = to_arrow(numbers).cast(pa.large_string())
        defaults = pc.binary_join_element_wise(string_scalar(file_name), written, string_scalar(":"))
    if not any(len(part.data) for part in parts):
        return defaults
    trimmed = (pc.utf8_trim_whitespace(to_strings(part)) for part in parts)
    given = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*trimmed, string_scalar(" ")))
    return pc.if_else(to_arrow(to_numpy(pc.binary_length(given)) > 0), given, defaults)
