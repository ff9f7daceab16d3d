"""The LLVM code of the functions that `runtime/intrinsics.py` declares."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from sqlmine.runtime.intrinsics import BLOCK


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


def _array(context: Any, builder: Any, kind: Any, address: Any, shape: list[Any]) -> Any:
    """A contiguous array that owns nothing."""
    view = context.make_array(kind)(context, builder)
    strides = [
        size := context.get_constant(types.intp, context.get_abi_sizeof(view.data.type.pointee))
    ]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(address, view.data.type)
    context.populate_array(
        view, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return view._getvalue()


@intrinsic
def array_at(typing: Any, pointer: Any, shape: Any, dtype: Any) -> Any:
    result = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _array(context, builder, result, args[0], cgutils.unpack_tuple(builder, args[1]))

    return result(pointer, shape, dtype), generate


def _span_of(element: Any) -> Any:
    @intrinsic
    def unchecked_view(typing: Any, array: Any, start: Any, length: Any) -> Any:
        result = array if element is None else element[::1]

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = _address(context, builder, array, args)
            return _array(context, builder, result, address, [args[2]])

        return result(array, types.int64, types.int64), generate

    return unchecked_view


GENERATORS = {
    "popcount": _popcount,
    "lowest_bit": _lowest_bit,
    "prefetch": _prefetch,
    "load_word": _load_word,
    "copy_block": _copy_block,
    "widen_block": _widen_block,
    "span": _span_of(None),
    "span32": _span_of(types.int32),
    "indexes": _span_of(types.uint32),
}
