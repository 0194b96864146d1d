"""Checkpoints: plain arrays and one JSON header in a .npz file. Nothing in them is pickled."""

import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from mergelab.errors import InputError
from mergelab.files import PathLike, atomic

FORMAT = 1


def save_checkpoint(path: PathLike, header: Mapping[str, Any], **groups: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {f"{group}/{name}": array for group in groups for name, array in groups[group].items()}
    encoded = json.dumps({"format": FORMAT, **header}, allow_nan=False).encode()
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, header=np.frombuffer(encoded, np.uint8), **arrays)


def load_checkpoint(path: PathLike, *groups: str) -> tuple[dict[str, Any], list[dict[str, np.ndarray]]]:
    """The header, and the arrays of each of `groups` by name."""
    try:
        with np.load(path, allow_pickle=False) as file:
            header = json.loads(file["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']}, and this version reads {FORMAT}")
            return header, [
                {key.removeprefix(f"{group}/"): file[key] for key in file if key.startswith(f"{group}/")}
                for group in groups
            ]
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read as a checkpoint: {error}. Delete it to train afresh.") from None
