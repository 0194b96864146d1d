"""Compiling a kernel with Numba, without reference counting, which makes passing a tuple of arrays free."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

from mergelab.kernels.instructions import (
    below_mask,
    bits_set,
    exchange,
    fence,
    least_of_sixteen,
    load_eight,
    lowest_bit,
    match_mask,
    prefetch,
    store_eight,
)

OPTIONS: Any = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "no_cpython_wrapper": True}


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return types.BaseTuple.from_types(list(map(_type_of, value)), type(value))
    return numba.typeof(value).copy(readonly=False) if isinstance(value, np.ndarray) else numba.typeof(value)


def object_code(function: Any, arguments: tuple[Any, ...], parts: list[Callable[..., Any]]) -> tuple[bytes, bytes]:
    """The kernel's symbol and its object file, for arguments of these types. Empties `parts`."""
    config: Any = numba.config
    disabled_by_user = config.DISABLE_JIT  # kernels are far too slow as plain Python, and rely on overflow
    config.DISABLE_JIT = False
    try:
        while parts:
            register_jitable(forceinline=True, **OPTIONS)(parts.pop())
        dispatcher: Any = numba.njit(tuple(map(_type_of, arguments)), **OPTIONS)(function)
    finally:
        config.DISABLE_JIT = disabled_by_user
    (compiled,) = dispatcher.overloads.values()
    _, _, (code, _) = compiled.library.serialize_using_object_code()
    return compiled.fndesc.mangled_name.encode(), code


def _address(context: Any, builder: Any, signature: Any, arguments: Any, checked_width: int = 0) -> Any:
    """The address of `array[index]`. With bounds checks on, `checked_width` elements from there must exist."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if checked_width and context.enable_boundscheck:
        for end in (index, builder.add(index, index.type(checked_width - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [index])


type_callable(prefetch)(lambda context: lambda array, index: types.void)
type_callable(load_eight)(lambda context: lambda data, index: types.uint64)
type_callable(store_eight)(lambda context: lambda data, index, value: types.void)
type_callable(match_mask)(lambda context: lambda data, index, byte: types.uint64)
type_callable(below_mask)(lambda context: lambda data, index, byte: types.uint64)
type_callable(least_of_sixteen)(lambda context: lambda numbers, index: types.uint32)
type_callable(exchange)(lambda context: lambda array, index, value: types.int64)
type_callable(fence)(lambda context: lambda: types.void)
type_callable(lowest_bit)(lambda context: lambda mask: types.int64)
type_callable(bits_set)(lambda context: lambda mask: types.int64)


@lower_builtin(prefetch, types.Array, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
    shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    instruction = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    builder.call(instruction, [address, *map(cgutils.int32_t, (0, 3, 1))])
    return context.get_dummy_value()


@lower_builtin(load_eight, types.Array, types.Integer)
def _load_eight(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, 8)
    return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)


@lower_builtin(store_eight, types.Array, types.Integer, types.uint64)
def _store_eight(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature, arguments, 8)
    builder.store(arguments[2], builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)
    return context.get_dummy_value()


def _comparison_mask(comparison: str, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = ir.VectorType(ir.IntType(8), 64)
    address = _address(context, builder, signature, arguments, 64)
    block = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
    wanted = context.cast(builder, arguments[2], signature.args[2], types.uint8)
    first = builder.insert_element(vector(ir.Undefined), wanted, cgutils.int32_t(0))
    repeated = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, 64)(None))
    return builder.bitcast(builder.icmp_unsigned(comparison, block, repeated), ir.IntType(64))


@lower_builtin(match_mask, types.Array, types.Integer, types.Integer)
def _match_mask(*lowering: Any) -> Any:
    return _comparison_mask("==", *lowering)


@lower_builtin(below_mask, types.Array, types.Integer, types.Integer)
def _below_mask(*lowering: Any) -> Any:
    return _comparison_mask("<", *lowering)


@lower_builtin(least_of_sixteen, types.Array, types.Integer)
def _least_of_sixteen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = ir.VectorType(cgutils.int32_t, 16)
    address = _address(context, builder, signature, arguments, 16)
    shape = ir.FunctionType(cgutils.int32_t, [vector])
    instruction = cgutils.get_or_insert_function(builder.module, shape, "llvm.vector.reduce.umin.v16i32")
    return builder.call(instruction, [builder.load(builder.bitcast(address, vector.as_pointer()), align=4)])


@lower_builtin(lowest_bit, types.uint64)
def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], cgutils.true_bit)


@lower_builtin(bits_set, types.uint64)
def _bits_set(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@lower_builtin(exchange, types.Array, types.Integer, types.Integer)
def _exchange(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = context.cast(builder, arguments[2], signature.args[2], types.int64)
    return builder.atomic_rmw("xchg", _address(context, builder, signature, arguments, 1), value, "acq_rel")


@lower_builtin(fence)
def _fence(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.fence("acq_rel")
    return context.get_dummy_value()
