"""Turning a source's files into documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from mergelab.corpus.demonstration import gflanguages_passages, kolibri_messages
from mergelab.corpus.patterns import Match, language_code
from mergelab.corpus.settings import Source, TopicsFile
from mergelab.corpus.tables import Column, format_of, read_table
from mergelab.corpus.text import read_blocks, read_lines, split_lines, unix_line_ends
from mergelab.errors import InputError

UNKNOWN_LANGUAGE = "und"


class Piece(NamedTuple):
    """A document, or a part of a long one that `continues` the piece before it and starts at a pre-token."""

    lang: str | None
    topic: str | None
    text: bytes
    continues: bool = False


def _line_topics(topics: TopicsFile) -> Iterator[str]:
    path = Path(topics.path)
    if topics.column:
        return (cells[0] or "" for _, cells in read_table(path, [Column(topics.column)], format_of(path)))
    return read_lines(path)


def _parallel_pieces(path: Path, topics: TopicsFile) -> Iterator[Piece]:
    lines = split_lines(read_blocks(path), path)
    for number, (line, topic) in enumerate(zip_longest(lines, _line_topics(topics)), 1):
        has_text, has_topic = bool(line and line.strip()), bool(topic and topic.strip())
        if (line is None and has_topic) or (topic is None and has_text):
            line_count, topic_count = (sum(1 for _ in items) for items in (read_lines(path), _line_topics(topics)))
            raise InputError(
                f"{path} has {line_count} lines but {topics.path} has {topic_count} topics. "
                "Parallel files need one line for each topic line."
            )
        if has_text and not has_topic:
            raise InputError(f"{topics.path} gives no topic for line {number} of {path}. Fill it in.")
        if has_topic:
            yield Piece(None, topic.strip(), line)


def _table_pieces(path: Path, kind: str, source: Source, match: Match) -> Iterator[Piece]:
    named = source.columns
    columns = [Column(named.text), Column(named.lang or "lang", bool(named.lang))]
    columns += [Column(name) for name in named.topic] or [Column("topic", False)]
    reads_lang = named.lang or not (source.lang or match.lang)
    reads_topic = named.topic or not (source.topic or match.topic)
    for number, (text, lang, *topic) in read_table(path, columns, kind, source.quoted):
        try:
            encoded = unix_line_ends((text or "").encode())
            name = " ".join(part.strip() for part in topic if part).encode().decode()
        except UnicodeEncodeError:
            raise InputError(f"{path}, row {number}: half of a surrogate pair is not text. Remove it.") from None
        if reads_lang and lang is not None and not lang.strip() and encoded.strip():
            raise InputError(f"{path}, row {number}: the language is blank. Fill it in, or set 'lang' on the source.")
        yield Piece(language_code(lang) if lang and reads_lang else None, name if reads_topic else None, encoded)


def _file_pieces(source: Source, matches: Sequence[Match]) -> Iterator[Piece]:
    path = Path(matches[0].path)
    kind = source.format or format_of(path)
    if kind == "kolibri":
        messages = kolibri_messages([Path(match.path) for match in matches])
        return (Piece(None, topic, text.encode()) for topic, text in messages)
    if kind == "gflanguages":
        return iter([Piece(None, None, gflanguages_passages(path).encode())])
    if source.topics:
        return _parallel_pieces(path, source.topics)
    if kind != "text":
        return _table_pieces(path, kind, source, matches[0])
    if source.documents == "lines":
        return (Piece(None, None, line) for line in split_lines(read_blocks(path), path))
    return (Piece(None, None, block, number > 0) for number, block in enumerate(read_blocks(path)))


def read_source(source: Source, matches: Sequence[Match], tally: Counter[str], prefix: str = "") -> Iterator[Piece]:
    """Every piece of a source, with its language and topic. `tally` counts the blank documents that are skipped.

    A document without a topic gets one of its own: `prefix`, its file's name and its number in that file.
    """
    for _, group in groupby(matches, lambda match: match.lang if source.format == "kolibri" else match):
        files = list(group)
        match = files[0]
        documents = 0
        for lang, topic, text, continues in _file_pieces(source, files):
            if not continues:
                if not text.strip():
                    tally["skipped_empty"] += 1
                    continue
                documents += 1
            lang = lang or source.lang or match.lang or UNKNOWN_LANGUAGE
            topic = topic or source.topic or match.topic or f"{prefix}{match.name}:{documents}"
            if not source.languages or lang in source.languages:
                yield Piece(source.languages.get(lang, lang), topic, text, continues)
        if not documents:
            raise InputError(f"{match.path} holds no text. Fill it or leave it out.")


def read_files(paths: Sequence[Path], **settings: object) -> Iterator[Piece]:
    """The pieces of files named one by one, as on a command line. `settings` are those of a source."""
    matches = [Match(str(path), path.name, None, None) for path in paths]
    return read_source(Source.model_validate({"path": "", **settings}), matches, Counter())
