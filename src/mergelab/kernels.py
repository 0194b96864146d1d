"""Decorators for Numba kernels, and the few machine instructions that they use.

Kernels allocate nothing: Python hands them their arrays. So they are compiled without reference counting, which
makes passing a named tuple of arrays free. Numba's own cache overlooks a change in a function that a kernel calls
from another file, so each module's kernels are cached in a folder named after the fingerprint of its code.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from mergelab.files import cache_folder
from mergelab.fingerprint import code_fingerprint

OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inline(function: Callable[..., Any]) -> Any:
    """A part of a kernel, which only kernels call."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, **OPTIONS)


def kernel(function: Callable[..., Any]) -> Any:
    """A kernel that Python calls. Of several processes that need it, one compiles it and the others wait."""
    folder = kernel_cache(Path(function.__code__.co_filename))
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)  # type: ignore[attr-defined]
    try:
        dispatcher: Any = numba.njit(function, cache=True, **OPTIONS)
    finally:
        numba.config.CACHE_DIR = users_folder  # type: ignore[attr-defined]
    load_or_compile = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        if any(folder.glob(f"*/*.{function.__name__}-*.nbc")):
            return load_or_compile(signature)
        with global_compiler_lock, _compile_lock(folder):
            return load_or_compile(signature)

    dispatcher.compile = compile_once
    return dispatcher


def kernel_cache(source: Path) -> Path:
    checked = "-checked" if numba.config.BOUNDSCHECK else ""  # type: ignore[attr-defined]
    return cache_folder() / "kernels" / f"{source.stem}-{code_fingerprint(source)}{checked}"


@cache
def _compile_lock(folder: Path) -> Any:
    from filelock import FileLock

    return FileLock(folder / "lock", thread_local=False)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, checked_width: int = 0) -> Any:
    """The address of `array[index]`. With bounds checks on, `checked_width` elements from there must exist."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if checked_width and context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(checked_width - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [index])


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        instruction = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(instruction, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, index), generate


@intrinsic
def load_eight(typing_context: Any, data: Any, index: Any) -> Any:
    """`data[index:index + 8]` as one little-endian uint64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, 8)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, index), generate


@intrinsic
def match_mask(typing_context: Any, data: Any, index: Any, byte: Any) -> Any:
    """A uint64 whose bit `i` says whether `data[index + i] == byte`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        address = _address(context, builder, signature, arguments, 64)
        block = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        wanted = context.cast(builder, arguments[2], signature.args[2], types.uint8)
        first = builder.insert_element(vector(ir.Undefined), wanted, cgutils.int32_t(0))
        repeated = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, 64)(None))
        return builder.bitcast(builder.icmp_unsigned("==", block, repeated), ir.IntType(64))

    return types.uint64(data, index, byte), generate


@intrinsic
def lowest_bit(typing_context: Any, mask: Any) -> Any:
    """The position of the lowest set bit of a uint64 that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), generate
