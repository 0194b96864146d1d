"""Reading a shard's files into one parquet file, and listing a corpus's shards."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from mergelab.corpus.archives import is_archive, members
from mergelab.corpus.documents import Skipped
from mergelab.corpus.opening import open_file
from mergelab.corpus.patterns import Match, match_paths, nothing_matches, printable
from mergelab.corpus.settings import Source
from mergelab.corpus.shards import ShardPart
from mergelab.corpus.sources import read_source
from mergelab.corpus.writing import write_shard
from mergelab.errors import InputError
from mergelab.files import PathLike, sha256_of, write_json
from mergelab.languages import UNKNOWN_LANGUAGE
from mergelab.records import Record


def _unpack(source: Source, download: PathLike, folder: Path) -> list[Match]:
    """Copy the members that fit the source's pattern into `folder`. No member chooses its own place there."""
    names, unpacked = [], {}
    with open_file(download, source.path) as archive:
        if not is_archive(archive):
            return [Match(str(download), Path(source.path).name, is_named=True, place=source.path)]
        for name, member in members(archive):
            names.append(name)
            for match in match_paths(source.path, [name], source.languages):
                with (copy := folder / str(len(names))).open("wb") as target:
                    shutil.copyfileobj(member, target)
                unpacked[name] = match._replace(path=str(copy), place=name)
    if not unpacked:
        raise nothing_matches(source.path, names, "the download")
    return [unpacked[name] for name in sorted(unpacked)]


class CorpusListing(Record):
    """What a corpus, or one shard of it, holds."""

    documents: int
    skipped_empty: int
    skipped_invalid: int
    bytes: dict[str, int]
    inputs: list[dict[str, str]]
    shards: dict[str, str]
    """The checksum of each shard, by its path from this listing, so that the listing changes whenever a shard does."""


def prepare_shard(parts: Sequence[ShardPart], downloads: Mapping[str, PathLike], shard: Path) -> CorpusListing:
    """Read files into a shard. `downloads` gives each download's file by checksum."""
    skipped = Skipped()
    inputs: list[dict[str, str]] = []

    def tables() -> Iterator[pa.Table]:
        for part in parts:
            source, files = part.source, part.files
            with TemporaryDirectory(dir=shard.parent, prefix=".partial-") as folder:
                if source.download:
                    files = _unpack(source, downloads[source.download.sha256], Path(folder))
                    inputs.append({"file": source.download.package or source.path, "sha256": source.download.sha256})
                else:
                    inputs.extend({"file": printable(file.name), "sha256": sha256_of(file.path)} for file in files)
                if source.topics and part.lists_topics:
                    inputs.append({"file": Path(source.topics.path).name, "sha256": sha256_of(source.topics.path)})
                yield from read_source(dict.fromkeys(files, UNKNOWN_LANGUAGE), source.reading, skipped, part.prefix)

    documents, sizes = write_shard(tables(), shard)
    return CorpusListing(
        documents=documents,
        skipped_empty=skipped.empty,
        skipped_invalid=skipped.invalid,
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
    if not sizes:
        raise InputError(f"the corpus '{name}' has no text in its files, or in the 'languages' it keeps. Check them.")
    return CorpusListing(
        documents=sum(listing.documents for listing in listings),
        skipped_empty=sum(listing.skipped_empty for listing in listings),
        skipped_invalid=sum(listing.skipped_invalid for listing in listings),
        bytes=dict(sorted(sizes.items())),
        inputs=[file for listing in listings for file in listing.inputs],
        shards={f"{folder}/{file}": checksum for listing in listings for file, checksum in listing.shards.items()},
    )


def write_summary(listing: CorpusListing, summary: PathLike) -> None:
    """What the findings say of a corpus, which does not depend on its shards."""
    write_json(summary, listing.model_dump(exclude={"shards"}))
