"""What the few machine instructions in kernels mean. `compiling` replaces each function with its instruction."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

signed = cast(Callable[[Any], int], np.int64)  # in a kernel, an `int` is just that


def prefetch(array: np.ndarray, index: Any) -> None:
    """Start loading `array[index]` into the cache. Any index is safe."""


def load_eight(data: np.ndarray, index: Any) -> np.uint64:
    return data[index : index + 8].view("<u8")[0]


def store_eight(data: np.ndarray, index: Any, value: np.uint64) -> None:
    data[index : index + 8].view("<u8")[0] = value


def match_mask(data: np.ndarray, index: Any, byte: int) -> np.uint64:
    """Bit `i` says whether `data[index + i] == byte`."""
    return np.packbits(data[index : index + 64] == byte, bitorder="little").view("<u8")[0]


def below_mask(data: np.ndarray, index: Any, byte: int) -> np.uint64:
    """Bit `i` says whether `data[index + i] < byte`."""
    return np.packbits(data[index : index + 64] < byte, bitorder="little").view("<u8")[0]


def least_of_sixteen(numbers: np.ndarray, index: Any) -> np.uint32:
    return numbers[index : index + 16].min()


def lowest_bit(mask: np.uint64) -> int:
    """The position of the lowest set bit of a mask that is not zero."""
    return (int(mask) & -int(mask)).bit_length() - 1


def bits_set(mask: np.uint64) -> int:
    return int(mask).bit_count()


def exchange(array: np.ndarray, index: Any, value: int) -> int:
    """Set an int64 and return what it was, in one step that no other thread can come between. It is a `fence` too."""
    old, array[index] = array[index], value
    return old


def fence() -> None:
    """Writes are not moved across this, and nor are reads. So whoever reads a later write can read the earlier."""
