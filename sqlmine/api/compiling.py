"""`sqlmine.compile`"""

from importlib import import_module
from pathlib import Path

from sqlmine.runtime.jit import KERNELS
from sqlmine.runtime.machine_code import TARGETS, cached_code, run_compilers
from sqlmine.runtime.scratch import cache_folder


def compile() -> Path:
    """Compile every kernel now, as when building an image, and return the folder that holds them.

    The code covers every family of this kind of processor. Any user who can read the folder can
    use it, by pointing XDG_CACHE_HOME at the same place.
    """
    package = Path(__file__).parents[1]
    for file in package.rglob("*.py"):
        if b"\n@kernel" in file.read_bytes():
            import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
    if missing := [each for each in KERNELS if not all(cached_code(each, it) for it in TARGETS)]:
        run_compilers(missing, TARGETS)
    return cache_folder() / "kernels"
