"""How kernels are typed, compiled and cached.

Kernels allocate nothing, so they are compiled without reference counting.
"""

import gc
import hashlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeAliasType, cast, get_type_hints

import numba
import numpy as np
from numba.core import types

from sqlmine.runtime.progress import Progress
from sqlmine.runtime.scratch import cache_folder

Bytes = Annotated[np.ndarray, types.uint8[::1]]
Int32s = Annotated[np.ndarray, types.int32[::1]]
UInt32s = Annotated[np.ndarray, types.uint32[::1]]
Int64s = Annotated[np.ndarray, types.int64[::1]]
Floats = Annotated[np.ndarray, types.float64[::1]]
Matrix = Annotated[np.ndarray, types.int64[:, ::1]]
# Arrow's buffers are read-only. Writable arrays pass for these too.
ReadBytes = Annotated[np.ndarray, types.Array(types.uint8, 1, "C", readonly=True)]
ReadInt32s = Annotated[np.ndarray, types.Array(types.int32, 1, "C", readonly=True)]
ReadInt64s = Annotated[np.ndarray, types.Array(types.int64, 1, "C", readonly=True)]

_SCALARS = {int: types.int64, bool: types.boolean, float: types.float64}
_COMPILER = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_waiting: list[Any] = []
_preparing = threading.Lock()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A function that Python calls; it is compiled once and cached on disk."""
    with _configured("CACHE_DIR", str(_cache_for(function.__module__))):
        _waiting.append(dispatcher := _njit(function, cache=True))
    return dispatcher


def step[F: Callable[..., Any]](function: F) -> F:
    """A function that only kernels call."""
    return _njit(function, no_cpython_wrapper=True)


def inline[F: Callable[..., Any]](function: F) -> F:
    """A step so hot that passing its arguments would cost more than its work."""
    return _njit(function, no_cpython_wrapper=True, forceinline=True)


def view[F: Callable[..., Any]](function: F) -> F:
    """A step that returns part of an array, which Numba allows only if it is pasted in."""
    return _njit(function, inline="always")


def prepare_kernels(progress: Progress) -> None:
    """Load or compile the imported kernels for their annotated types, and for no others.

    Call it before sizing buffers, since the compiler needs memory too.
    """
    if not _waiting:
        return
    compiling = not all(any(Path(each.stats.cache_path).glob("*.nbi")) for each in _waiting)
    if compiling:
        progress.note("Compiling for this machine. This happens once.")
    # The compiler swallows Ctrl-C, so it works on a thread that the caller can abandon.
    outcome: Future[None] = Future()
    threading.Thread(target=_compile_waiting, args=[outcome], daemon=True).start()
    outcome.result()
    if compiling:
        gc.collect()  # the compiler leaves tens of megabytes in cycles


def _njit[F: Callable[..., Any]](function: F, **options: Any) -> F:
    # NUMBA_DISABLE_JIT is for the user's own code. Intrinsics cannot run as Python.
    with _configured("DISABLE_JIT", False):
        return cast(Any, numba.njit)(function, **_COMPILER, **options)


@contextmanager
def _configured(setting: str, value: object) -> Iterator[None]:
    """A setting of Numba's, which the rest of the process shares, changed for a while."""
    if (theirs := getattr(numba.config, setting)) == value:
        yield
        return
    setattr(numba.config, setting, value)
    try:
        yield
    finally:
        setattr(numba.config, setting, theirs)


def _compile_waiting(outcome: Future[None]) -> None:
    try:
        with _preparing, _configured("DISABLE_JIT", False):
            while _waiting:
                dispatcher = _waiting[0]
                arguments = _numba_types(dispatcher.py_func)
                try:
                    dispatcher.compile(arguments)
                except Exception:  # a damaged cache file can raise anything; a fault comes again
                    dispatcher.recompile()  # empties its cache
                    dispatcher.compile(arguments)
                dispatcher.disable_compile()
                del _waiting[0]
        outcome.set_result(None)
    except Exception as error:
        outcome.set_exception(error)


def _numba_types(annotated: Any) -> tuple[Any, ...]:
    """The types of a kernel's arguments, or of a named tuple's fields."""
    hints = get_type_hints(annotated, include_extras=True)
    found = []
    for name in inspect.signature(annotated).parameters:
        hint = hints.get(name)
        while isinstance(hint, TypeAliasType):
            hint = hint.__value__
        if hasattr(hint, "__metadata__"):
            found.append(cast(Any, hint).__metadata__[0])
        elif hasattr(hint, "_fields"):
            found.append(types.BaseTuple.from_types(_numba_types(hint), hint))
        elif hint in _SCALARS:
            found.append(_SCALARS[hint])
        else:
            raise TypeError(f"{annotated.__name__}'s {name}: {hint} has no type in a kernel.")
    return tuple(found)


@cache
def _cache_for(module: str) -> Path:
    # Numba misses edits to a callee in another file, so the key covers every file with a step.
    digest = hashlib.sha256(Path(str(sys.modules[module].__file__)).read_bytes())
    digest.update(_steps_source())
    return cache_folder() / "kernels" / digest.hexdigest()[:16]


@cache
def _steps_source() -> bytes:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    marks = (b"@step", b"@inline", b"@view", b"@intrinsic")
    return b"".join(source for source in sources if any(mark in source for mark in marks))
