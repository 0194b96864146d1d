"""Streaming all of a corpus's sources into one parquet file."""

import shutil
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.corpus.patterns import Match, find_files, match_paths, nothing_matches
from mergelab.corpus.settings import Source
from mergelab.corpus.sources import Piece, read_source
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic, sha256_of, write_json
from mergelab.progress import with_progress

SCHEMA = pa.schema({"lang": pa.string(), "topic": pa.string(), "text": pa.large_string(), "continues": pa.bool_()})
ROW_GROUP_BYTES = 4 << 20
ROW_GROUP_ROWS = 1 << 16


@contextmanager
def _members(download: Path, name: str) -> Iterator[Mapping[str, Callable[[], Any]]]:
    """How to open each file in a download: an archive's regular members, or else the download itself as `name`."""
    if zipfile.is_zipfile(download):
        with zipfile.ZipFile(download) as archive:
            yield {m.filename: lambda m=m: archive.open(m) for m in archive.infolist() if not m.is_dir()}
    elif tarfile.is_tarfile(download):
        with tarfile.open(download) as tar:
            yield {m.name.removeprefix("./"): lambda m=m: tar.extractfile(m) for m in tar if m.isfile()}
    else:
        yield {name: lambda: download.open("rb")}


def _unpack(source: Source, download: Path, folder: Path) -> list[Match]:
    """Copy the members that fit the source's pattern into `folder`. No member chooses its own place there."""
    with _members(download, source.path) as members:
        matches = match_paths(source.path, members, source.languages)
        if not matches:
            raise nothing_matches(source.path, members, "the download")
        unpacked = []
        for number, match in enumerate(matches):
            copy = folder / f"{number}-{Path(match.path).name}"
            member: IO[bytes]
            with members[match.path]() as member, copy.open("wb") as target:
                shutil.copyfileobj(member, target)
            unpacked.append(match._replace(path=str(copy)))
        return unpacked


def _row_groups(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    group: list[Piece] = []
    size = 0
    for piece in pieces:
        group.append(piece)
        size += len(piece.text)
        if size >= ROW_GROUP_BYTES or len(group) >= ROW_GROUP_ROWS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _as_table(group: list[Piece]) -> pa.Table:
    langs, topics, texts, continues = map(list, zip(*group, strict=True))
    text = pa.array(texts, pa.large_binary()).view(pa.large_string())  # the readers have checked its UTF-8
    return pa.table([langs, topics, text, continues], schema=SCHEMA)


def prepare_corpus(
    name: str, sources: Sequence[Source], downloads: Mapping[str, PathLike], corpus: PathLike, summary: PathLike
) -> None:
    """Write the corpus, and a summary of what went into it. `downloads` gives each download's file by checksum."""
    tally: Counter[str] = Counter(documents=0, skipped_empty=0)
    sizes: Counter[str] = Counter()
    inputs: list[dict[str, str]] = []

    def pieces() -> Iterator[Piece]:
        for number, source in enumerate(sources):
            with TemporaryDirectory(dir=Path(corpus).parent, prefix=".partial-") as folder:
                if source.download:
                    matches = _unpack(source, Path(downloads[source.download.sha256]), Path(folder))
                    inputs.append({"file": source.download.package or source.path, "sha256": source.download.sha256})
                else:
                    matches = find_files(source.path, source.languages)
                    inputs.extend({"file": match.name, "sha256": sha256_of(match.path)} for match in matches)
                if source.topics:
                    inputs.append({"file": Path(source.topics.path).name, "sha256": sha256_of(source.topics.path)})
                yield from read_source(source.reading, matches, tally, f"{number + 1}/" if len(sources) > 1 else "")

    options = {"compression": "lz4", "use_dictionary": ["lang", "topic"], "write_statistics": False}
    with atomic(corpus) as partial, pq.ParquetWriter(partial, SCHEMA, **options) as writer:
        for group in _row_groups(with_progress(pieces(), f"reading {name}", lambda piece: len(piece.text))):
            writer.write_table(_as_table(group))
            for piece in group:
                tally["documents"] += not piece.continues
                sizes[str(piece.lang)] += len(piece.text)
        if not sizes:
            raise InputError(f"the corpus '{name}' has no text in the 'languages' that its sources keep. Check them.")
    write_json(summary, {**tally, "bytes": dict(sorted(sizes.items())), "inputs": inputs})
