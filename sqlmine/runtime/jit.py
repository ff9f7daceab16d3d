"""How kernels are typed, compiled and cached.

Kernels allocate nothing, so they are compiled without reference counting.
"""

import gc
import hashlib
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, cast, get_type_hints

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
# Arrow's buffers are read-only. Writable arrays pass for these too.
ReadBytes = Annotated[np.ndarray, types.Array(types.uint8, 1, "C", readonly=True)]
ReadInt32s = Annotated[np.ndarray, types.Array(types.int32, 1, "C", readonly=True)]
ReadInt64s = Annotated[np.ndarray, types.Array(types.int64, 1, "C", readonly=True)]

_waiting: list[Any] = []
_preparing = threading.Lock()
_njit = partial(
    cast(Any, numba.njit), nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True
)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """A function that Python calls; it is compiled once and cached on disk."""
    config: Any = numba.config
    theirs, config.CACHE_DIR = config.CACHE_DIR, str(_cache_for(function.__module__))
    try:
        dispatcher = _njit(cache=True)(function)
    finally:
        config.CACHE_DIR = theirs
    _waiting.append(dispatcher)
    return cast(F, dispatcher)


def step[F: Callable[..., Any]](function: F) -> F:
    """A function that only kernels call."""
    return cast(F, _njit(no_cpython_wrapper=True)(function))


def inline[F: Callable[..., Any]](function: F) -> F:
    """A step so hot that passing its arguments would cost more than its work."""
    return cast(F, _njit(no_cpython_wrapper=True, forceinline=True)(function))


def view[F: Callable[..., Any]](function: F) -> F:
    """A step that returns part of an array, which Numba allows only if it is pasted in."""
    return cast(F, _njit(inline="always")(function))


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


def _compile_waiting(outcome: Future[None]) -> None:
    try:
        with _preparing:
            while _waiting:
                dispatcher = _waiting[0]
                if (arguments := _numba_types(dispatcher.py_func)) is not None:
                    dispatcher.compile(arguments)
                    dispatcher.disable_compile()
                del _waiting[0]
        outcome.set_result(None)
    except Exception as error:
        outcome.set_exception(error)


def _numba_types(annotated: Any) -> tuple[Any, ...] | None:
    hints = get_type_hints(annotated, include_extras=True)
    hints.pop("return", None)
    found = tuple(_numba_type(hint) for hint in hints.values())
    return None if any(each is None for each in found) else found


def _numba_type(hint: Any) -> Any:
    if hasattr(hint, "__metadata__"):
        return hint.__metadata__[0]
    if hasattr(hint, "_fields") and (members := _numba_types(hint)):
        return types.BaseTuple.from_types(members, hint)
    return {int: types.int64, bool: types.boolean, float: types.float64}.get(hint)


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
