"""Excerpts of a split corpus, which spare a job that wants little of the text from decoding all of it.

A job for each piece of the corpus writes its excerpt: a shard whose rows carry their own `part` and `rank`. `Corpus`
opens the listing of these as it opens the corpus, and finds the same rows in the same order.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.corpus import labelling, split_file
from mergelab.corpus.arrays import to_arrow, to_numpy
from mergelab.corpus.preparing import CorpusListing
from mergelab.corpus.store import PARTS, Corpus
from mergelab.corpus.writing import PARQUET_OPTIONS, row_groups
from mergelab.files import atomic, sha256_of

SCHEMA = pa.schema([*labelling.SCHEMA, *split_file.SCHEMA])


def heldout_rows(corpus: Corpus) -> Iterator[pa.Table]:
    for table in corpus.tables(SCHEMA.names):
        yield table.filter(to_arrow(to_numpy(table["part"]) != PARTS.index("train")))


def write_excerpt(tables: Iterable[pa.Table], excerpt: Path) -> None:
    with atomic(excerpt) as partial, pq.ParquetWriter(partial, SCHEMA, compression="lz4", **PARQUET_OPTIONS) as writer:
        for table in row_groups(table.cast(SCHEMA) for table in tables):
            writer.write_table(table, len(table))


def list_excerpts(listing: Path, excerpts: Sequence[Path], result: Path) -> CorpusListing:
    """The corpus's own listing, with the excerpts in place of its shards."""
    shards = {os.path.relpath(excerpt, result.parent): sha256_of(excerpt) for excerpt in excerpts}
    return CorpusListing.read(listing).model_copy(update={"shards": shards})
