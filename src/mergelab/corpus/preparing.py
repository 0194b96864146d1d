"""Reading a shard's files into one parquet file, and listing a corpus's shards."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from mergelab.corpus.documents import Skipped
from mergelab.corpus.opening import is_archive, members, open_file
from mergelab.corpus.patterns import Match, match_paths, nothing_matches
from mergelab.corpus.settings import Source
from mergelab.corpus.shards import ShardPart, source_parts
from mergelab.corpus.sources import SourceReader
from mergelab.corpus.writing import write_shard
from mergelab.errors import InputError
from mergelab.files import PathLike, read_json, sha256_of, write_json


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


def prepare_shard(
    parts: Sequence[ShardPart], downloads: Mapping[str, PathLike], shard: PathLike, summary: PathLike
) -> None:
    """Write a shard, and a summary of what went into it. `downloads` gives each download's file by checksum."""
    skipped = Skipped()
    inputs: list[dict[str, str]] = []

    def tables() -> Iterator[pa.Table]:
        for source, prefix, files, ends_source in parts:
            with TemporaryDirectory(dir=Path(shard).parent, prefix=".partial-") as folder:
                if source.download:
                    files = _unpack(source, downloads[source.download.sha256], Path(folder))
                    inputs.append({"file": source.download.package or source.path, "sha256": source.download.sha256})
                else:
                    inputs.extend({"file": match.name, "sha256": sha256_of(match.path)} for match in files)
                if source.topics and ends_source:
                    inputs.append({"file": Path(source.topics.path).name, "sha256": sha256_of(source.topics.path)})
                yield from SourceReader(source.reading, skipped, prefix).tables(files)

    Path(shard).parent.mkdir(parents=True, exist_ok=True)
    documents, sizes = write_shard(tables(), shard)
    counts = {"documents": documents, "skipped_empty": skipped.empty, "skipped_invalid": skipped.invalid}
    write_json(summary, {**counts, "bytes": sizes, "inputs": inputs})


def list_shards(name: str, shards: Sequence[PathLike], summaries: Sequence[PathLike], corpus: PathLike) -> None:
    """Write the corpus: the sum of its shards' summaries, and where the shards are."""
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    inputs = []
    for summary in map(read_json, summaries):
        inputs += summary.pop("inputs")
        for lang, size in summary.pop("bytes").items():
            sizes[spellings.setdefault(lang.lower(), lang)] += size
        counts.update(summary)
    if not sizes:
        raise InputError(f"the corpus '{name}' has no text in its files, or in the 'languages' it keeps. Check them.")
    places = [os.path.relpath(shard, Path(corpus).parent) for shard in shards]
    write_json(corpus, {**counts, "bytes": dict(sorted(sizes.items())), "inputs": inputs, "shards": places})


def prepare_corpus(
    name: str, sources: Sequence[Source], downloads: Mapping[str, PathLike], corpus: PathLike, summary: PathLike
) -> None:
    """The whole of a corpus as one shard."""
    with TemporaryDirectory(dir=Path(corpus).parent, prefix=".partial-") as folder:
        shard, listed = Path(folder, "shard.parquet"), Path(folder, "summary.json")
        prepare_shard(source_parts(sources), downloads, shard, listed)
        list_shards(name, [shard], [listed], listed)
        shard.replace(corpus)
        write_json(summary, {key: value for key, value in read_json(listed).items() if key != "shards"})
