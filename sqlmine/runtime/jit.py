"""How kernels are declared and called.

Numba compiles a kernel in a process of its own (`compiler/`), to machine code that is cached on
disk. A run only loads that code (`machine_code.py`), and so never waits for Numba's import.
"""

import ctypes
import inspect
import struct
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Annotated, Any, NamedTuple, TypeAliasType, cast, get_args, get_type_hints

import numpy as np

from sqlmine.runtime.progress import Progress
lazy from sqlmine.runtime.machine_code import load_kernels


class Array(NamedTuple):
    """The type of a contiguous array that is passed to a kernel."""

    dtype: np.dtype
    dimensions: int = 1
    written: bool = True


Bytes = Annotated[np.ndarray, Array(np.dtype(np.uint8))]
Int32s = Annotated[np.ndarray, Array(np.dtype(np.int32))]
UInt32s = Annotated[np.ndarray, Array(np.dtype(np.uint32))]
Int64s = Annotated[np.ndarray, Array(np.dtype(np.int64))]
Floats = Annotated[np.ndarray, Array(np.dtype(np.float64))]
Matrix = Annotated[np.ndarray, Array(np.dtype(np.int64), dimensions=2)]
# Arrow's buffers are read-only. Writable arrays pass for these too.
ReadBytes = Annotated[np.ndarray, Array(np.dtype(np.uint8), written=False)]
ReadInt32s = Annotated[np.ndarray, Array(np.dtype(np.int32), written=False)]
ReadInt64s = Annotated[np.ndarray, Array(np.dtype(np.int64), written=False)]

# Numba's options for each function that it is to compile.
DECLARED: dict[Callable[..., Any], dict[str, Any]] = {}
KERNELS: list[Kernel] = []
# A kernel gets the address of its arguments three times: as pointers, integers and floats.
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_preparing = threading.Lock()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A function that Python calls. Its annotations are its compiled signature."""
    KERNELS.append(declared := Kernel(function))
    DECLARED[declared] = {}
    return cast(F, declared)


def step[F: Callable[..., Any]](function: F) -> F:
    """A function that kernels call."""
    DECLARED[function] = {}
    return function


def inline[F: Callable[..., Any]](function: F) -> F:
    """A step so hot that passing its arguments would cost more than its work."""
    DECLARED[function] = {"forceinline": True}
    return function


def view[F: Callable[..., Any]](function: F) -> F:
    """A step that returns part of an array, which Numba allows only if it is pasted in."""
    DECLARED[function] = {"inline": "always"}
    return function


def prepare_kernels(progress: Progress) -> None:
    """Load all imported kernels at once, and compile those that are not cached."""
    with _preparing:
        if waiting := [each for each in KERNELS if not each.entry]:
            for each, address in zip(waiting, load_kernels(waiting, progress), strict=True):
                each.entry = _ENTRY(address)


class Kernel:
    """Calls machine code, without the GIL. Arguments and results travel in one block of words."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function
        self.module, self.name = function.__module__, function.__name__
        self.entry: Callable[..., None] | None = None

    @cached_property
    def parameters(self) -> list[Any]:
        return parameter_types(self.__wrapped__)

    @cached_property
    def results(self) -> int:
        """How many integers it returns."""
        returned = get_type_hints(self.__wrapped__)["return"]
        return 0 if returned is type(None) else len(get_args(returned)) or 1

    def __call__(self, *arguments: Any) -> Any:
        if not self.entry:
            prepare_kernels(Progress())
        words: list[int] = []
        _flatten(self.parameters, arguments, words)
        block = (ctypes.c_int64 * max(len(words), self.results))(*words)
        self.entry(block, block, block)  # type: ignore[misc]
        return tuple(block[: self.results]) if self.results > 1 else block[0]


class Record(NamedTuple):
    """The type of a named tuple that is passed to a kernel."""

    kind: type
    fields: list[Any]


def parameter_types(annotated: Any) -> list[Any]:
    """For each parameter of a kernel or field of a named tuple: an Array, a Record or a scalar."""
    hints = get_type_hints(annotated, include_extras=True)

    def types() -> Iterator[Any]:
        for name in getattr(annotated, "_fields", None) or inspect.signature(annotated).parameters:
            hint: Any = hints.get(name)
            while isinstance(hint, TypeAliasType):
                hint = hint.__value__
            if hasattr(hint, "__metadata__"):
                yield hint.__metadata__[0]
            elif hasattr(hint, "_fields"):
                yield Record(hint, parameter_types(hint))
            elif hint in (int, bool, float):
                yield hint
            else:
                raise TypeError(f"{annotated.__name__}'s {name}: {hint} has no type in a kernel.")

    return list(types())


def _flatten(kinds: list[Any], values: Any, words: list[int]) -> None:
    for kind, value in zip(kinds, values, strict=True):
        if type(kind) is Array:
            flags = value.flags
            if (
                (value.dtype, value.ndim) != kind[:2]
                or not flags.c_contiguous
                or kind.written > flags.writeable
            ):
                raise TypeError(f"A kernel takes {kind}, not {value.dtype} {value.shape}\n{flags}")
            words += value.ctypes.data, *value.shape
        elif type(kind) is Record:
            _flatten(kind.fields, value, words)
        else:
            words += struct.unpack("q", struct.pack("d", value)) if kind is float else [int(value)]
