"""Reading a prepared corpus, a row group at a time.

A corpus is a JSON file that lists its shards. A shard is a parquet file with the columns `lang`, `topic`, `text` and
`continues`. A long document takes several rows of one shard, and all but the first are marked `continues`.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.corpus.arrays import single, strings_of, to_arrow, to_block, to_numpy
from mergelab.corpus.blocks import TextBlock, TextStream
from mergelab.corpus.readers.text import lines_by_block
from mergelab.corpus.scanning import hash_each
from mergelab.files import PathLike, atomic, read_json

PARTS = ("train", "validation", "test")
SPLIT_SCHEMA = pa.schema({"part": pa.int8(), "rank": pa.int64()})
MOST_STREAMS_OF_A_SHARD = 64


def write_split(path: PathLike, note: Mapping[str, object], groups: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
    schema = SPLIT_SCHEMA.with_metadata({"split": json.dumps(note)})
    with atomic(path) as partial, pq.ParquetWriter(partial, schema, write_statistics=False) as writer:
        for parts, ranks in groups:
            writer.write_table(pa.table([to_arrow(parts), to_arrow(ranks)], schema=schema), len(parts))


class SplitFile:
    """A stored split, which gives each row of a corpus its `part`, and its topic's `rank` in the split's order.

    It is a parquet file with a row group for each row group of the corpus, and a note of where each shard's start. A
    split by hash has no rows: its note holds the settings, from which a topic's name tells its part.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = str(path)
        self.metadata = pq.read_metadata(path)
        self.note = json.loads(self.metadata.metadata[b"split"])

    def of_row_group(self, shard: Path, file: pq.ParquetFile, group: int) -> tuple[np.ndarray, np.ndarray]:
        """The part and the rank of each row in a row group of the open `shard`."""
        if "part" in file.schema.names:  # a held-out shard
            table = file.read_row_group(group, SPLIT_SCHEMA.names, use_threads=False)
        elif "first_groups" in self.note:
            with pq.ParquetFile(pa.OSFile(self.path), metadata=self.metadata, pre_buffer=False) as split:
                table = split.read_row_group(self.note["first_groups"][shard.name] + group, use_threads=False)
        else:
            return self._by_hash(file.read_row_group(group, ["topic"], use_threads=False)["topic"])
        return to_numpy(table["part"]), to_numpy(table["rank"])

    def _by_hash(self, topics: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
        ranks = (hash_each(to_block(topics), self.note["seed"]) >> 1).astype(np.int64)
        bounds = np.cumsum([self.note["train"], self.note["validation"]])
        return np.searchsorted(bounds, ranks / 2.0**63, "right").astype(np.int8), ranks


def rows_as_block(table: pa.Table) -> TextBlock:
    """The rows of each document as one."""
    text, continues = to_block(table["text"]), to_numpy(table["continues"])
    return TextBlock(text.data, np.delete(text.offsets, 1 + np.flatnonzero(continues[1:])), bool(continues[0]))


def joined_rows(table: pa.Table) -> TextBlock:
    """Each row's text, with a newline in front of it if it starts a document."""
    text, starts_document = to_block(table["text"]), ~to_numpy(table["continues"])
    data = np.insert(text.data, text.offsets[:-1][starts_document], ord("\n"))
    return TextBlock(data, text.offsets + np.concatenate([[0], np.cumsum(starts_document)]))


def run_bounds(table: pa.Table, *labels: str) -> np.ndarray:
    """The first row of each run of rows in which the `labels` are the same, and then the end of the table."""
    codes = (to_numpy(single(table[label]).dictionary_encode().indices) for label in labels)
    changes = np.logical_or.reduce([np.diff(column, prepend=-1) != 0 for column in codes])
    return np.append(np.flatnonzero(changes), len(table))


def runs_of(table: pa.Table, label: str) -> Iterator[tuple[int, int, str]]:
    """The first row, the end and the `label` of each run."""
    bounds = run_bounds(table, label)
    values = table[label].take(to_arrow(bounds[:-1])).cast(pa.large_string()).to_pylist()
    return zip(bounds[:-1].tolist(), bounds[1:].tolist(), values, strict=True)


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


@dataclass(frozen=True)
class Corpus:
    """A corpus or one shard of it, or the rows of that which are in one `part` of a `split` and in some `languages`.

    Languages match in any case, and rows come with them spelled as they are asked for.
    """

    path: PathLike
    split: PathLike | None = None
    part: str | None = None
    languages: Sequence[str] | None = None
    share: tuple[int, int] = (0, 1)  # (i, n) takes the i-th of n shares of each shard. No document is in two

    def select(self, part: str | None = None, languages: Sequence[str] | None = None) -> Self:
        return replace(self, part=part or self.part, languages=languages or self.languages)

    @cached_property
    def _listing(self) -> tuple[list[Path], list[str]]:
        if Path(self.path).suffix != ".json":
            return [Path(self.path)], []
        listing = read_json(self.path)
        return [Path(self.path).parent / shard for shard in listing["shards"]], list(listing["bytes"])

    @property
    def shard_files(self) -> list[Path]:
        return self._listing[0]

    @property
    def spellings(self) -> list[str]:
        """The languages, as the corpus spells them."""
        return self._listing[1]

    @cached_property
    def _split_file(self) -> SplitFile | None:
        return SplitFile(self.split) if self.split else None

    def _own_rows(self, file: pq.ParquetFile) -> tuple[int, int]:
        share, shares = self.share
        rows = file.metadata.num_rows
        if shares == 1 or not rows:
            return 0, rows
        starts = np.append(~to_numpy(file.read(["continues"], use_threads=False)["continues"]), True)
        first, end = (rows * number // shares for number in (share, share + 1))
        return first + int(starts[first:].argmax()), end + int(starts[end:].argmax())

    def _respelled(self, langs: pa.DictionaryArray) -> tuple[pa.Array, np.ndarray]:
        """A column of languages as the caller spells them, and for each row whether it is selected."""
        spellings = {code.lower(): code for code in (self.spellings if self.languages is None else self.languages)}
        codes = langs.dictionary.to_pylist()
        is_wanted = np.array([self.languages is None or code.lower() in spellings for code in codes])
        names = strings_of(spellings.get(code.lower(), code) for code in codes)
        return pa.DictionaryArray.from_arrays(langs.indices, names), is_wanted[to_numpy(langs.indices)]

    def _row_group(
        self, shard: Path, file: pq.ParquetFile, group: int, keep: np.ndarray, columns: Sequence[str]
    ) -> pa.Table | None:
        """The selected rows among those that `keep` marks, or None."""
        found = {}
        if self._split_file and (self.part or {"part", "rank"} & set(columns)):
            parts, ranks = self._split_file.of_row_group(shard, file, group)
            found = {"part": to_arrow(parts), "rank": to_arrow(ranks)}
            if self.part:
                keep = keep & (parts == PARTS.index(self.part))
        if self.languages is not None or "lang" in columns:
            langs = single(file.read_row_group(group, ["lang"], use_threads=False)["lang"])
            found["lang"], is_wanted = self._respelled(langs)
            keep = keep & is_wanted
        if not keep.any():
            return None
        stored = file.read_row_group(group, [name for name in columns if name not in found], use_threads=False)
        table = pa.table([found[name] if name in found else stored[name] for name in columns], list(columns))
        return table if keep.all() else table.filter(to_arrow(keep))

    def _shard_tables(self, shard: Path, columns: Sequence[str], groups: range | None = None) -> Iterator[pa.Table]:
        with pq.ParquetFile(pa.OSFile(str(shard)), read_dictionary=["lang"], pre_buffer=False) as file:
            first, end = self._own_rows(file)
            starts = np.cumsum([0, *(file.metadata.row_group(g).num_rows for g in range(file.num_row_groups))])
            for group in groups or range(file.num_row_groups):
                rows = np.arange(starts[group], starts[group + 1])
                keep = (first <= rows) & (rows < end)
                if keep.any() and (table := self._row_group(shard, file, group, keep, columns)):
                    yield table

    def tables(self, columns: Sequence[str] = ("text",)) -> Iterator[pa.Table]:
        """The selected rows in corpus order. With a split, `part` and `rank` are columns too."""
        for shard in self.shard_files:
            yield from self._shard_tables(shard, columns)

    def _blocks(self, shard: Path, groups: range) -> Iterator[TextBlock]:
        return map(rows_as_block, self._shard_tables(shard, ["text", "continues"], groups))

    def streams(self) -> list[TextStream]:
        """The selected text in corpus order."""
        streams: list[TextStream] = []
        for shard in self.shard_files:
            groups = pq.read_metadata(shard).num_row_groups
            bounds = [*range(0, groups, 1 + groups // MOST_STREAMS_OF_A_SHARD), groups]
            streams += (partial(self._blocks, shard, range(*pair)) for pair in pairwise(bounds))
        return streams

    def present_languages(self) -> list[str]:
        """The languages of the selected rows, in sorted order."""
        return sorted({lang for table in self.tables(["lang"]) for _, _, lang in runs_of(table, "lang")})

    def rows(self, *labels: str) -> Iterator[tuple[Any, ...]]:
        """Each row's `labels`, and then its text as bytes."""
        for table in self.tables([*labels, "text"]):
            columns = (table[name].cast(pa.large_string()) if name == "lang" else table[name] for name in labels)
            yield from zip(*(column.to_pylist() for column in columns), to_block(table["text"]).texts(), strict=True)

    def documents(self) -> Iterator[Document]:
        """Whole documents, one in memory at a time."""

        def numbered() -> Iterator[tuple[tuple[int, str, str], bytes]]:
            number = 0
            for lang, topic, continues, text in self.rows("lang", "topic", "continues"):
                number += not continues
                yield (number, lang, topic), text

        for (_, lang, topic), rows in groupby(numbered(), itemgetter(0)):
            yield Document(lang, topic, b"".join(text for _, text in rows).decode())

    def _language_blocks(self) -> Iterator[tuple[str, str, bytes]]:
        """For each run of one language in a row group: its last topic, and its text with documents on new lines."""
        for table in self.tables(["lang", "topic", "continues", "text"]):
            data, offsets, _ = joined_rows(table)
            for start, end, lang in runs_of(table, "lang"):
                yield lang, table["topic"][end - 1].as_py(), data[offsets[start] : offsets[end]].tobytes()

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
        runs = [table.take(to_arrow(run_bounds(table, "topic")[:-1])) for table in self.tables(["topic", "rank"])]
        if not runs:
            return []
        table = pa.concat_tables(runs)
        return table["topic"].take(to_arrow(np.argsort(to_numpy(table["rank"]), kind="stable"))).unique().to_pylist()
