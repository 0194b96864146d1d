"""Where a model runs.

XLA's CPU threads change the order of sums, and so the result. Here XLA computes on the calling thread alone, and work
is cut into pieces of a fixed size that a pool of our own shares out. That keeps a job to its threads as well.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax

from mergelab.errors import InputError
from mergelab.kernels.threads import Item, Result, map_in_order

AMPERE = 8.0  # the first compute capability with bfloat16


class Device:
    """The CPU or one GPU. JAX reads its options once, so make a Device before anything else computes with JAX."""

    def __init__(self, kind: str = "auto", threads: int = 1, deterministic: bool = True) -> None:
        os.environ["PJRT_NPROC"] = "1"
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # jobs may share a GPU
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        try:
            self._device = jax.devices(None if kind == "auto" else kind)[0]
        except RuntimeError as error:
            raise InputError(
                f"model.device is {kind}, but JAX cannot use one ({error}). Install jax[cuda13], or set 'device: cpu'."
            ) from None
        self.name = self._device.device_kind
        self.is_cpu = self._device.platform == "cpu"
        is_nvidia = "cuda" in self._device.client.platform_version
        self.has_bfloat16 = is_nvidia and float(self._device.compute_capability) >= AMPERE
        # cuBLAS multiplies as fast as the kernels that XLA would try out, and needs no compiling.
        self._flags = {"xla_gpu_deterministic_ops": deterministic, "xla_gpu_enable_triton_gemm": False}
        self._threads = threads if self.is_cpu else 1
        self._pool = ThreadPoolExecutor(self._threads)

    def put(self, arrays: Any) -> Any:
        return jax.device_put(arrays, self._device)

    def compile(self, function: Callable[..., Any], **options: Any) -> Any:
        return jax.jit(function, compiler_options=None if self.is_cpu else self._flags, **options)

    def map(self, function: Callable[[Item], Result], pieces: Iterable[Item]) -> Iterator[Result]:
        """The results in order. Only a few wait in memory at a time."""
        if self._threads == 1:
            return map(function, pieces)
        return map_in_order(self._pool, function, pieces, 2 * self._threads)
