"""A stored split, which gives each row of a corpus its `part`, and its topic's `rank` in the split's order.

It is a parquet file with a row group for each row group of the corpus, and a note of where each shard's start. A
split by hash has no rows: its note holds the settings, from which a topic's name tells its part.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.corpus.arrays import to_arrow, to_block, to_numpy
from mergelab.files import PathLike, atomic

PARTS = ("train", "validation", "test")
SCHEMA = pa.schema({"part": pa.int8(), "rank": pa.int64()})


def write_split(path: PathLike, note: Mapping[str, object], groups: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
    schema = SCHEMA.with_metadata({"split": json.dumps(note)})
    with atomic(path) as partial, pq.ParquetWriter(partial, schema, write_statistics=False) as writer:
        for parts, ranks in groups:
            writer.write_table(pa.table([to_arrow(parts), to_arrow(ranks)], schema=schema), len(parts))


class SplitFile:
    def __init__(self, path: PathLike) -> None:
        self.path = str(path)
        self.metadata = pq.read_metadata(path)
        self.note = json.loads(self.metadata.metadata[b"split"])

    def of_row_group(self, shard: Path, file: pq.ParquetFile, group: int) -> tuple[np.ndarray, np.ndarray]:
        """The part and the rank of each row in a row group of the open `shard`."""
        if "part" in file.schema.names:  # an excerpt
            table = file.read_row_group(group, SCHEMA.names, use_threads=False)
        elif "first_groups" in self.note:
            with pq.ParquetFile(pa.OSFile(self.path), metadata=self.metadata, pre_buffer=False) as split:
                table = split.read_row_group(self.note["first_groups"][shard.name] + group, use_threads=False)
        else:
            return self._by_hash(file.read_row_group(group, ["topic"], use_threads=False)["topic"])
        return to_numpy(table["part"]), to_numpy(table["rank"])

    def _by_hash(self, topics: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
        from mergelab.corpus.hashing import hash_each

        ranks = (hash_each(to_block(topics), self.note["seed"]) >> 1).astype(np.int64)
        bounds = np.cumsum([self.note["train"], self.note["validation"]])
        return np.searchsorted(bounds, ranks / 2.0**63, "right").astype(np.int8), ranks
