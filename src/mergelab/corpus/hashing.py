"""A 64-bit hash of text that is the same in every process and on every machine."""

import numpy as np

from mergelab.corpus.blocks import TextBlock
from mergelab.kernels.calling import kernel


@kernel
def _hash_spans(text: np.ndarray, offsets: np.ndarray, seed: int, hashes: np.ndarray) -> None:
    """FNV-1a, and then SplitMix64's last step, so that every bit depends on the last byte too."""
    for span in range(len(hashes)):
        state = np.uint64(0xCBF29CE484222325) + np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
        for position in range(np.uint64(offsets[span]), np.uint64(offsets[span + 1])):
            state = (state ^ np.uint64(text[position])) * np.uint64(0x100000001B3)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        hashes[span] = state ^ (state >> np.uint64(31))


def hash_each(block: TextBlock, seed: int = 0) -> np.ndarray:
    hashes = np.empty(len(block.offsets) - 1, np.uint64)
    _hash_spans(block.data, block.offsets, seed % (1 << 63), hashes)
    return hashes
