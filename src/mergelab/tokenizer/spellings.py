"""How the kernels tell what a token spells without holding any strings: by a polynomial hash of its characters.

The hash of two tokens joined is `left.hash * right.scale + right.hash`, in 64 bits.
"""

from collections.abc import Collection, Sequence

import numpy as np

from mergelab.kernels.calling import inline

BASE = 0x9E3779B97F4A7C15
# `scale` is BASE to the power of the token's length, and `utf8_size` is its size in tokenizer.json.
SPELLING = np.dtype([("hash", "u8"), ("scale", "u8"), ("utf8_size", "i8")])


def code_points(tokens: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The characters of all tokens end to end, and the offsets of the tokens."""
    codes = np.frombuffer("".join(tokens).encode("utf-32-le"), np.uint32)
    return codes, np.cumsum([0, *map(len, tokens)])


def spellings_of(tokens: Sequence[str]) -> np.ndarray:
    codes, offsets = code_points(tokens)
    lengths = np.diff(offsets)
    powers = np.cumprod(np.array([1, *[BASE] * lengths.max(initial=0)], np.uint64))
    characters_after = np.repeat(offsets[1:], lengths) - np.arange(1, len(codes) + 1)
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.cumsum((codes + np.uint64(1)) * powers[characters_after], out=sums[1:])
    spellings = np.empty(len(tokens), SPELLING)
    spellings["hash"], spellings["scale"] = np.diff(sums[offsets]), powers[lengths]
    spellings["utf8_size"] = list(map(len, map(str.encode, tokens)))
    return spellings


def sorted_hashes(tokens: Collection[str]) -> np.ndarray:
    return np.sort(spellings_of(list(tokens))["hash"])


@inline
def joined_hash(spellings: np.ndarray, left: int, right: int) -> np.uint64:
    return spellings[left].hash * spellings[right].scale + spellings[right].hash


@inline
def join_spellings(spellings: np.ndarray, left: int, right: int, joined: int) -> None:
    spellings[joined].hash = joined_hash(spellings, left, right)
    spellings[joined].scale = spellings[left].scale * spellings[right].scale
    spellings[joined].utf8_size = spellings[left].utf8_size + spellings[right].utf8_size


@inline
def find_hash(hashes: np.ndarray, wanted: np.uint64) -> int:
    """The index of `wanted` among sorted hashes, or -1."""
    low, high = 0, len(hashes)
    while low < high:
        middle = (low + high) >> 1
        if hashes[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low if low < len(hashes) and hashes[low] == wanted else -1
