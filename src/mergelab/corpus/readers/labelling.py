"""A source's files as the tables that a shard stores: documents, each with its language and topic."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mergelab.corpus.arrays import string_scalar, strings_of, to_arrow, to_numpy, to_strings
from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock, block_of
from mergelab.corpus.options import DEMONSTRATION_FORMATS, Reading, Skipped
from mergelab.corpus.readers.columns import Column, Rows
from mergelab.corpus.readers.demonstration import gflanguages_samples, kolibri_messages
from mergelab.corpus.readers.documents import (
    file_rows,
    is_one_document,
    kept_rows,
    no_text,
    read_table,
    text_files,
    whole_file,
)
from mergelab.corpus.readers.finding import Match, printable
from mergelab.corpus.readers.formats import format_in
from mergelab.corpus.readers.opening import OpenFile, open_file
from mergelab.corpus.readers.text import read_lines
from mergelab.corpus.scanning import has_text
from mergelab.errors import InputError
from mergelab.languages import UNKNOWN_LANGUAGE, language_code

SCHEMA = pa.schema(
    {"lang": pa.large_string(), "topic": pa.large_string(), "text": pa.large_string(), "continues": pa.bool_()}
)


class Documents(NamedTuple):
    """A block, with the language and the columns of the topic of each document where the file gives them."""

    text: TextBlock
    lang: TextBlock | None = None
    topic: Sequence[TextBlock] = ()


class Row(NamedTuple):
    """A file that is one document, or a block of it. A table for each would take longer than reading a small file."""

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


def _topics(columns: Sequence[TextBlock], file_topic: str, file_name: str, numbers: np.ndarray) -> pa.Array:
    if file_topic:
        defaults = pa.repeat(string_scalar(file_topic), len(numbers))
    else:
        written = to_arrow(numbers).cast(pa.large_string())
        defaults = pc.binary_join_element_wise(string_scalar(file_name), written, string_scalar(":"))
    if not any(len(cells.data) for cells in columns):
        return defaults
    trimmed = (pc.utf8_trim_whitespace(to_strings(cells)) for cells in columns)
    given = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*trimmed, string_scalar(" ")))
    return pc.if_else(to_arrow(to_numpy(pc.binary_length(given)) > 0), given, defaults)


def _topic_lines(reading: Reading) -> Iterator[str]:
    path = str(reading.topics_file)
    if reading.topics_column:
        column = Column(reading.topics_column, None, reading.option("topics_column"))
        return (topic for _, (topic,) in read_table(path, [column]))
    return read_lines(path)


def _with_topics(batches: Iterator[Rows], file: OpenFile, reading: Reading) -> Iterator[Rows]:
    """Add a last column from the file of topics, which has a line for each row."""

    def unequal(lines: int) -> InputError:
        return InputError(
            f"{file.place} has {lines} lines but {reading.topics_file} has {sum(1 for _ in _topic_lines(reading))} "
            "topics. Parallel files need one line for each topic line."
        )

    topics, count = _topic_lines(reading), 0
    for rows in batches:
        filled = has_text(rows.columns[0])
        count += len(filled)
        names = [topic.encode() for topic in islice(topics, len(filled))]
        if filled[len(names) :].any():
            raise unequal(count + sum(len(rest.columns[0].offsets) - 1 for rest in batches))
        column = block_of(names + [b""] * (len(filled) - len(names)))
        if (lacking := filled & ~has_text(column)).any():
            place = rows.place(int(lacking.argmax()))
            raise InputError(f"{reading.topics_file} gives no topic for {place}. Fill it in.")
        yield rows._replace(columns=[*rows.columns, column])
    if any(topic.strip() for topic in topics):
        raise unequal(count)


def _label_columns(match: Match, reading: Reading) -> tuple[list[Column], list[Column]]:
    """A table's columns of language and of topic. Those called `lang` and `topic` count if nothing else says."""
    lang, topic = [], []
    if reading.lang_column or not (reading.lang or match.lang):
        default = None if reading.lang_column else UNKNOWN_LANGUAGE
        lang = [Column(reading.lang_column or "lang", default, reading.option("lang_column"))]
    if reading.topic_columns and not reading.topics_file:
        topic = [Column(name, None, reading.option("topic_columns")) for name in reading.topic_columns]
    elif not (reading.topics_file or reading.topic or match.topic):
        topic = [Column("topic", "", reading.option("topic_columns"))]
    return lang, topic


def _documents(file: OpenFile, match: Match, reading: Reading, skipped: Skipped) -> Iterator[Documents]:
    kind = format_in(file, reading)
    if is_one_document(kind, reading) or not file.head:
        yield from map(Documents, whole_file(file, reading, skipped))
        return
    lang, topic = ([], []) if kind == "text" else _label_columns(match, reading)
    batches = file_rows(file, kind, reading, skipped, [*lang, *topic])
    for rows in _with_topics(batches, file, reading) if reading.topics_file else batches:
        (text, *labels), kept = kept_rows(rows, reading, skipped)
        if lang and not (has_language := has_text(labels[0])).all():
            place = rows.place(int(np.flatnonzero(kept)[has_language.argmin()]))
            raise InputError(f"{place}: the language is blank. Fill it in, or give one with {reading.option('lang')}.")
        if kept.any():
            yield Documents(text, labels[0] if lang else None, labels[len(lang) :])


def _demonstration(
    file: Match, pairs: list[tuple[str, str]], reading: Reading, skipped: Skipped
) -> Iterator[Documents]:
    """`pairs` has each document's topic and text."""
    columns = [block_of([pair[position].encode() for pair in pairs]) for position in (1, 0)]
    (text, topic), kept = kept_rows(Rows(columns, lambda _: file.path), reading, skipped)
    if not kept.any():
        raise InputError(f"{file.name} holds no text. Fill it or leave it out.")
    yield Documents(text, None, [topic])


def _labelled(files: Mapping[Match, str], reading: Reading, skipped: Skipped, prefix: str) -> Iterator[Row | pa.Table]:
    labeller = Labeller(reading, prefix)
    if reading.format in DEMONSTRATION_FORMATS:
        if reading.format == "kolibri":
            groups = [list(group) for _, group in groupby(files, lambda match: match.lang)]
            texts = kolibri_messages([[Path(match.path) for match in group] for group in groups])
        else:
            groups = [[match] for match in files]
            texts = [[("", gflanguages_samples(Path(match.path)))] for match in files]
        for (first_file, *_), pairs in zip(groups, texts, strict=True):
            yield from labeller.labelled(
                _demonstration(first_file, pairs, reading, skipped), first_file, files[first_file]
            )
        return
    for match, unknown_language in files.items():
        has_documents = False
        with open_file(match.path, match.place) as opened:
            for member, file in text_files(opened, reading, skipped, match.is_named):
                documents = _documents(file, match, reading, skipped)
                if first := list(islice(documents, 1)):
                    has_documents = True
                    named = match._replace(name=match.name + member)
                    yield from labeller.labelled(chain(first, documents), named, unknown_language)
        if match.is_named and not has_documents:
            raise no_text(opened, reading)


def read_source(files: Mapping[Match, str], reading: Reading, skipped: Skipped, prefix: str = "") -> Iterator[pa.Table]:
    """`files` gives for each the language of those of its documents that nothing else gives one."""
    return as_tables(_labelled(files, reading, skipped, prefix))
