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

from mergelab.kernels.cache import cached_bytes, fingerprint_of

Function = TypeVar("Function", bound=Callable[..., Any])
PARTS: list[Callable[..., Any]] = []  # what `inline` has marked, and Numba has not yet been told of
LLVM_LOCK = Lock()
RESULT = ctypes.c_int64 * 2
SUCCESSES = (0, -2)  # Numba's statuses for `return value` and for `return None`
FAILED = -(1 << 63)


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

    variant = repr((types, _target(), fingerprint_of(Path(__file__), "kernel")))
    content = cached_bytes(Path(function.__code__.co_filename), function.__qualname__, variant, compile_it)
    symbol, code = content.split(b"\n", 1)
    word_types = [ctypes.c_bool if isinstance(word, bool) else ctypes.c_int64 for word in words]
    return _linked(code, symbol.decode(), convention(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *word_types))


def _linked(code: bytes, symbol: str, prototype: Any) -> Any:
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    native = prototype(engine.get_function_address(symbol))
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

    def native_for(arguments: tuple[Any, ...]) -> tuple[Any, list[int]]:
        words: list[int] = []
        types = _flatten(arguments, words)
        native = loaded.get(types)
        if native is None:
            with LLVM_LOCK:
                if types not in loaded:
                    loaded[types] = _load(function, arguments, types, words, convention)
            native = loaded[types]
        return native, words

    @wraps(function)
    def call(*arguments: Any) -> Any:
        native, words = native_for(arguments)
        result, exception = RESULT(), RESULT()
        if native(result, exception, *words) not in SUCCESSES:
            raise IndexError(f"the kernel {function.__name__} went out of bounds")
        return _returned(function.__annotations__["return"], result)

    call.native_for = native_for  # type: ignore[attr-defined]
    return cast(Function, call)


@cache
def _unpacker(word_types: tuple[Any, ...]) -> Any:
    """Machine code that calls a kernel with the words of an array, of which the first is the kernel's address.

    It returns the kernel's integer, or FAILED.
    """
    types = ["i64", *("i8" if each is ctypes.c_bool else "i64" for each in word_types)]
    loads = "".join(
        f"%place{n} = getelementptr i64, ptr %words, i64 {n}\n%word{n} = load {name}, ptr %place{n}\n"
        for n, name in enumerate(types)
    )
    passed = ", ".join(f"{name} %word{n}" for n, name in enumerate(types) if n)
    source = f"""define i64 @unpack(ptr %words) {{
        %result = alloca [2 x i64]
        %exception = alloca [2 x i64]
        {loads}
        %kernel = inttoptr i64 %word0 to ptr
        %status = call i32 %kernel(ptr %result, ptr %exception, {passed})
        %value = load i64, ptr %result
        %succeeded = icmp eq i32 %status, 0
        %returned = select i1 %succeeded, i64 %value, i64 {FAILED}
        ret i64 %returned
    }}"""

    def compile_it() -> bytes:
        return llvm.Target.from_default_triple().create_target_machine().emit_object(llvm.parse_assembly(source))

    code = cached_bytes(Path(__file__), "_unpacker", repr((source, _target())), compile_it)
    return _linked(code, "unpack", ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p))


def bound(declared: Any, *arguments: Any) -> Callable[[], int]:
    """A kernel that returns an int, for many calls with the same arguments.

    A call then costs a third of a microsecond. Laying out some dozens of arrays anew would take a hundred times that.
    """
    native, words = declared.native_for(arguments)
    with LLVM_LOCK:
        unpack = _unpacker(native.argtypes[2:])
    array = (ctypes.c_int64 * (1 + len(words)))(ctypes.cast(native, ctypes.c_void_p).value, *words)  # type: ignore[misc]

    def call(kept_alive: Any = arguments) -> int:
        if (returned := unpack(array)) == FAILED:
            raise IndexError(f"the kernel {declared.__name__} went out of bounds")
        return returned

    return call
