"""Declaring kernels, and calling their cached machine code.

Importing Numba and loading a function from its own cache takes about a second and 150 MB, which is more than most
jobs need in all. So Numba is imported only to compile. Its object code is kept under the fingerprint of the source,
loaded with llvmlite, and called through ctypes, which releases the GIL.

A kernel allocates nothing: Python hands it its arrays. It takes arrays, integers, booleans and tuples of these, and
returns None, a bool, an int or a pair of ints, as its annotation says.
"""

import ctypes
import hashlib
import os
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numpy as np

from mergelab.files import atomic, cache_folder
from mergelab.fingerprint import code_fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])
PARTS: list[Callable[..., Any]] = []  # what `inline` has marked, and Numba has not yet been told of
LLVM_LOCK = Lock()


def inline(function: Function) -> Function:
    """A part of a kernel."""
    PARTS.append(function)
    return function


def kernel_cache(source: Path) -> Path:
    return cache_folder() / "kernels" / f"{source.stem}-{code_fingerprint(source)}"


def _flatten(value: Any, words: list[Any]) -> Any:
    """Add `value` to `words` as Numba's calling convention lays it out, and return what decides its type."""
    if isinstance(value, tuple):
        return tuple(_flatten(item, words) for item in value)
    if isinstance(value, np.ndarray):
        no_owner = 0, 0
        fields = *no_owner, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
        words += map(ctypes.c_int64, fields)
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.f_contiguous
    words.append(ctypes.c_bool(value) if isinstance(value, bool) else ctypes.c_int64(value))
    return type(value)


@cache
def _target() -> tuple[Any, ...]:
    """What machine code depends on besides its source. The nodes of a cluster may share one cache."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    options = sorted(item for item in os.environ.items() if item[0].startswith(("NUMBA_BOUNDSCHECK", "NUMBA_CPU")))
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), options


def _load(function: Callable[..., Any], arguments: tuple[Any, ...], types: Any, words: list[Any]) -> Any:
    """Of several processes that need a kernel, one compiles it and the others wait."""
    variant = hashlib.sha256(repr((types, _target())).encode()).hexdigest()[:16]
    path = kernel_cache(Path(function.__code__.co_filename)) / f"{function.__name__}-{variant}"
    if not path.is_file():
        from filelock import FileLock

        with FileLock(f"{path}.lock"):
            if not path.is_file():
                from mergelab.kernels.compiling import object_code

                with atomic(path) as partial:
                    partial.write_bytes(b"\n".join(object_code(function, arguments, PARTS)))
    symbol, code = path.read_bytes().split(b"\n", 1)
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *map(type, words))
    native: Any = prototype(engine.get_function_address(symbol.decode()))
    native.engine = engine  # which owns the code
    return native


def kernel(function: Function) -> Function:
    """A function that runs as machine code."""
    loaded: dict[Any, Any] = {}
    returns = function.__annotations__["return"]

    @wraps(function)
    def call(*arguments: Any) -> Any:
        words: list[Any] = []
        types = _flatten(arguments, words)
        if types not in loaded:
            with LLVM_LOCK:
                loaded[types] = loaded.get(types) or _load(function, arguments, types, words)
        result, exception = (ctypes.c_int64 * 2)(), (ctypes.c_void_p * 1)()
        if loaded[types](result, exception, *words) not in (0, -2):  # -2 stands for `return None`
            raise IndexError(f"the kernel {function.__name__} went out of bounds")
        return returns and (returns(result[0]) if returns in (bool, int) else tuple(result))

    return cast(Function, call)
