"""Dividing a corpus by topic, the same way in every language.

A split is a parquet file with one row for each row of its corpus: the `part` that the row is in, and its topic's
`rank` in the shuffled order of topics.
"""

import random
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mergelab.corpus.store import PARTS
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic


def _size(share: int | float, topics: int) -> int:
    return share if isinstance(share, int) else int(Fraction(str(share)) * topics)  # 0.29 * 100 is 28.99... in floats


def part_sizes(topics: int, train: int | float, validation: int | float, name: str) -> list[int]:
    sizes = [_size(train, topics), _size(validation, topics)]
    sizes.append(topics - sum(sizes))
    for part, size, wanted in zip(PARTS, sizes, (True, validation > 0, True), strict=True):
        if wanted and size <= 0:
            raise InputError(
                f"the corpus '{name}' has {topics} topic(s), which leaves none for the {part} split (train {train}, "
                f"validation {validation}). Give it more topics ('documents: lines' makes one of each line of a text "
                "file), change 'split', or write 'split: none'."
            )
    return sizes


def split_corpus(name: str, corpus: PathLike, split: PathLike, settings: dict[str, int | float] | None) -> None:
    """Write the split. Without `settings` all topics are for training, in sorted order."""
    with pq.ParquetFile(corpus) as file:
        topics = file.read(["topic"])["topic"].cast(pa.large_string())
    names = pc.unique(topics).sort()  # UTF-8 sorts by code point, as Python does
    order = list(range(len(names)))
    sizes = [len(names), 0, 0]
    if settings:
        random.Random(settings["seed"]).shuffle(order)
        sizes = part_sizes(len(names), settings["train"], settings["validation"], name)
    rank = pc.index_in(topics, names.take(order)).to_numpy()
    part = np.repeat(np.arange(len(PARTS), dtype=np.int8), sizes)[rank]
    with atomic(split) as partial:
        pq.write_table(pa.table({"part": part, "rank": rank}), partial)
