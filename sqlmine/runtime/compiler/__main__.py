"""python -m sqlmine.runtime.compiler CACHE TARGET,... MODULE:KERNEL ...

Several may run at once. Each kernel is compiled by the one that gets its lock.
"""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from filelock import FileLock, Timeout

from sqlmine.runtime.machine_code import TARGETS, cached_code, code_file, save_code
lazy from sqlmine.runtime.compiler.lowering import object_code, to_llvm


def main(cache: str, target_names: str, *kernel_names: str) -> None:
    folder = Path(cache)
    targets = [each for each in TARGETS if each.name in target_names.split(",")]
    places = (name.partition(":") for name in kernel_names)
    kernels = [getattr(import_module(module), name) for module, _, name in places]
    (folder / "kernels").mkdir(exist_ok=True)
    parent = os.getppid()
    for wait in (0, -1):  # first those that nobody else has taken
        for kernel in kernels:
            if os.getppid() != parent:  # the run was killed
                return
            try:
                with FileLock(code_file(folder, kernel, TARGETS[0]).with_suffix(".lock"), wait):
                    if missing := [
                        each for each in targets if not cached_code(kernel, each, folder)
                    ]:
                        code = to_llvm(kernel)
                        for target in missing:
                            save_code(folder, kernel, target, object_code(code, kernel, target))
            except Timeout:
                continue


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run hears it too, and ends this process
    # Numba need not optimize each step, since each kernel is optimized as a whole.
    os.environ |= {"NUMBA_OPT": "0", "OPENBLAS_NUM_THREADS": "1"}
    sys.modules["scipy"] = None  # type: ignore[assignment]  # or Numba would load it
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"{error}. Free some space, or set XDG_CACHE_HOME to a folder that has room.")
    os._exit(0)
