"""Writing token shards, a batch of documents at a time. `tokens.py` describes the files."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mergelab.files import Contents, replacing
from mergelab.kernels.calling import kernel
from mergelab.lm.tokens import ARRAYS, INDEX, IdLayout, ShardIndex, array_path


class EncodedBatch(NamedTuple):
    """Ids without `bos` and `eos`, and the documents that end among them. Ids after the last end go on in the next."""

    ids: np.ndarray
    ends: np.ndarray  # of those documents, in `ids`
    document_bytes: np.ndarray  # of those documents, whole

    @property
    def leaves_document_open(self) -> bool:
        return not len(self.ends) or self.ends[-1] < len(self.ids)


class GrowingArray:
    """A .npy file that is written in parts. NumPy pads a header so that its length does not depend on the array's."""

    def __init__(self, path: Path, dtype: Any, files: ExitStack) -> None:
        self.dtype, self.length = np.dtype(dtype), 0
        self._file = files.enter_context(path.open("wb"))
        self._write_header()
        files.callback(self._write_header)

    def _write_header(self) -> None:
        self._file.seek(0)
        header = {"descr": self.dtype.str, "fortran_order": False, "shape": (self.length,)}
        np.lib.format.write_array_header_1_0(self._file, header)

    def append(self, values: Any) -> None:
        self._file.write(np.ascontiguousarray(values, self.dtype).data)
        self.length += len(values)


@kernel
def _spread(ids: np.ndarray, ends: np.ndarray, places: np.ndarray, marked: np.ndarray) -> None:
    """Copy each document's ids to its place."""
    start = 0
    for document in range(len(ends)):
        source, target = ids[start : ends[document]], marked[places[document] :]
        for position in range(len(source)):
            target[position] = source[position]
        start = ends[document]


def _with_markers(batch: EncodedBatch, layout: IdLayout, starts_document: bool) -> tuple[np.ndarray, np.ndarray]:
    """The ids with each `bos` and `eos` put in, and where the documents end among those."""
    opened = np.full(len(batch.ends) + 1, layout.bos is not None)  # the first document, and the one after each end
    opened[0] &= starts_document
    opened[-1] &= batch.leaves_document_open
    closed = np.full(len(batch.ends), layout.eos is not None)
    ends = batch.ends + np.cumsum(closed) + np.cumsum(opened[:-1])
    if not opened.any() and not closed.any():
        return batch.ids, ends
    marked = np.empty(len(batch.ids) + opened.sum() + closed.sum(), layout.dtype)
    starts = np.append(0, ends)
    _spread(batch.ids, np.append(batch.ends, len(batch.ids)), starts + opened, marked)
    marked[starts[opened]], marked[ends[closed] - 1] = layout.bos or 0, layout.eos or 0
    return marked, ends


def _write_shard(
    batches: Iterator[EncodedBatch], folder: Path, shard: int, layout: IdLayout, enough: float
) -> tuple[int, int, int]:
    """Take batches until there are `enough` tokens and a document has ended. Gives its documents, tokens and bytes."""
    with ExitStack() as files:
        tokens = GrowingArray(array_path(folder, "tokens", shard), layout.dtype, files)
        offsets = GrowingArray(array_path(folder, "offsets", shard), "<i8", files)
        sizes = GrowingArray(array_path(folder, "bytes", shard), "<i8", files)
        offsets.append([0])
        text_bytes, between_documents = 0, True
        for batch in batches:
            marked, ends = _with_markers(batch, layout, between_documents)
            offsets.append(tokens.length + ends)
            tokens.append(marked)
            sizes.append(batch.document_bytes)
            text_bytes += int(batch.document_bytes.sum())
            between_documents = not batch.leaves_document_open
            if between_documents and tokens.length >= enough:
                break
    return sizes.length, tokens.length, text_bytes


def _cut_at_last_end(batches: Iterable[EncodedBatch]) -> Iterator[EncodedBatch]:
    """Give an open document's ids a batch of their own, so that a shard can end before them."""
    for batch in batches:
        if len(batch.ends) and batch.leaves_document_open:
            yield batch._replace(ids=batch.ids[: batch.ends[-1]])
            yield EncodedBatch(batch.ids[batch.ends[-1] :], batch.ends[:0], batch.document_bytes[:0])
        else:
            yield batch


def _indexed_files(folder: Path) -> set[str]:
    """The index, and those of its shards whose arrays still agree with it and with each other.

    Only their headers and last offsets are read, as checksums would take another pass over all the ids.
    """
    try:
        index = ShardIndex.load(folder)
    except (OSError, TypeError, ValueError):
        return set()
    names = {INDEX}
    for shard in range(index.shards):
        paths = [array_path(folder, array, shard) for array in ("tokens", "offsets", "bytes")]
        with suppress(OSError, EOFError, ValueError, IndexError):
            tokens, offsets, sizes = (np.load(path, mmap_mode="r") for path in paths)
            if tokens.dtype == index.dtype and tokens.shape == (offsets[-1],) and offsets.shape == (sizes.size + 1,):
                names.update(path.name for path in paths)
    return names


TOKEN_SHARDS = Contents("token shards", [INDEX, *(f"{array}-?????.npy" for array in ARRAYS)], recognise=_indexed_files)


def write_shards(
    batches: Iterable[EncodedBatch], folder: Path, layout: IdLayout, shard_tokens: int | None = None
) -> ShardIndex:
    """Replace the folder's token shards. Without `shard_tokens` there is one, as there is without text."""
    remaining, enough = _cut_at_last_end(batches), shard_tokens or np.inf
    with replacing(folder, TOKEN_SHARDS) as scratch:
        counts = [_write_shard(remaining, scratch, 0, layout, enough)]
        for batch in remaining:
            counts.append(_write_shard(chain([batch], remaining), scratch, len(counts), layout, enough))
        documents, tokens, text_bytes = map(sum, zip(*counts, strict=True))
        index = ShardIndex(*layout, layout.dtype.name, len(counts), documents, tokens, text_bytes)
        index.save(scratch)
    return index
