"""Processor instructions and unchecked views that Numba lacks. Only kernels can call them."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

BLOCK = 16


def _address(context: Any, builder: Any, array: Any, args: Any) -> Any:
    return builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])


@intrinsic
def _popcount(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def _lowest_bit(typing: Any, word: Any) -> Any:
    never_zero = ir.Constant(ir.IntType(1), 1)
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], never_zero)


@intrinsic
def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, args), cgutils.voidptr_t)
        word = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, types.int64), generate


@intrinsic
def _load_word(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args)
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.int64(array, types.int64), generate


@intrinsic
def _copy_block(typing: Any, array: Any, source: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        block = ir.VectorType(cgutils.int32_t, BLOCK).as_pointer()
        origin, destination = (
            builder.bitcast(_address(context, builder, array, [args[0], at]), block)
            for at in args[1:]
        )
        builder.store(builder.load(origin, align=4), destination, align=4)

    return types.void(array, types.int64, types.int64), generate


@intrinsic
def _widen_block(typing: Any, array: Any, source: Any, added: Any, out: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        narrow, wide = (ir.VectorType(ir.IntType(bits), BLOCK) for bits in (32, 64))
        origin = builder.bitcast(_address(context, builder, array, args), narrow.as_pointer())
        destination = builder.bitcast(_address(context, builder, out, args[3:]), wide.as_pointer())
        first = builder.insert_element(wide(ir.Undefined), args[2], cgutils.int32_t(0))
        everywhere = builder.shuffle_vector(first, first, narrow([0] * BLOCK))
        values = builder.zext(builder.load(origin, align=4), wide)
        builder.store(builder.add(values, everywhere), destination, align=8)

    return types.void(array, types.int64, types.int64, out, types.int64), generate


def _span_of(element: Any) -> Any:
    @intrinsic
    def unchecked_view(typing: Any, array: Any, start: Any, length: Any) -> Any:
        result = array if element is None else element[::1]

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            view = context.make_array(result)(context, builder)
            data = builder.bitcast(_address(context, builder, array, args), view.data.type)
            size = context.get_constant(types.intp, result.dtype.bitwidth // 8)
            populate_array(view, data, [args[2]], [size], size, None)
            return view._getvalue()

        return result(array, types.int64, types.int64), generate

    return cast(Callable[[np.ndarray, int, int], np.ndarray], unchecked_view)


popcount = cast(Callable[[int], int], _popcount)
lowest_bit = cast(Callable[[int], int], _lowest_bit)
prefetch = cast(Callable[[np.ndarray, int], None], _prefetch)
# The eight bytes at any position of a byte array.
load_word = cast(Callable[[np.ndarray, int], int], _load_word)
# copy_block(array, source, target) copies BLOCK int32 values at once.
copy_block = cast(Callable[[np.ndarray, int, int], None], _copy_block)
# widen_block(array, source, added, out, target) writes BLOCK int32 values, plus `added`, as int64.
widen_block = cast(Callable[[np.ndarray, int, int, np.ndarray, int], None], _widen_block)
# span(array, start, length) is a slice without bounds checks; span32 reads that place as int32.
span = _span_of(None)
span32 = _span_of(types.int32)
# Read as unsigned, numbers index an array without Numba's test for negative positions.
indexes = _span_of(types.uint32)
