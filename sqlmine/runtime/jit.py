"""How kernels are compiled and cached, and the processor instructions that Numba lacks.

Kernels allocate nothing, so they are compiled without reference counting.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from sqlmine.runtime.scratch import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

_FLAGS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """A function that Python calls; it is compiled once and cached on disk."""
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_for(function.__module__))
    try:
        return cast(F, numba.njit(cache=True, **_FLAGS)(function))
    finally:
        numba.config.CACHE_DIR = theirs


def step(function: F) -> F:
    """A function that only kernels call."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_FLAGS)(function))


def inline(function: F) -> F:
    """A step so hot that passing its arguments would cost more than its work."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_FLAGS)(function))


@cache
def _cache_for(module: str) -> Path:
    # Numba misses edits to a callee in another file, so the key covers every file with a step.
    digest = hashlib.sha256(Path(str(sys.modules[module].__file__)).read_bytes())
    digest.update(_steps_source())
    return cache_folder() / "kernels" / digest.hexdigest()[:16]


@cache
def _steps_source() -> bytes:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return b"".join(source for source in sources if b"@step" in source or b"@inline" in source)


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def _lowest_bit(context: Any, word: Any) -> Any:
    never_zero = ir.Constant(ir.IntType(1), 1)
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], never_zero)


@intrinsic
def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, args: Any) -> None:
        data = target.make_array(array)(target, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        word = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, types.int64), generate


popcount = cast(Callable[[int], int], _popcount)
lowest_bit = cast(Callable[[int], int], _lowest_bit)
prefetch = cast(Callable[[Any, int], None], _prefetch)
