"""Copying a model's safetensors files with other rows in the tensors that have one for each token.

A file is an 8-byte length, a JSON header of that length, and the tensors end to end. The library writes a file from
tensors that are all in memory. So the files are written here, with one tensor of rows in memory at a time.
"""

import json
from collections.abc import Iterator, Mapping
from math import prod
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import safetensors
import torch

from mergelab.adapting.model import Model, read_settings
from mergelab.adapting.options import WEIGHTS, WEIGHTS_INDEX
from mergelab.adapting.vocabulary import RowMap
from mergelab.errors import InputError
from mergelab.files import write_json
from mergelab.progress import with_progress

FLOAT_TYPES = {"F64": torch.float64, "F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}
CHUNK_BYTES = 16 << 20
METADATA = "__metadata__"


class StoredTensor(NamedTuple):
    file: Path
    name: str
    dtype: str
    shape: tuple[int, ...]
    start: int  # in the file
    size: int  # in bytes

    def read(self) -> torch.Tensor:
        data = np.fromfile(self.file, np.uint8, self.size, offset=self.start)
        return torch.from_numpy(data).view(FLOAT_TYPES[self.dtype]).reshape(self.shape)

    def chunks(self) -> Iterator[bytes]:
        with self.file.open("rb") as file:
            file.seek(self.start)
            for done in range(0, self.size, CHUNK_BYTES):
                yield file.read(min(CHUNK_BYTES, self.size - done))


def _read_header(path: Path) -> tuple[list[StoredTensor], dict[str, str] | None]:
    """A file's tensors in their order there, and its metadata."""
    try:
        with safetensors.safe_open(path, "numpy"):  # which checks the header against the file
            pass
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is no whole safetensors file ({error}). Fetch the model again.") from None
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
    metadata, tensors = header.pop(METADATA, None), []
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        start, end = entry["data_offsets"]
        tensors.append(StoredTensor(path, name, entry["dtype"], tuple(entry["shape"]), data_start + start, end - start))
    return tensors, metadata


def name_ending(name: str) -> str:
    """Files and classes differ in what goes before, as with `wte.weight` and `transformer.wte.weight`."""
    return ".".join(name.split(".")[-2:])


def token_axes(model: Model) -> dict[StoredTensor, int]:
    """The tensors with a row for each token, and the axis along which those lie.

    A length that equals the vocabulary's can be chance, so the model's class is built with a larger vocabulary to see
    which shapes follow it. A tensor that the class lacks, such as another task's head, is judged by its length.
    """
    size, larger = model.vocab_size, type(model.config).from_dict(model.config.to_dict())
    for config in (larger, larger.get_text_config(decoder=True)):
        config.update({key: size + 1 for key, value in vars(config).items() if "vocab_size" in key and value == size})
    before, after = (model.skeleton(config).state_dict() for config in (model.config, larger))
    known: dict[tuple[str, tuple[int, ...]], int | None] = {}
    for name, tensor in before.items():
        grown = np.flatnonzero(np.subtract(after[name].shape, tensor.shape)).tolist()
        if grown and [tensor.shape[axis] for axis in grown] != [size]:
            raise InputError(f"{name} in {model.name} has not just one row for each token. Choose another model.")
        known[name_ending(name), tuple(tensor.shape)] = min(grown, default=None)
    axes = {}
    for tensor in (tensor for file in model.weight_files for tensor in _read_header(model.folder / file)[0]):
        by_length = tensor.shape.index(size) if size in tensor.shape else None
        if (axis := known.get((name_ending(tensor.name), tensor.shape), by_length)) is None:
            continue
        if tensor.dtype not in FLOAT_TYPES:
            raise InputError(f"{tensor.name} in {model.name} is quantised. Adapt the model before you quantise it.")
        axes[tensor] = axis
    if not axes:
        raise InputError(f"no tensor in {model.name} has the {size:,} rows that its config names. Check the config.")
    return axes


def _rows(old: torch.Tensor, rows: RowMap, trained: torch.Tensor | None) -> Iterator[torch.Tensor]:
    """The new tensor, some rows at a time. `trained` has the rows of the new tokens."""
    step = max(CHUNK_BYTES // old[0].nbytes, 1)
    place = {number: position for position, number in enumerate(rows.new_ids)}
    means: dict[int, torch.Tensor] = {}  # the mean of all old rows is wanted many times, through one list
    for first in range(0, len(rows.sources), step):
        sources = rows.sources[first : first + step]
        chunk = old[[ids[0] for ids in sources]]
        for number, ids in enumerate(sources, first):
            if trained is not None and number in place:
                chunk[number - first] = trained[place[number]]
            elif len(ids) > step:
                if id(ids) not in means:
                    means[id(ids)] = sum(old[part].float().sum(0) for part in torch.tensor(ids).split(step)) / len(ids)
                chunk[number - first] = means[id(ids)]
            elif len(ids) > 1:
                chunk[number - first] = old[list(ids)].float().mean(0)
        yield chunk


def _resized_chunks(tensor: StoredTensor, axis: int, rows: RowMap, trained: torch.Tensor | None) -> Iterator[Any]:
    chunks = _rows(tensor.read().movedim(axis, 0), rows, trained)
    for chunk in chunks if axis == 0 else [torch.cat(list(chunks)).movedim(0, axis)]:
        yield chunk.contiguous().view(-1).view(torch.uint8).numpy()


def _write_header(file: IO[bytes], tensors: list[StoredTensor], metadata: dict[str, str] | None) -> None:
    header: dict[str, Any] = {METADATA: metadata} if metadata else {}
    start = 0
    for tensor in tensors:
        header[tensor.name] = {
            "dtype": tensor.dtype,
            "shape": tensor.shape,
            "data_offsets": [start, start + tensor.size],
        }
        start += tensor.size
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)  # so that the tensors are aligned
    file.write(len(text).to_bytes(8, "little") + text)


def _resized(tensor: StoredTensor, axis: int, length: int) -> StoredTensor:
    shape = (*tensor.shape[:axis], length, *tensor.shape[axis + 1 :])
    return tensor._replace(shape=shape, size=prod(shape) * FLOAT_TYPES[tensor.dtype].itemsize)


def write_weights(
    model: Model, axes: Mapping[StoredTensor, int], rows: RowMap, trained: Mapping[str, torch.Tensor], folder: Path
) -> None:
    """The new tokens' rows are the means of their parts, unless `trained` has them, by the name of their tensor.

    With `trained`, the folder has been written before, and only the files that change are written again.
    """
    resized = {tensor: _resized(tensor, axis, len(rows.sources)) for tensor, axis in axes.items()}

    def chunks(tensors: list[StoredTensor]) -> Iterator[Any]:
        for tensor in tensors:
            if tensor in axes:
                yield from _resized_chunks(tensor, axes[tensor], rows, trained.get(tensor.name))
            else:
                yield from tensor.chunks()

    for name in model.weight_files:
        tensors, metadata = _read_header(model.folder / name)
        if trained and axes.keys().isdisjoint(tensors):
            continue
        (folder / name).unlink(missing_ok=True)  # a model may still have it mapped
        with (folder / name).open("wb") as file:
            _write_header(file, [resized.get(tensor, tensor) for tensor in tensors], metadata)
            file.writelines(with_progress(chunks(tensors), name))
    if not (model.folder / WEIGHTS).is_file():
        index = read_settings(model.folder / WEIGHTS_INDEX)
        totals = index.setdefault("metadata", {})
        if "total_size" in totals:
            totals["total_size"] += sum(new.size - old.size for old, new in resized.items())
        if "total_parameters" in totals:
            totals["total_parameters"] += sum(prod(new.shape) - prod(old.shape) for old, new in resized.items())
        write_json(folder / WEIGHTS_INDEX, index)
