"""From a kernel's Python to LLVM's code, by Numba, and from that to an object file."""

import ctypes
import itertools
import re
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, cast

import llvmlite.binding as llvm
import numba
from numba import types

from sqlmine.runtime import intrinsics
from sqlmine.runtime.compiler.intrinsics import GENERATORS, array_at
from sqlmine.runtime.jit import DECLARED, Array, Kernel, Record
from sqlmine.runtime.machine_code import Target, symbol

# Kernels allocate nothing and raise nothing, so their code needs none of Numba's runtime.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_BLOCK = [types.CPointer(each) for each in (types.voidptr, types.int64, types.float64)]


def to_llvm(kernel: Kernel) -> tuple[str, str]:
    """The code of a C function that unpacks a block of arguments for the kernel, and its name."""
    names: dict[str, Any] = {"kernel": _dispatchers()[kernel], "array_at": array_at}
    call = f"kernel({_unpacked(kernel.parameters, itertools.count(), names)})"
    results = ", ".join(f"integers[{at}]" for at in range(kernel.results)) or "_"
    exec(f"def entry(pointers, integers, floats):\n    {results} = {call}", names)
    compiled = cast(Any, numba.cfunc)(types.void(*_BLOCK), _nrt=False)(names["entry"])
    # Hashes need integers to wrap around, and Numba promises LLVM that they do not ("nsw").
    return re.sub(r"\b(add|sub|mul) nsw ", r"\1 ", compiled.inspect_llvm()), compiled.native_name


def object_code(code: tuple[str, str], kernel: Kernel, target: Target) -> bytes:
    module, machine = llvm.parse_assembly(code[0]), target.machine()
    for value in (*module.functions, *module.global_variables):
        if value.name == code[1]:
            value.name = symbol(kernel)
        elif not value.is_declaration:
            value.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    for value in (*module.functions, *module.global_variables):
        outside = value.is_declaration and not value.name.startswith("llvm.")
        if outside and not hasattr(ctypes.CDLL(None), value.name):
            raise TypeError(f"{kernel.name} needs {value.name} of Numba's runtime.")
    return machine.emit_object(module)


def _unpacked(kinds: list[Any], places: Iterator[int], names: dict[str, Any]) -> str:
    """Source text for the values that `jit.Kernel` has put into the block."""

    def named(value: object) -> str:
        names[name := f"known_{len(names)}"] = value
        return name

    def unpacked(kind: Any) -> str:
        if type(kind) is Record:
            return f"{named(kind.kind)}({_unpacked(kind.fields, places, names)})"
        place = next(places)
        if type(kind) is Array:
            shape = "".join(f"integers[{next(places)}], " for _ in range(kind.dimensions))
            return f"array_at(pointers[{place}], ({shape}), {named(kind.dtype)})"
        return {int: "integers[{}]", bool: "integers[{}] != 0", float: "floats[{}]"}[kind].format(
            place
        )

    return ", ".join(map(unpacked, kinds))


@cache
def _dispatchers() -> dict[Any, Any]:
    """Numba's twin of each declared function. Every module's name for one now means the twin."""
    twins = {getattr(intrinsics, name): generator for name, generator in GENERATORS.items()}
    for declared, options in DECLARED.items():
        function = getattr(declared, "__wrapped__", declared)
        twins[declared] = numba.njit(function, **_OPTIONS, **options)
    by_identity = {id(declared): twin for declared, twin in twins.items()}
    for module in {getattr(each, "__wrapped__", each).__module__ for each in DECLARED}:
        names = vars(sys.modules[module])
        names |= {name: by_identity[id(it)] for name, it in names.items() if id(it) in by_identity}
    return twins
