"""From ids back to bytes. The libraries' own decoders take several times as long as encoding, and give no offsets."""

import numpy as np

from mergelab.kernels.calling import kernel
from mergelab.kernels.instructions import load_eight, store_eight
from mergelab.tokenizer.encoders import Encodings, TokenTable

SLACK = 16  # kernels write and read this far past the end of a decoded text


@kernel
def _decoded_size(ids: np.ndarray, offsets: np.ndarray) -> int:
    size = 0
    for token in ids:
        size += offsets[np.uint64(token + 1)] - offsets[np.uint64(token)]
    return size


@kernel
def _decode(encodings: Encodings, table: TokenTable, text: np.ndarray, offsets: np.ndarray) -> None:
    position = 0
    for number in range(len(offsets) - 1):
        for token in encodings.ids[encodings.offsets[number] : encodings.offsets[number + 1]]:
            start = table.offsets[np.uint64(token)]
            length = table.offsets[np.uint64(token + 1)] - start
            store_eight(text, position, load_eight(table.surfaces, start))
            store_eight(text, position + 8, load_eight(table.surfaces, start + 8))
            for i in range(16, length, 8):
                store_eight(text, position + i, load_eight(table.surfaces, start + i))
            position += length
        offsets[number + 1] = position


def join_surfaces(encodings: Encodings, table: TokenTable) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of valid ids end to end, with SLACK after them, and where each encoding starts and the last ends."""
    text = np.zeros(_decoded_size(encodings.ids, table.offsets) + SLACK, np.uint8)
    offsets = np.zeros_like(encodings.offsets)
    _decode(encodings, table, text, offsets)
    return text, offsets
