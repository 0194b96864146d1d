"""Word counts: each type of pre-token, with its count."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from mergelab.counting.checks import (
    check_arrays,
    check_counts,
    check_normalization,
    check_utf8,
    check_weighted_size,
    is_positive_whole,
    shown,
)
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import PADDING, padded
from mergelab.counting.table import CountTable
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic
from mergelab.kernels.memory import zeroed


@dataclass(frozen=True, eq=False)
class WordCounts:
    """Type `i` is the bytes `data[offsets[i]:offsets[i + 1]]`. Under metaspace a space stands for `▁`."""

    pre_tokenizer: PreTokenizer
    data: np.ndarray  # padded
    offsets: np.ndarray
    counts: np.ndarray
    normalization: str | None = None  # what was applied to the text before it was cut

    def __post_init__(self) -> None:
        object.__setattr__(self, "pre_tokenizer", PreTokenizer.of(self.pre_tokenizer))
        check_normalization(self.normalization)
        check_arrays(self.data, self.offsets, self.counts)
        if len(self.data) < self.offsets[-1] + len(PADDING):
            object.__setattr__(self, "data", padded(self.data.tobytes()))
        for name in ("data", "offsets", "counts"):  # what has been checked must stay as it is
            view = np.ascontiguousarray(getattr(self, name)).view()
            view.flags.writeable = False
            object.__setattr__(self, name, view)
        if self.pre_tokenizer.marks_spaces:
            self.check_utf8()

    def check_utf8(self) -> None:
        """Call this before reading the types as characters. Counts that were imported may hold any bytes."""
        check_utf8(self.data, self.offsets)

    @classmethod
    def from_counts(
        cls, counts: Mapping[bytes, int], design: str | PreTokenizer, normalization: str | None = None
    ) -> Self:
        pre_tokenizer = PreTokenizer.of(design)
        check_counts(counts, pre_tokenizer.marks_spaces)
        offsets = np.cumsum([0, *map(len, counts)], dtype=np.int64)
        numbers = np.array(list(counts.values()), np.int64)
        return cls(pre_tokenizer, padded(b"".join(counts)), offsets, numbers, normalization)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with np.load(path) as saved:
            pre_tokenizer = PreTokenizer(str(saved["pattern"]) or None)
            return cls(
                pre_tokenizer, saved["data"], saved["offsets"], saved["counts"], str(saved["normalization"]) or None
            )

    def __len__(self) -> int:
        return len(self.counts)

    def types(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_counts(self) -> dict[bytes, int]:
        return dict(zip(self.types(), self.counts.tolist(), strict=True))

    def weighted_size(self) -> float:
        """The bytes of the text that these counts stand for."""
        lengths = np.subtract(self.offsets[1:], self.offsets[:-1], out=zeroed(len(self), float))
        return float(np.multiply(lengths, self.counts, out=lengths).sum())

    def count_at_rank(self, rank: int) -> int:
        """The count of the commonest type at rank 1, and so on."""
        counts = np.negative(self.counts, out=zeroed(len(self), np.int64))
        counts.partition(rank - 1)
        return -int(counts[rank - 1])

    def sorted(self) -> Self:
        """By falling count and then by bytes: the one order that does not depend on threads or shards."""
        import pyarrow as pa

        from mergelab.corpus.arrays import to_arrow, to_block, to_numpy

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        types = pa.Array.from_buffers(pa.large_binary(), len(self), buffers)
        table = pa.Table.from_arrays([to_arrow(self.counts), types], ["count", "type"])
        table = table.sort_by([("count", "descending"), ("type", "ascending")])
        data, offsets, _ = to_block(table["type"])
        return replace(self, data=padded(data), offsets=offsets, counts=to_numpy(table["count"]).copy())

    def save(self, path: PathLike) -> None:
        with atomic(path) as partial, partial.open("wb") as file:
            ordered = self.sorted()
            arrays: dict[str, Any] = {"data": ordered.data, "offsets": ordered.offsets, "counts": ordered.counts}
            np.savez(file, pattern=self.pre_tokenizer.pattern or "", normalization=self.normalization or "", **arrays)


def _listed(values: Any, name: str) -> list[Any]:
    if isinstance(values, Mapping | str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"the {name} are {shown(values)}. Pass a list.")
    return list(values)


def add_dictionaries(dictionaries: Iterable[WordCounts], weights: Iterable[int] | None = None) -> WordCounts:
    """The sum of word counts of one design and normalisation, each multiplied by its weight."""
    dictionaries = _listed(dictionaries, "dictionaries")
    for dictionary in dictionaries:
        if not isinstance(dictionary, WordCounts):
            raise InputError(f"one of the dictionaries is {shown(dictionary)}. Use WordCounts.from_counts to make one.")
    if len({(dictionary.pre_tokenizer, dictionary.normalization) for dictionary in dictionaries}) != 1:
        raise InputError("give one or more dictionaries, all of one design and one normalization.")
    weights = [1] * len(dictionaries) if weights is None else _listed(weights, "weights")
    if len(weights) != len(dictionaries) or not all(map(is_positive_whole, weights)):
        raise InputError(f"the weights are {weights}. Give a positive whole number for each dictionary.")
    weighted = list(zip(dictionaries, map(int, weights), strict=True))
    check_weighted_size(sum(max(round(dictionary.weighted_size()), 1) * weight for dictionary, weight in weighted))
    table = CountTable(max(map(len, dictionaries)))
    for dictionary, weight in weighted:
        table.add(dictionary.data, dictionary.offsets, dictionary.counts * weight)
    return WordCounts(dictionaries[0].pre_tokenizer, *table.take(), dictionaries[0].normalization)


def add_saved(paths: Sequence[PathLike]) -> WordCounts:
    """The sum of saved word counts, with only the sum and one of them in memory."""
    table = CountTable()
    for dictionary in map(WordCounts.load, paths):
        table.add(dictionary.data, dictionary.offsets, dictionary.counts)
    return WordCounts(dictionary.pre_tokenizer, *table.take(), dictionary.normalization)
