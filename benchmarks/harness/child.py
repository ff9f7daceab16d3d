"""The measured process. It imports little, so that its time and memory are the job's."""

import gc
import pickle
import sys
import time
from pathlib import Path


class Clock:
    """`with clock:` marks the part of a job that is timed. Peak memory is read at its end."""

    seconds = 0.0
    peak = 0

    def __enter__(self):
        gc.disable()  # peers that build millions of tuples would spend their time collecting
        self._began = time.perf_counter()

    def __exit__(self, *error):
        self.seconds += time.perf_counter() - self._began
        self.peak = peak_memory()
        gc.enable()


def peak_memory(status: Path = Path("/proc/self/status")) -> int:
    """VmHWM, which unlike ru_maxrss is not inherited from the parent."""
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024


def main() -> None:
    exchange = Path(sys.argv[1])
    job, args, kwargs, warm = pickle.loads(exchange.read_bytes())
    if warm:
        job(Clock(), *args, **kwargs)
        gc.collect()
        Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
    clock = Clock()
    answer = job(clock, *args, **kwargs)
    exchange.write_bytes(pickle.dumps((clock.seconds, clock.peak, answer)))
