"""Turning a source's files into documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from mergelab.corpus.demonstration import gflanguages_passages, kolibri_messages
from mergelab.corpus.options import Reading
from mergelab.corpus.patterns import Match, language_code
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


def _line_topics(source: Reading) -> Iterator[str]:
    path = Path(str(source.topics_file))
    if source.topics_column:
        return (cells[0] or "" for _, cells in read_table(path, [Column(source.topics_column)], format_of(path)))
    return read_lines(path)


def _parallel_pieces(path: Path, source: Reading) -> Iterator[Piece]:
    lines = split_lines(read_blocks(path), path)
    for number, (line, topic) in enumerate(zip_longest(lines, _line_topics(source)), 1):
        has_text, has_topic = bool(line and line.strip()), bool(topic and topic.strip())
        if (line is None and has_topic) or (topic is None and has_text):
            line_count, topic_count = (sum(1 for _ in items) for items in (read_lines(path), _line_topics(source)))
            raise InputError(
                f"{path} has {line_count} lines but {source.topics_file} has {topic_count} topics. "
                "Parallel files need one line for each topic line."
            )
        if has_text and not has_topic:
            raise InputError(f"{source.topics_file} gives no topic for line {number} of {path}. Fill it in.")
        if has_topic:
            yield Piece(None, topic.strip(), line)


def _table_pieces(path: Path, kind: str, source: Reading, match: Match) -> Iterator[Piece]:
    columns = [Column(source.text_column or "text"), Column(source.lang_column or "lang", bool(source.lang_column))]
    columns += [Column(name) for name in source.topic_columns] or [Column("topic", False)]
    reads_lang = source.lang_column or not (source.lang or match.lang)
    reads_topic = source.topic_columns or not (source.topic or match.topic)
    for number, (text, lang, *topic) in read_table(path, columns, kind, source.quoted):
        try:
            encoded = unix_line_ends((text or "").encode())
            name = " ".join(part.strip() for part in topic if part).encode().decode()
        except UnicodeEncodeError:
            raise InputError(f"{path}, row {number}: half of a surrogate pair is not text. Remove it.") from None
        if reads_lang and lang is not None and not lang.strip() and encoded.strip():
            raise InputError(f"{path}, row {number}: the language is blank. Fill it in, or set 'lang' on the source.")
        yield Piece(language_code(lang) if lang and reads_lang else None, name if reads_topic else None, encoded)


def _document_pieces(path: Path) -> Iterator[Piece]:
    """One document, whose first piece is blank only if all of it is."""
    blocks, first = read_blocks(path), []
    for block in blocks:
        first.append(block)
        if not block.isspace():
            break
    yield Piece(None, None, b"".join(first))
    yield from (Piece(None, None, block, True) for block in blocks)


def _file_pieces(source: Reading, matches: Sequence[Match]) -> Iterator[Piece]:
    path = Path(matches[0].path)
    kind = source.format or format_of(path)
    if kind == "kolibri":
        messages = kolibri_messages([Path(match.path) for match in matches])
        return (Piece(None, topic, text.encode()) for topic, text in messages)
    if kind == "gflanguages":
        return iter([Piece(None, None, gflanguages_passages(path).encode())])
    if source.topics_file:
        return _parallel_pieces(path, source)
    if kind != "text":
        return _table_pieces(path, kind, source, matches[0])
    if source.documents == "lines":
        return (Piece(None, None, line) for line in split_lines(read_blocks(path), path))
    return _document_pieces(path)


def read_source(source: Reading, matches: Sequence[Match], tally: Counter[str], prefix: str = "") -> Iterator[Piece]:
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


def read_files(paths: Sequence[Path], source: Reading) -> Iterator[Piece]:
    """The pieces of files named one by one, as on a command line."""
    return read_source(source, [Match(str(path), path.name, None, None) for path in paths], Counter())
