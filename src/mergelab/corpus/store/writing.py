"""Writing a corpus: its shards, in row groups of a few mebibytes, and the listing of them.

Held-out text is stored again in shards of its own, which spares the jobs that measure it from decoding the rest.
`Corpus` opens their listing as it opens the corpus, and finds the same rows in the same order.
"""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mergelab.corpus.arrays import single, strings_of, to_arrow, to_numpy
from mergelab.corpus.options import Skipped
from mergelab.corpus.readers.finding import Match, match_paths, nothing_matches, printable, without_descriptions
from mergelab.corpus.readers.labelling import SCHEMA, read_source
from mergelab.corpus.readers.opening import is_archive, members, open_file
from mergelab.corpus.settings import Source
from mergelab.corpus.shards import SourceFiles
from mergelab.corpus.store import PARTS, SPLIT_SCHEMA, Corpus
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic, sha256_of, write_json
from mergelab.languages import UNKNOWN_LANGUAGE
from mergelab.progress import with_progress
from mergelab.records import Record

ROW_GROUP_BYTES = 4 << 20
ROW_GROUP_TABLES = 1 << 11  # a small table file is a table of its own, which takes a kilobyte or two
PARQUET_OPTIONS = {"use_dictionary": ["lang", "topic"], "write_statistics": False}
HELDOUT_SCHEMA = pa.schema([*SCHEMA, *SPLIT_SCHEMA])


def row_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    group: list[pa.Table] = []
    size = 0
    for table in filter(len, tables):
        group.append(table)
        size += table.nbytes
        if size >= ROW_GROUP_BYTES or len(group) >= ROW_GROUP_TABLES:
            yield pa.concat_tables(group)
            group, size = [], 0
    if group:
        yield pa.concat_tables(group)


def write_shard(tables: Iterable[pa.Table], shard: PathLike, compression: str = "lz4") -> tuple[int, dict[str, int]]:
    """Return the number of documents, and each language's bytes. A language is spelled as its first document has it."""
    documents = 0
    sizes: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    with (
        atomic(shard) as partial,
        pq.ParquetWriter(partial, SCHEMA, compression=compression, **PARQUET_OPTIONS) as writer,
    ):
        for table in with_progress(row_groups(tables), "reading", lambda table: table.nbytes):
            langs = single(table["lang"]).dictionary_encode()
            names = [spellings.setdefault(code.lower(), code) for code in langs.dictionary.to_pylist()]
            writer.write_table(table.set_column(0, "lang", strings_of(names).take(langs.indices)), len(table))
            documents += int((~to_numpy(table["continues"])).sum())
            totals = np.bincount(to_numpy(langs.indices), to_numpy(pc.binary_length(table["text"])))
            for name, total in zip(names, totals, strict=True):
                sizes[name] += int(total)
    return documents, dict(sizes)


def _unpack(source: Source, download: PathLike, folder: Path, skipped: Skipped) -> list[Match]:
    """Copy the members that fit the source's pattern into `folder`. No member chooses its own place there."""
    names, unpacked = [], {}
    with open_file(download, source.path) as archive:
        if not is_archive(archive):
            return [Match(str(download), Path(source.path).name, is_named=True, place=source.path)]
        for name, member in members(archive, Skipped()):
            names.append(name)
            for match in match_paths(source.path, [name], source.languages):
                with (copy := folder / str(len(names))).open("wb") as target:
                    shutil.copyfileobj(member, target)
                unpacked[name] = match._replace(path=str(copy), place=name)
    if not unpacked:
        raise nothing_matches(source.path, names, "the download")
    found = without_descriptions([unpacked[name] for name in sorted(unpacked)])
    skipped.passed_over += found.passed_over
    return found.matches


class CorpusListing(Record):
    """What a corpus, or one shard of it, holds."""

    documents: int
    skipped_empty: int
    skipped_invalid: int
    passed_over: dict[str, int] = {}
    bytes: dict[str, int]
    inputs: list[dict[str, str]]
    shards: dict[str, str]
    """The checksum of each shard, by its path from this listing, so that the listing changes whenever a shard does."""


def prepare_shard(parts: Sequence[SourceFiles], downloads: Mapping[str, PathLike], shard: Path) -> CorpusListing:
    """Read files into a shard. `downloads` gives each download's file by checksum."""
    skipped = Skipped()
    inputs: list[dict[str, str]] = []

    def tables() -> Iterator[pa.Table]:
        for own in parts:
            source, files = own.source, own.files
            skipped.passed_over.update(own.passed_over)
            with TemporaryDirectory(dir=shard.parent, prefix=".partial-") as folder:
                if source.download:
                    files = _unpack(source, downloads[source.download.sha256], Path(folder), skipped)
                    inputs.append({"file": source.download.package or source.path, "sha256": source.download.sha256})
                else:
                    inputs.extend({"file": printable(file.name), "sha256": sha256_of(file.path)} for file in files)
                if source.topics and own.lists_topics:
                    inputs.append({"file": Path(source.topics.path).name, "sha256": sha256_of(source.topics.path)})
                yield from read_source(dict.fromkeys(files, UNKNOWN_LANGUAGE), source.reading, skipped, own.prefix)

    documents, sizes = write_shard(tables(), shard)
    skipped.report()
    return CorpusListing(
        documents=documents,
        skipped_empty=skipped.empty,
        skipped_invalid=skipped.invalid,
        passed_over=skipped.passed_over,
        bytes=sizes,
        inputs=inputs,
        shards={shard.name: sha256_of(shard)},
    )


def add_listings(name: str, listings: Sequence[CorpusListing], folder: str) -> CorpusListing:
    """The listing of a corpus whose shards lie in `folder`. A language is spelled as its first document has it."""
    sizes: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for listing in listings:
        for lang, size in listing.bytes.items():
            sizes[spellings.setdefault(lang.lower(), lang)] += size
    passed_over = sum((Counter(listing.passed_over) for listing in listings), Counter[str]())
    if not sizes:
        raise InputError(f"the corpus '{name}' has no text in its files, or in the 'languages' it keeps. Check them.")
    return CorpusListing(
        documents=sum(listing.documents for listing in listings),
        skipped_empty=sum(listing.skipped_empty for listing in listings),
        skipped_invalid=sum(listing.skipped_invalid for listing in listings),
        passed_over=dict(sorted(passed_over.items())),
        bytes=dict(sorted(sizes.items())),
        inputs=[file for listing in listings for file in listing.inputs],
        shards={f"{folder}/{file}": checksum for listing in listings for file, checksum in listing.shards.items()},
    )


def write_summary(listing: CorpusListing, summary: PathLike) -> None:
    """What the findings say of a corpus, which does not depend on its shards."""
    write_json(summary, listing.model_dump(exclude={"shards"}))


def write_heldout(corpus: Corpus, shard: Path) -> None:
    """Write a split corpus's validation and test text, as a shard whose rows carry their own `part` and `rank`."""
    heldout = (
        table.filter(to_arrow(to_numpy(table["part"]) != PARTS.index("train"))).cast(HELDOUT_SCHEMA)
        for table in corpus.tables(HELDOUT_SCHEMA.names)
    )
    with (
        atomic(shard) as partial,
        pq.ParquetWriter(partial, HELDOUT_SCHEMA, compression="lz4", **PARQUET_OPTIONS) as writer,
    ):
        for table in row_groups(heldout):
            writer.write_table(table, len(table))


def list_heldout(listing: Path, shards: Sequence[Path], result: Path) -> CorpusListing:
    """The corpus's own listing, with the held-out `shards` in place of its own."""
    checksums = {os.path.relpath(shard, result.parent): sha256_of(shard) for shard in shards}
    return CorpusListing.read(listing).model_copy(update={"shards": checksums})
