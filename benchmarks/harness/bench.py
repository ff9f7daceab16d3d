"""Running jobs in fresh processes, and the inputs that they share."""

import contextlib
import json
import os
import pickle
import platform
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from benchmarks.harness.child import peak_memory
from benchmarks.harness.table import Measure, Sheet, Table, fastest
lazy from benchmarks.harness.answers import fimi_lists
lazy from benchmarks.harness.sales import invented_shop, write_sales

ROOT = Path(__file__).parents[2]
GENERATED = ROOT / "benchmarks" / "data"

# Runs before a measured program, to keep its last word about its peak memory.
_PROLOGUE = """
import atexit, sys
report = sys.argv.pop(1)
atexit.register(lambda: open(report, "wb", 0).write(open("/proc/self/status", "rb").read()))
"""


class MissingData(Exception):
    """A public data set is not at hand."""


@dataclass
class Bench:
    data: Path
    only: list[str]
    scale: float
    repeat: int
    timeout: float
    settings: dict[str, str]
    results: Path | None = None  # the folder in which tables save their figures
    faults: list[str] = field(default_factory=list)

    def wants(self, case: str) -> bool:
        return not self.only or any(text in case for text in self.only)

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def table(self, title: str, *tools: str) -> Table:
        """The first tool is ours. Each ratio is another tool's time over ours."""
        return Table(title, tools, self.faults, self.results)

    def sheet(self, title: str, *columns: str) -> Sheet:
        return Sheet(title, columns, self.faults, self.results)

    def call(self, job: Callable, *args, warm=False, timeout=None, env=None, **kwargs) -> Measure:
        """Run `job(clock, *args, **kwargs)`, a module's function, in a fresh process.

        The job times its work `with clock:` and returns its answer. `warm` runs it twice in that
        process and measures the second run.
        """
        return self.series(1, job, *args, warm=warm, timeout=timeout, env=env, **kwargs)[0]

    def series(
        self, steps: int, job: Callable, *args, warm=False, timeout=None, env=None, **kwargs
    ) -> list[Measure]:
        """Like `call`, for a job that yields an answer after each of its timed steps."""

        def once(folder: Path) -> list[Measure]:
            (folder / "job").write_bytes(pickle.dumps((job, args, kwargs, warm)))
            program = "from benchmarks.harness.child import main; main()"
            process = _run(["-c", program], folder, env, timeout or self.timeout, steps + warm)
            measured = folder / "measured"
            done = pickle.loads(measured.read_bytes()) if measured.exists() else []
            return [Measure(*step) for step in done] + [process] * (steps - len(done))

        return self._fastest(once)

    def command(self, *arguments, **process) -> Measure:
        """Time `sqlmine ARGUMENTS` as a whole process, by default in an empty folder.

        With --json, `summary` holds what it printed. Add an answer with `answering`.
        """
        program = "from sqlmine.cli import main; main()"
        measure = self.python(program, *arguments, **process)
        if measure.failure or "--json" not in arguments:
            return measure
        return replace(measure, summary=json.loads(measure.output))

    def release(self, *arguments, **process) -> Measure | None:
        """As `command`, with the version that `--set release=PYTHON` names, if it does."""
        python = self.settings.get("release")
        return self.command(*arguments, python=python, **process) if python else None

    def beside_release(self, *arguments, **process) -> tuple[Measure, Measure | None]:
        return self.command(*arguments, **process), self.release(*arguments, **process)

    def python(
        self, program: str, *arguments, cwd=None, timeout=None, env=None, python=None
    ) -> Measure:
        """Time a program's text as a whole process."""

        def once(folder: Path) -> list[Measure]:
            status, limit = folder / "status", timeout or self.timeout
            process = _run(
                ["-c", _PROLOGUE + program, status, *arguments],
                cwd or folder,
                env,
                limit,
                python=python,
            )
            return [process if process.failure else replace(process, peak=peak_memory(status))]

        return self._fastest(once)[0]

    def _fastest(self, once: Callable[[Path], list[Measure]]) -> list[Measure]:
        runs = []
        while len(runs) < self.repeat and not (runs and runs[-1][0].failure):
            with self.folder() as folder:
                runs.append(once(folder))
        return [fastest(*step) for step in zip(*runs, strict=True)]

    @contextlib.contextmanager
    def folder(self):
        """A temporary folder on disk."""
        GENERATED.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="run-", dir=GENERATED) as folder:
            yield Path(folder)

    def generated(self, name: str, write: Callable[[Path], object]) -> Path:
        """An input that `write(path)` makes once. Put its size and seed in its name."""
        path = GENERATED / name
        if not path.exists():
            with self.folder() as folder:
                write(folder / name)
                (folder / name).rename(path)
        return path

    def has(self, name: str) -> bool:
        return (self.data / "fimi" / f"{name}.dat").exists()

    def fimi(self, name: str) -> Path:
        if not self.has(name):
            raise MissingData(f"there is no fimi/{name}.dat in --data; see docs/benchmarks.md")
        return self.data / "fimi" / f"{name}.dat"

    def sales(self, baskets: int, seed: int = 1, model: str = "retail") -> Path:
        """A Parquet table (basket_id, item_id) shaped like a FIMI file, or an invented shop."""
        model = "invented" if model == "retail" and not self.has(model) else model

        def write(path: Path) -> None:
            lists = invented_shop() if model == "invented" else fimi_lists(self.fimi(model))
            write_sales(lists, path, baskets, seed)

        return self.generated(f"{model}-sales-{baskets}-{seed}.parquet", write)


def _run(
    arguments: list, cwd: Path, env: dict | None, limit: float, runs: int = 1, python=None
) -> Measure:
    # An installed package has its bytecode.
    ours = {"PYTHONPATH": "" if python else str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
    began = time.perf_counter()
    with subprocess.Popen(
        [python or sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | ours | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=limit * runs)
        except subprocess.TimeoutExpired:
            return Measure(limit, failure="timeout")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode == -signal.SIGALRM:  # the job set its own time-out
        return Measure(0, failure="timeout")
    if process.returncode:
        print(errors, file=sys.stderr)
        return Measure(float("inf"), failure=f"exit {process.returncode}")
    return Measure(time.perf_counter() - began, output=output)


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    return (
        f"{models[0] if models else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Python {platform.python_version()}"
    )
