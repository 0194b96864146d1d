"""Writing documents as a shard, in row groups of a few mebibytes."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mergelab.corpus.arrays import single, strings_of, to_numpy
from mergelab.corpus.labelling import SCHEMA
from mergelab.files import PathLike, atomic
from mergelab.progress import with_progress

ROW_GROUP_BYTES = 4 << 20
ROW_GROUP_TABLES = 1 << 11  # a small table file is a table of its own, which takes a kilobyte or two
PARQUET_OPTIONS = {"use_dictionary": ["lang", "topic"], "write_statistics": False}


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
