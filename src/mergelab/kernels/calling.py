"""Declaring kernels, and calling their cached machine code.

Importing Numba and loading a function from its own cache takes about a second and 150 MB, which is more than most
jobs need in all. So Numba is imported only to compile. Its object code is kept under the fingerprint of the source,
loaded with llvmlite, and called through ctypes, which releases the GIL.

A kernel allocates nothing: Python hands it its arrays. It takes arrays, integers, booleans and tuples of these, and
returns None, a bool, an int or a pair of ints, as its annotation says.
"""

import ctypes
import operator
import os
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numpy as np

from mergelab.fingerprint import code_fingerprint
from mergelab.kernels.cache import cached_bytes

Function = TypeVar("Function", bound=Callable[..., Any])
PARTS: list[Callable[..., Any]] = []  # what `inline` has marked, and Numba has not yet been told of
LLVM_LOCK = Lock()
RESULT = ctypes.c_int64 * 2
SUCCESSES = (0, -2)  # Numba's statuses for `return value` and for `return None`


def inline(function: Function) -> Function:
    """A part of a kernel."""
    PARTS.append(function)
    return function


def _flatten(value: Any, words: list[int]) -> Any:
    """Add `value` to `words` as Numba's calling convention lays it out, and return what decides its type."""
    if isinstance(value, np.ndarray):
        no_owner = 0, 0
        words += (*no_owner, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides)
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), *[_flatten(item, words) for item in value]
    words.append(value if isinstance(value, bool) else operator.index(value))
    return type(value)


@cache
def _target() -> tuple[Any, ...]:
    """What machine code depends on besides its source. The nodes of a cluster may share one cache."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    options = sorted(item for item in os.environ.items() if item[0].startswith(("NUMBA_BOUNDSCHECK", "NUMBA_CPU")))
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), options


def _load(
    function: Callable[..., Any], arguments: tuple[Any, ...], types: Any, words: list[int], convention: Any
) -> Any:
    def compile_it() -> bytes:
        from mergelab.kernels.compiling import object_code

        return b"\n".join(object_code(function, arguments, PARTS))

    variant = repr((types, _target(), code_fingerprint(Path(__file__), "kernel")))
    content = cached_bytes(Path(function.__code__.co_filename), function.__qualname__, variant, compile_it)
    symbol, code = content.split(b"\n", 1)
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    word_types = [ctypes.c_bool if isinstance(word, bool) else ctypes.c_int64 for word in words]
    prototype = convention(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *word_types)
    native: Any = prototype(engine.get_function_address(symbol.decode()))
    native.engine = engine  # which owns the code
    return native


def _returned(annotation: Any, result: Any) -> Any:
    """What a kernel wrote to `result`, as the type that its return annotation names."""
    if annotation is None:
        return None
    if annotation in (bool, int):
        return annotation(result[0])
    return result[0], result[1]


def kernel(function: Function) -> Function:
    """A function that runs as machine code, while other threads go on."""
    return _as_machine_code(function, ctypes.CFUNCTYPE)


def brief_kernel(function: Function) -> Function:
    """A kernel that keeps Python's global lock. With many threads, getting it back takes some 50 microseconds."""
    return _as_machine_code(function, ctypes.PYFUNCTYPE)


def _as_machine_code(function: Function, convention: Any) -> Function:
    loaded: dict[Any, Any] = {}  # by the types of the arguments

    @wraps(function)
    def call(*arguments: Any) -> Any:
        words: list[int] = []
        types = _flatten(arguments, words)
        native = loaded.get(types)
        if native is None:
            with LLVM_LOCK:
                if types not in loaded:
                    loaded[types] = _load(function, arguments, types, words, convention)
            native = loaded[types]
        result, exception = RESULT(), RESULT()
        if native(result, exception, *words) not in SUCCESSES:
            raise IndexError(f"the kernel {function.__name__} went out of bounds")
        return _returned(function.__annotations__["return"], result)

    return cast(Function, call)
