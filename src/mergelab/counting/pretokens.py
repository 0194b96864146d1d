"""How pre-tokens are held: as UTF-8 end to end, with piece `i` at `offsets[i]:offsets[i + 1]`, and then padding."""

from typing import Any

import numpy as np

from mergelab.kernels.calling import kernel

METASPACE = "▁"
METASPACE_BYTES = tuple(METASPACE.encode())
PADDING = bytes(64)  # kernels read this far past the end of a text
BLANK, NEWLINE = b" \n"


def padded(text: Any) -> np.ndarray:
    return np.concatenate([np.frombuffer(text, np.uint8), np.frombuffer(PADDING, np.uint8)])


@kernel
def _mark_spaces(text: np.ndarray, offsets: np.ndarray, marked: np.ndarray, marked_offsets: np.ndarray) -> None:
    size = 0
    for document in range(len(offsets) - 1):
        position, end = offsets[document], offsets[document + 1]
        while position < end:
            byte, length = text[position], 1
            if (byte, text[position + 1], text[position + 2]) == METASPACE_BYTES:
                byte, length = BLANK, 3
            if size == marked_offsets[document] and byte != BLANK:
                marked[size] = BLANK
                size += 1
            marked[size] = byte
            size += 1
            position += length
        marked_offsets[document + 1] = size


def mark_spaces(text: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Padded documents as metaspace sees them, with a plain space standing for `▁` so that word counts stay small."""
    marked = np.empty(offsets[-1] - offsets[0] + len(offsets) + len(PADDING), np.uint8)
    marked_offsets = np.zeros(len(offsets), np.int64)
    _mark_spaces(text, offsets, marked, marked_offsets)
    return marked, marked_offsets


def pretoken_offsets(text: bytes, design: str) -> np.ndarray:
    import importlib

    return importlib.import_module("mergelab.counting.pre_tokenizer").PreTokenizer.named(design).split(text)
