"""The measured process. It imports little, so that its time and memory are the job's."""

import gc
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from types import GeneratorType

CALLS = 3
LONG_CALL = 1.5  # seconds, past which noise no longer matters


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

    def best(self, work: Callable):
        """Time the fastest of three calls, or stop at a long one, and return what the last gave.

        The peak is the first call's, since later ones start with what the allocator has kept.
        """
        calls = []
        while len(calls) < CALLS and (not calls or calls[-1].seconds <= LONG_CALL):
            output = None  # freed outside the timed part
            calls.append(call := Clock())
            with call:
                output = work()
                gc.freeze()  # or the collector walks the whole output as soon as it is back on
        gc.unfreeze()
        self.seconds, self.peak = min(call.seconds for call in calls), calls[0].peak
        return output

    def reset(self) -> None:
        self.seconds = 0.0
        gc.collect()
        Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM


def peak_memory(status: Path = Path("/proc/self/status")) -> int:
    """VmHWM, which unlike ru_maxrss is not inherited from the parent."""
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024


def main() -> None:
    job, args, kwargs, warm = pickle.loads(Path("job").read_bytes())
    clock, measured = Clock(), []
    if warm:
        job(clock, *args, **kwargs)
        clock.reset()
    answers = job(clock, *args, **kwargs)
    for answer in answers if isinstance(answers, GeneratorType) else [answers]:
        measured.append((clock.seconds, clock.peak, answer))
        Path("measured").write_bytes(pickle.dumps(measured))  # kept if a later step is stopped
        clock.reset()
