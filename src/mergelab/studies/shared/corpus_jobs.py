"""The jobs that read a corpus into shards, split it, copy its held-out text and hash its lines."""

from pathlib import Path

from mergelab.corpus.shards import SourceFiles
from mergelab.corpus.store import Corpus
from mergelab.corpus.store.overlap import LineHashes, hash_lines
from mergelab.corpus.store.splitting import split_corpus
from mergelab.corpus.store.writing import (
    CorpusListing,
    add_listings,
    prepare_shard,
    write_heldout,
    write_summary,
)
from mergelab.settings import SplitSettings


def read_shard(parts: list[SourceFiles], downloads: list[Path], result: Path) -> CorpusListing:
    return prepare_shard(parts, {file.name: file for file in downloads}, result.with_suffix(".parquet"))


def list_shards(corpus: str, shards: list[Path], summary: Path) -> CorpusListing:
    listing = add_listings(corpus, [CorpusListing.read(shard) for shard in shards], shards[0].parent.name)
    write_summary(listing, summary)
    return listing


def split_topics(corpus: str, listing: Path, settings: SplitSettings | None, split: Path) -> None:
    split_corpus(corpus, listing, split, settings)


def copy_heldout(shard: Path, share: tuple[int, int], split: Path, heldout: Path) -> None:
    write_heldout(Corpus(shard, split, share=share), heldout)


def hash_piece(shard: Path, share: tuple[int, int], split: Path, result: Path) -> LineHashes:
    return hash_lines(Corpus(shard, split, share=share), result)
