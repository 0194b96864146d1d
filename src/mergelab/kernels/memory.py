"""Large arrays for kernels, straight from the operating system."""

import math
import mmap
from contextlib import suppress
from typing import Any

import numpy as np

HUGE_PAGES_FROM = 4 << 20


def zeroed(shape: int | tuple[int, ...], dtype: Any, huge_pages: bool = True) -> np.ndarray:
    """Aligned to a page. It takes memory only where it is written, and gives it all back, which malloc would not."""
    count = math.prod(shape) if isinstance(shape, tuple) else shape
    memory = mmap.mmap(-1, max(count * np.dtype(dtype).itemsize, 1), mmap.MAP_PRIVATE)
    if huge_pages and len(memory) >= HUGE_PAGES_FROM:
        with suppress(AttributeError, OSError):  # only Linux has them
            memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype, count).reshape(shape)


def sparse(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Room for the worst case, of which little is written as a rule. So it takes memory in small pages."""
    return zeroed(shape, dtype, huge_pages=False)
