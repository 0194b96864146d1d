"""Grouping a corpus's files into shards, each of which one job reads.

A shard is a run of files in corpus order. Whether a file ends its shard depends only on its own name and size, so a
new file changes the one shard that it falls in. A large file is a shard of its own.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mergelab.corpus.options import DEMONSTRATION_FORMATS
from mergelab.corpus.readers.finding import Match, search
from mergelab.corpus.settings import Download, Source

SHARD_BYTES = 128 << 20  # of small files, on average
LARGE_FILE_BYTES = 16 << 20
BYTES_FOR_OPENING = 1 << 15  # opening a file takes as long as reading this much
PACKED = re.compile(r"(?i)\.(gz|tgz|bz2|xz|zstd?|zip|parquet|pq)$")
PACKING_RATIO = 3


class SourceFiles(NamedTuple):
    """The files of one source that are in a shard. A download has none until it is unpacked."""

    source: Source
    prefix: str  # of the topics that are named after their files
    files: list[Match]
    # Only the source's last shard has these two, so that each is listed once.
    lists_topics: bool = False  # among its inputs
    passed_over: dict[str, int] = {}


class Shard(NamedTuple):
    parts: list[SourceFiles]
    size: int  # about how many bytes of text it holds

    @property
    def files(self) -> list[str]:
        """The user's files that it is read from."""
        topics = [own.source.topics.path for own in self.parts if own.source.topics]
        return [*(file.path for own in self.parts for file in own.files), *topics]

    @property
    def downloads(self) -> list[Download]:
        return [own.source.download for own in self.parts if own.source.download]


def files_by_source(sources: Sequence[Source]) -> list[SourceFiles]:
    """All the files of each source."""
    by_source = []
    for number, source in enumerate(sources, 1):
        files, passed_over = ([], Counter[str]()) if source.download else search(source.path, source.languages)
        prefix = f"{number}/" if len(sources) > 1 else ""
        uncredited = source.model_copy(update={"credit": None})  # a credit changes no text
        by_source.append(SourceFiles(uncredited, prefix, files, bool(source.topics), dict(passed_over)))
    return by_source


def _text_bytes(file: Match) -> int:
    return Path(file.path).stat().st_size * (PACKING_RATIO if PACKED.search(file.path) else 1)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=6).digest()


def plan_shards(sources: Sequence[Source]) -> dict[str, Shard]:
    """The shards in corpus order, each named after its first file."""
    shards: dict[str, Shard] = {}
    name = None  # of the shard that still takes files
    for whole in files_by_source(sources):
        if whole.source.download or whole.source.format in DEMONSTRATION_FORMATS:
            shards[_digest(whole.prefix).hex()] = Shard([whole], sum(map(_text_bytes, whole.files)))
            name = None
            continue
        for file in whole.files:
            size, digest = _text_bytes(file), _digest(whole.prefix + file.name)
            if name is None or size >= LARGE_FILE_BYTES:
                name = digest.hex()
            by_source, total = shards.get(name, Shard([], 0))
            if not by_source or by_source[-1].source is not whole.source:
                by_source.append(SourceFiles(whole.source, whole.prefix, []))
            by_source[-1].files.append(file)
            if file is whole.files[-1]:
                by_source[-1] = whole._replace(files=by_source[-1].files)
            shards[name] = Shard(by_source, total + size)
            if size >= LARGE_FILE_BYTES or int.from_bytes(digest) % SHARD_BYTES < size + BYTES_FOR_OPENING:
                name = None
    return shards
