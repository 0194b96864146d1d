"""A source's files as tables of documents, each with its language and topic."""

from collections.abc import Iterator, Mapping
from itertools import chain, groupby, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from mergelab.corpus.archives import files_within
from mergelab.corpus.blocks import block_of
from mergelab.corpus.cleaning import has_text
from mergelab.corpus.columns import Column, Rows
from mergelab.corpus.demonstration import gflanguages_passages, kolibri_messages
from mergelab.corpus.documents import Skipped, file_rows, is_one_document, kept_rows, no_text, whole_file
from mergelab.corpus.formats import format_in
from mergelab.corpus.labelling import Documents, Labeller, Row, as_tables
from mergelab.corpus.opening import OpenFile, open_file
from mergelab.corpus.options import DEMONSTRATION_FORMATS, Reading
from mergelab.corpus.patterns import Match
from mergelab.corpus.tables import read_table
from mergelab.corpus.text import read_lines
from mergelab.errors import InputError
from mergelab.languages import UNKNOWN_LANGUAGE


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
    batches = file_rows(file, kind, reading, [*lang, *topic])
    for rows in _with_topics(batches, file, reading) if reading.topics_file else batches:
        (text, *labels), kept = kept_rows(rows, reading, skipped)
        if lang and not (has_language := has_text(labels[0])).all():
            place = rows.place(int(np.flatnonzero(kept)[has_language.argmin()]))
            raise InputError(f"{place}: the language is blank. Fill it in, or give one with {reading.option('lang')}.")
        if kept.any():
            yield Documents(text, labels[0] if lang else None, labels[len(lang) :])


def _demonstration(files: list[Match], reading: Reading, skipped: Skipped) -> Iterator[Documents]:
    paths = [Path(file.path) for file in files]
    pairs = list(kolibri_messages(paths)) if reading.format == "kolibri" else [("", gflanguages_passages(paths[0]))]
    columns = [block_of([pair[position].encode() for pair in pairs]) for position in (1, 0)]
    (text, topic), kept = kept_rows(Rows(columns, lambda _: files[0].path), reading, skipped)
    if not kept.any():
        raise InputError(f"{files[0].name} holds no text. Fill it or leave it out.")
    yield Documents(text, None, [topic])


def _labelled(files: Mapping[Match, str], reading: Reading, skipped: Skipped, prefix: str) -> Iterator[Row | pa.Table]:
    labeller = Labeller(reading, prefix)
    if reading.format in DEMONSTRATION_FORMATS:
        for _, group in groupby(files, lambda match: match.lang if reading.format == "kolibri" else match):
            own = list(group)
            yield from labeller.labelled(_demonstration(own, reading, skipped), own[0], files[own[0]])
        return
    for match, unknown_language in files.items():
        has_documents = False
        with open_file(match.path, match.place) as opened:
            for member, file in files_within(opened):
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
