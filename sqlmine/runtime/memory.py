"""How much memory this process has, and may have."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

lazy import psutil
lazy import pyarrow as pa

lazy from sqlmine.runtime.threads import end_idle_threads

# Whether the process runs nothing but sqlmine, as the command line does. Then a memory limit
# counts all that is resident, and otherwise what a run adds to its host program.
owns_process = False


def resident() -> int:
    return psutil.Process().memory_info().rss


def peak_resident() -> int | None:
    """The process's high-water mark, where the system keeps one that is not inherited."""
    with suppress(OSError):
        for line in Path("/proc/self/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    return None


def reset_peak() -> None:
    """Let the next run record its own peak, unless a host program may be measuring its own."""
    if owns_process:
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")


def allowed() -> int:
    """The machine's memory, or the container's limit if that is lower."""
    limits = cgroup_settings("memory", "memory.max", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(int(n) for n in limits if n.isdigit())])


def cgroup_settings(controller: str, *files: str) -> Iterator[str]:
    """What these files hold in the process's control groups and in those above them."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and controller not in controllers.split(","):
                continue
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                for name in files:
                    with suppress(OSError):
                        yield Path("/sys/fs/cgroup", controllers, folder, name).read_text().strip()


def release_freed() -> None:
    """Make the allocators hand freed pages back, so that the next phase can use them."""
    end_idle_threads()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
