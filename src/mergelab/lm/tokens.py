"""Token shards: NumPy files that hold the ids of documents end to end, and are read by memory map.

A folder has an `index.json`, and three arrays for each shard. Document `i` of a shard has the ids
`tokens[offsets[i]:offsets[i + 1]]`, and its text had `bytes[i]` bytes. No document spans two shards.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import numpy as np

from mergelab.files import PathLike, read_json, write_json

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT = 1
INDEX = "index.json"
ARRAYS = ("tokens", "offsets", "bytes")
ID_BYTES = "id-bytes.npy"
LABELS = "labels.parquet"
Ids = TypeVar("Ids", list[int], np.ndarray)


class IdLayout(NamedTuple):
    """The ids that may occur. Each document starts with `bos` and ends with `eos`, where those are not None."""

    vocab_size: int  # every id is below it
    bos: int | None
    eos: int | None

    @property
    def dtype(self) -> np.dtype:
        return np.dtype("<u2" if self.vocab_size <= 1 << 16 else "<u4")


@dataclass(frozen=True)
class ShardIndex:
    """What a folder's `index.json` says."""

    vocab_size: int
    bos: int | None
    eos: int | None
    dtype: str
    shards: int
    documents: int
    tokens: int  # with each `bos` and `eos`
    bytes: int
    format: int = FORMAT

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        return cls(**read_json(Path(folder, INDEX)))

    def save(self, folder: PathLike) -> None:
        write_json(Path(folder, INDEX), asdict(self))


def array_path(folder: PathLike, array: str, shard: int) -> Path:
    return Path(folder, f"{array}-{shard:05d}.npy")


class TokenFile:
    """The text that one of our models learns or scores: a single shard, whose documents have `bos` and `eos`."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        index = ShardIndex.load(folder)
        assert index.shards == 1 and index.bos is not None and index.eos is not None
        self.vocab_size, self.bos, self.eos = index.vocab_size, index.bos, index.eos
        self.tokens = self._mapped("tokens")
        self.offsets = self._mapped("offsets")  # of each document, then the end
        self.document_bytes = self._mapped("bytes")

    def _mapped(self, array: str) -> np.ndarray:
        return np.asarray(np.load(array_path(self.folder, array, 0), mmap_mode="r"))

    @property
    def predictions(self) -> int:
        """The number of tokens that a model predicts: all but the `bos` of each document."""
        return len(self.tokens) - (len(self.offsets) - 1)

    @property
    def id_bytes(self) -> np.ndarray:
        """How many bytes each id stands for."""
        return np.load(self.folder / ID_BYTES)

    def labels(self) -> "pa.Table":
        """The `lang` and `topic` of each document. Text that was cut into lines has none."""
        import pyarrow.parquet as pq

        return pq.read_table(self.folder / LABELS)


def windows(ids: Ids, context: int) -> list[Ids]:
    """Cut a sequence so that each token but the first is predicted once. Neighbouring windows share one token."""
    return [ids[start : start + context + 1] for start in range(0, len(ids) - 1, context)]
