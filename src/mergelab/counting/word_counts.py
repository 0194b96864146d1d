"""Dictionaries: each type of pre-token, with its count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any, Self

import numpy as np

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import padded
from mergelab.counting.table import CountTable
from mergelab.errors import InputError
from mergelab.files import PathLike, atomic
from mergelab.kernels.memory import zeroed
from mergelab.limits import MAX_WEIGHTED_SYMBOLS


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

    @property
    def design(self) -> str:
        return self.pre_tokenizer.name

    @classmethod
    def from_counts(
        cls, counts: Mapping[bytes, int], design: str | PreTokenizer, normalization: str | None = None
    ) -> Self:
        offsets = np.cumsum([0, *map(len, counts)], dtype=np.int64)
        return cls(
            PreTokenizer.of(design),
            padded(b"".join(counts)),
            offsets,
            np.array(list(counts.values()), np.int64),
            normalization,
        )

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

        types: Any = pa.Array.from_buffers(
            pa.large_binary(), len(self), [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        )
        table = pa.table({"count": self.counts, "type": types}).sort_by(
            [("count", "descending"), ("type", "ascending")]
        )
        _, offsets, data = table["type"].combine_chunks().buffers()
        offsets = np.frombuffer(offsets, np.int64)[: len(self) + 1].copy()
        return replace(self, data=padded(data[: offsets[-1]]), offsets=offsets, counts=np.array(table["count"]))

    def save(self, path: PathLike) -> None:
        with atomic(path) as partial, partial.open("wb") as file:
            ordered = self.sorted()
            arrays = {"data": ordered.data, "offsets": ordered.offsets, "counts": ordered.counts}
            np.savez(file, pattern=self.pre_tokenizer.pattern or "", normalization=self.normalization or "", **arrays)


def check_weighted_size(size: float) -> None:
    if size >= MAX_WEIGHTED_SYMBOLS:
        raise InputError(
            f"the weighted text amounts to {size:.3g} bytes, and the limit is {MAX_WEIGHTED_SYMBOLS:.3g}. "
            "Divide the weights or the counts by a common factor."
        )


def add_dictionaries(dictionaries: Sequence[WordCounts], weights: Sequence[int] | None = None) -> WordCounts:
    """The sum of dictionaries of one design, each multiplied by its weight."""
    weights = [1] * len(dictionaries) if weights is None else weights
    if len({(dictionary.pre_tokenizer, dictionary.normalization) for dictionary in dictionaries}) != 1:
        raise InputError("give one or more dictionaries, all of one design.")
    if len(weights) != len(dictionaries) or not all(isinstance(weight, Integral) and weight > 0 for weight in weights):
        raise InputError(f"the weights are {list(weights)}. Give a positive whole number for each dictionary.")
    weighted = list(zip(dictionaries, map(int, weights), strict=True))
    check_weighted_size(sum(dictionary.weighted_size() * weight for dictionary, weight in weighted))
    table = CountTable(max(map(len, dictionaries)))
    for dictionary, weight in weighted:
        table.add(dictionary.data, dictionary.offsets, dictionary.counts * weight)
    return WordCounts(dictionaries[0].pre_tokenizer, *table.take(), dictionaries[0].normalization)


def add_saved(paths: Sequence[PathLike]) -> WordCounts:
    """The sum of saved dictionaries, with only the sum and one of them in memory."""
    table = CountTable()
    for dictionary in map(WordCounts.load, paths):
        table.add(dictionary.data, dictionary.offsets, dictionary.counts)
    return WordCounts(dictionary.pre_tokenizer, *table.take(), dictionary.normalization)
