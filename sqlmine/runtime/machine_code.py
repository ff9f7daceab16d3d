"""The cache of compiled kernels: an object file for each kernel and family of processors."""

import hashlib
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding as llvm

from sqlmine.errors import RunError
from sqlmine.options.values import MIB
from sqlmine.runtime import memory
from sqlmine.runtime.jit import Kernel
from sqlmine.runtime.progress import Progress
from sqlmine.runtime.scratch import cache_folder, configured_cache_folder

_MEMORY_PER_COMPILER = 512 * MIB
_MOST_COMPILERS = 4
# Files with steps, or with a part of the compiler.
_SHARED_CODE = re.compile(rb"\n(@step|@inline|@view|import llvmlite|from llvmlite|class Kernel:)")


class Target(NamedTuple):
    """A family of processors. Code for it runs on any processor that has its features."""

    name: str
    cpu: str
    features: str

    def machine(self) -> llvm.TargetMachine:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        features = ",".join(f"+{feature}" for feature in self.features.split())
        target = llvm.Target.from_triple(llvm.get_process_triple())
        return target.create_target_machine(self.cpu, features, opt=3, jit=True)


_V2 = "popcnt sse4.2 ssse3 cx16"
_V3 = f"{_V2} avx2 bmi bmi2 fma f16c lzcnt movbe"
_V4 = f"{_V3} avx512f avx512bw avx512cd avx512dq avx512vl avx512vpopcntdq"
# The fastest first.
TARGETS = [Target(platform.machine(), "generic", "")]
if platform.machine() == "x86_64":
    TARGETS[:0] = (
        Target(f"x86-64-v{n}", f"x86-64-v{n}", each) for n, each in [(4, _V4), (3, _V3), (2, _V2)]
    )


@cache
def usable_targets() -> list[Target]:
    """Those of this processor. SQLMINE_CPU names the best to use, to try an older one's code."""
    has = llvm.get_host_cpu_features() if len(TARGETS) > 1 else {}
    names = [target.name for target in TARGETS]
    best = names.index(named) if (named := os.environ.get("SQLMINE_CPU")) in names else 0
    return [each for each in TARGETS[best:] if all(map(has.get, each.features.split()))]


def load_kernels(kernels: Sequence[Kernel], progress: Progress) -> list[int]:
    """The address of each one's code in this process."""
    target = usable_targets()[0]
    if missing := [each for each in kernels if not cached_code(each, target)]:
        progress.note("Compiling for this machine. This happens once.")
        run_compilers(missing, [target])
    engine = _engine()
    for each in kernels:
        engine.add_object_file(llvm.ObjectFileRef.from_data(cached_code(each, target)))
    engine.finalize_object()
    return [engine.get_function_address(symbol(each)) for each in kernels]


def run_compilers(kernels: Sequence[Kernel], targets: Sequence[Target]) -> None:
    """Fill the cache. Each process goes through all the kernels, and takes those that are free."""
    room = memory.allowed() // _MEMORY_PER_COMPILER
    processes = max(min(os.process_cpu_count() or 1, room, len(kernels), _MOST_COMPILERS), 1)
    names = [f"{each.module}:{each.name}" for each in kernels]
    command = [sys.executable, "-m", "sqlmine.runtime.compiler", str(cache_folder())]
    command.append(",".join(target.name for target in targets))
    environment = {name: value for name, value in os.environ.items() if "NUMBA_" not in name}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    with ExitStack() as stack:
        errors = stack.enter_context(tempfile.TemporaryFile())
        compilers = []
        for number in range(processes):
            # From both ends, since neighbours share steps, which a process compiles only once.
            own = command + (names if number % 2 else names[::-1])
            streams = {"stdin": subprocess.DEVNULL, "stdout": errors, "stderr": errors}
            compilers.append(stack.enter_context(subprocess.Popen(own, env=environment, **streams)))  # type: ignore[call-overload]
            stack.callback(compilers[-1].kill)
        if any(compiler.wait() for compiler in compilers):
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()[-2000:] or "it was killed"
            raise RunError(f"The compiler failed: {said}")


def cached_code(kernel: Kernel, target: Target, *folders: Path) -> bytes | None:
    """None if the file is missing or damaged. The user's cache serves even if it is read-only."""
    for folder in folders or filter(None, (configured_cache_folder(), cache_folder())):
        with suppress(OSError):
            content = code_file(folder, kernel, target).read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return content[32:]
    return None


def save_code(folder: Path, kernel: Kernel, target: Target, code: bytes) -> None:
    """The caller holds the kernel's lock. A reader takes a file that is cut short for missing."""
    code_file(folder, kernel, target).write_bytes(hashlib.sha256(code).digest() + code)


def code_file(folder: Path, kernel: Kernel, target: Target) -> Path:
    return folder / "kernels" / f"{symbol(kernel)}.{target.name}.o"


def symbol(kernel: Kernel) -> str:
    """Its name in the cache and in its object file. It changes with any code that it may call."""
    return f"{kernel.name.lstrip('_')}_{_digest(kernel.module)}"


@cache
def _digest(module: str) -> str:
    own = Path(str(sys.modules[module].__file__)).read_bytes()
    return hashlib.sha256(_shared_digest() + own).hexdigest()[:16]


@cache
def _shared_digest() -> bytes:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(filter(_SHARED_CODE.search, sources))).digest()


@cache
def _engine() -> llvm.ExecutionEngine:
    """It owns the loaded code, and so lives as long as the process."""
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), usable_targets()[0].machine())
