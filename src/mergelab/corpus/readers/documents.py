"""One open file, in any format, as documents: valid UTF-8, and none of them blank.

A file's own line ends are read as `\\n`. A cell of JSON, parquet or Arrow is its exact text.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from tempfile import SpooledTemporaryFile

import numpy as np

from mergelab.corpus.blocks import BLOCK_BYTES, TextBlock
from mergelab.corpus.options import Reading, Skipped
from mergelab.corpus.readers.chats import CHAT_COLUMNS
from mergelab.corpus.readers.columns import Column, Rows
from mergelab.corpus.readers.formats import check_is_text, format_in, stands_for_data, why_not_text
from mergelab.corpus.readers.opening import OpenFile, files_within, open_file
from mergelab.corpus.readers.text import CHARACTER_END, LINE_END, chunks
from mergelab.corpus.scanning import (
    HAS_RETURN,
    INVALID,
    first_invalid_byte,
    has_text,
    is_utf8,
    one_document,
    only,
    split_lines,
    survey,
    with_unix_line_ends,
)
from mergelab.errors import InputError
from mergelab.files import PathLike


def table_rows(
    file: OpenFile,
    kind: str,
    columns: Sequence[Column],
    reading: Reading,
    skipped: Skipped,
    row_groups: range | None = None,
) -> Iterator[Rows]:
    """Each format's library is imported only for a file that needs it."""
    if kind == "parquet":
        from mergelab.corpus.readers.arrow_tables import parquet_rows

        return parquet_rows(file, columns, skipped, row_groups)
    if kind == "arrow":
        from mergelab.corpus.readers.arrow_tables import arrow_rows

        return arrow_rows(file, columns, skipped)
    if kind in ("json", "jsonl"):
        from mergelab.corpus.readers.json_tables import json_rows, jsonl_rows

        return (json_rows if kind == "json" else jsonl_rows)(file, columns, reading, skipped)
    from mergelab.corpus.readers.delimited import delimited_rows

    return delimited_rows(file, columns, kind, reading, skipped)


def _cells(file: OpenFile, kind: str, columns: Sequence[Column], reading: Reading) -> Iterator[tuple[str, ...]]:
    for rows in table_rows(file, kind, columns, reading, Skipped()):
        for block in rows.columns:
            if not (valid := is_utf8(block)).all():
                raise InputError(f"{rows.place(int(valid.argmin()))}: this is not UTF-8. Save the file as UTF-8.")
        yield from zip(*(map(bytes.decode, block.texts()) for block in rows.columns), strict=True)


def read_table(path: PathLike, columns: Sequence[Column], kind: str = "text") -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's number and its cells in just `columns`. With the kind `text`, the file tells its own format."""
    reading = Reading(None if kind == "text" else kind, text_column=columns[0].name, interface="config")
    with open_file(path) as file:
        check_is_text(file)
        yield from enumerate(_cells(file, format_in(file, reading), columns, reading), 1)


def text_files(
    opened: OpenFile, reading: Reading, skipped: Skipped, must_be_text: bool
) -> Iterator[tuple[str, OpenFile]]:
    """The file, or each member of an archive with its path there. What is not text is refused or skipped."""
    for member, file in files_within(opened, skipped):
        if not (cause := why_not_text(file)):
            yield member, file
        elif (must_be_text and not member) or stands_for_data(file):
            raise InputError(f"{cause}.")
        elif reading.skip_invalid:
            skipped.invalid += 1
        else:
            raise InputError(f"{cause}, or skip and count such files with {reading.option('skip_invalid', True)}.")


def is_one_document(kind: str, reading: Reading) -> bool:
    return kind == "text" and reading.documents == "file" and not reading.topics_file


def _not_utf8(place: str, reading: Reading, whole_file: bool = False) -> InputError:
    skip = reading.option("skip_invalid", True)
    if whole_file:
        remedy = f"or skip such files with {skip}, or just such lines with {reading.option('documents', 'lines')} too"
    else:
        remedy = f"or skip and count such documents with {skip}"
    return InputError(f"{place}: this is not UTF-8. Save the file as UTF-8, {remedy}.")


def _document_blocks(file: OpenFile, reading: Reading) -> Iterator[TextBlock]:
    line = 1
    for number, chunk in enumerate(chunks(file, CHARACTER_END)):
        block = one_document(chunk, bool(number or file.start))
        faults, newlines = survey(block.data, block.offsets)
        if faults & INVALID:
            line += chunk.count(b"\n", 0, first_invalid_byte(chunk))
            raise _not_utf8(file.at_line(line), reading, whole_file=True)
        line += newlines
        yield with_unix_line_ends(block) if faults & HAS_RETURN else block


def _document_blocks_if_valid(file: OpenFile, reading: Reading, skipped: Skipped) -> Iterator[TextBlock]:
    """None of a document may be passed on before all of it is checked, so it waits in a scratch file."""
    with SpooledTemporaryFile(16 * BLOCK_BYTES) as copy:
        for chunk in chunks(file, CHARACTER_END):
            if not is_utf8(one_document(chunk))[0]:
                skipped.invalid += 1
                return
            copy.write(chunk)
        copy.seek(0)
        yield from _document_blocks(file._replace(stream=copy), reading)


def whole_file(file: OpenFile, reading: Reading, skipped: Skipped) -> Iterator[TextBlock]:
    """The blocks of a file that is one document."""
    blocks = (
        _document_blocks_if_valid(file, reading, skipped) if reading.skip_invalid else _document_blocks(file, reading)
    )
    first = list(islice(blocks, 2 if file.end is None else 0))
    is_blank = len(first) == 1 and not has_text(first[0])[0]
    if is_blank or not file.head:
        skipped.empty += 1
    else:
        yield from chain(first, blocks)


def _line_rows(file: OpenFile) -> Iterator[Rows]:
    def place(first_line: int, index: int) -> str:
        return file.at_line(first_line + index)

    line = 1
    for chunk in chunks(file, LINE_END):
        text = one_document(chunk)
        lines = split_lines((with_unix_line_ends(text) if b"\r" in chunk else text).data)
        yield Rows([lines], partial(place, line))
        line += len(lines.offsets) - 1


def file_rows(
    file: OpenFile,
    kind: str,
    reading: Reading,
    skipped: Skipped,
    labels: Sequence[Column] = (),
    row_groups: range | None = None,
) -> Iterator[Rows]:
    """Each line of a text file, or the text and then the `labels` of each row of a table."""
    if kind == "text":
        return _line_rows(file)
    other_names = CHAT_COLUMNS if reading.text_column in (None, "text") else ()
    text = Column(
        reading.text_column or "text",
        None,
        reading.option("text_column"),
        other_names,
        reading.option("format", "text"),
    )
    return table_rows(file, kind, [text, *labels], reading, skipped, row_groups)


def kept_rows(rows: Rows, reading: Reading, skipped: Skipped) -> tuple[list[TextBlock], np.ndarray]:
    """The columns of the rows that are documents, and for each row whether it is one."""
    faults = [survey(block.data, block.offsets)[0] & ~HAS_RETURN for block in rows.columns]
    valid = np.ones(len(rows.columns[0].offsets) - 1, bool)
    if not any(faults):
        return rows.columns, valid
    filled = has_text(rows.columns[0])
    for block, own in zip(rows.columns, faults, strict=True):
        if own & INVALID:
            valid &= is_utf8(block)
    if (invalid := filled & ~valid).any() and not reading.skip_invalid:
        raise _not_utf8(rows.place(int(invalid.argmax())), reading)
    skipped.invalid += int(invalid.sum())
    skipped.empty += int((~filled).sum())
    return [only(block, filled & valid) for block in rows.columns], filled & valid


def file_blocks(
    file: OpenFile, kind: str, reading: Reading, skipped: Skipped, row_groups: range | None = None
) -> Iterator[TextBlock]:
    """A file's text alone. No other column of a table is looked at."""
    if is_one_document(kind, reading) or not file.head:
        yield from whole_file(file, reading, skipped)
        return
    for rows in file_rows(file, kind, reading, skipped, row_groups=row_groups):
        (text,), _ = kept_rows(rows, reading, skipped)
        if len(text.data):
            yield text


def no_text(file: OpenFile, reading: Reading) -> InputError:
    if not file.head:
        return InputError(f"{file.place} is empty. Fill it or leave it out.")
    if reading.skip_invalid:
        return InputError(
            f"{file.place} holds no document that is valid UTF-8. Run without "
            f"{reading.option('skip_invalid', True)} to see why, or leave it out."
        )
    return InputError(f"{file.place} holds no text. Fill it or leave it out.")
