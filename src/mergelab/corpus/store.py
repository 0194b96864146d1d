"""Reading a prepared corpus, a row group at a time.

Its columns are `lang`, `topic`, `text` and `continues`. A long document takes several rows, cut between pre-tokens;
all but the first are marked `continues`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.corpus.blocks import TextBlock, TextStream, block_of
from mergelab.corpus.text import joinable, lines_by_block
from mergelab.files import PathLike

PARTS = ("train", "validation", "test")


class Document(NamedTuple):
    lang: str
    topic: str
    text: str


class Line(NamedTuple):
    lang: str
    raw: bytes

    @property
    def text(self) -> str:
        return self.raw.decode()


class LineBatch(NamedTuple):
    lang: str
    lines: list[bytes]


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    types = {"lang": pa.string(), "text": pa.large_binary()}
    columns = (table[name].cast(types[name]) if name in types else table[name] for name in table.column_names)
    return zip(*(column.to_pylist() for column in columns), strict=True)


@dataclass(frozen=True)
class Corpus:
    """A corpus, or the rows of it that are in one `part` of a `split` and in some `languages`."""

    path: PathLike
    split: PathLike | None = None
    part: str | None = None
    languages: Sequence[str] | None = None

    def select(self, part: str | None = None, languages: Sequence[str] | None = None) -> Self:
        return replace(self, part=part or self.part, languages=languages or self.languages)

    def tables(self, columns: Sequence[str] = ("text",), shard: int = 0, shards: int = 1) -> Iterator[pa.Table]:
        """The selected rows in corpus order. With a split, `rank` is a column too. Shards share out the row groups."""
        split = None
        if self.split:
            with pq.ParquetFile(self.split) as file:
                split = file.read(use_threads=False)
        stored = [name for name in columns if name != "rank"]
        with pq.ParquetFile(self.path, read_dictionary=["lang"]) as file:
            end = 0
            for group in range(file.num_row_groups):
                rows = file.metadata.row_group(group).num_rows
                start, end = end, end + rows
                if group % shards != shard:
                    continue
                keep = np.ones(rows, bool)
                if split is not None and self.part:
                    keep &= split["part"][start:end].to_numpy() == PARTS.index(self.part)
                if self.languages is not None:
                    langs = file.read_row_group(group, ["lang"], use_threads=False)["lang"].combine_chunks()
                    keep &= np.isin(langs.dictionary.to_pylist(), self.languages)[langs.indices.to_numpy()]
                if keep.any():
                    table = file.read_row_group(group, stored, use_threads=False)
                    if split is not None and "rank" in columns:
                        table = table.append_column("rank", split["rank"][start:end])
                    yield (table if keep.all() else table.filter(keep)).select(columns)

    def rows(self, *labels: str) -> Iterator[tuple[Any, ...]]:
        """Each row's `labels`, and then its text as bytes."""
        for table in self.tables([*labels, "text"]):
            yield from _rows(table)

    def streams(self) -> list[TextStream]:
        """The selected text in corpus order."""

        def blocks() -> Iterator[TextBlock]:
            return (block_of([text], continues) for continues, text in self.rows("continues"))

        return [blocks]

    def pieces(self, shard: int = 0, shards: int = 1) -> Iterator[bytes]:
        """Each row's text, for work that does not care where documents end as long as no pre-token is cut."""
        for table in self.tables(["text"], shard, shards):
            yield from table["text"].cast(pa.large_binary()).to_pylist()

    def blocks(self) -> Iterator[bytes]:
        """Each row group's texts with newlines between, for work to which whitespace means nothing."""
        return (b"\n".join(table["text"].cast(pa.large_binary()).to_pylist()) for table in self.tables())

    def documents(self) -> Iterator[Document]:
        """Whole documents, one in memory at a time."""

        def numbered() -> Iterator[tuple[tuple[int, str, str], bytes]]:
            number = 0
            for lang, topic, continues, piece in self.rows("lang", "topic", "continues"):
                number += not continues
                yield (number, lang, topic), piece

        for (_, lang, topic), rows in groupby(numbered(), itemgetter(0)):
            yield Document(lang, topic, b"".join(piece for _, piece in rows).decode())

    def _language_blocks(self) -> Iterator[tuple[str, str, bytes]]:
        """For each run of one language in a row group: its last topic, and its text with documents on new lines."""
        for table in self.tables(["lang", "topic", "continues", "text"]):
            for lang, run in groupby(_rows(table), itemgetter(0)):
                rows = list(run)
                texts = (joinable(text, continues) for _, _, continues, text in rows)
                yield lang, rows[-1][1], b"".join(texts)

    def line_batches(self) -> Iterator[LineBatch]:
        """The lines that are not empty, without their line ends."""
        for lang, blocks in groupby(self._language_blocks(), itemgetter(0)):
            for lines in lines_by_block((topic, text) for _, topic, text in blocks):
                if filled := list(filter(None, lines)):
                    yield LineBatch(lang, filled)

    def lines(self) -> Iterator[Line]:
        return (Line(lang, line) for lang, lines in self.line_batches() for line in lines)

    def topics(self) -> list[str]:
        """The selected topics, in split order."""
        names: dict[int, str] = {}
        for table in self.tables(["rank", "topic"]):
            names.update(zip(table["rank"].to_pylist(), table["topic"].to_pylist(), strict=True))
        return [names[rank] for rank in sorted(names)]
