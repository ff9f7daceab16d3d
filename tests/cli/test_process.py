"""sqlmine as a process: signals, pipes and terminals."""

import os
import pty
import random
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.commands import SALES, sqlmine, start

ENDLESS = ["dense.dat", "--min-count", 20, "--target", "maximal", "--work-dir", "work"]


@contextmanager
def endless_run(*options, **popen):
    rng = random.Random(1)
    lines = (" ".join(map(str, rng.sample(range(120), 80))) for _ in range(3000))
    Path("dense.dat").write_text("\n".join(lines))
    with start("mine", *ENDLESS, *options, **popen) as process:
        try:
            yield process
        finally:
            process.kill()


def leftovers():
    return {str(path) for path in Path().rglob("*") if path.parts[0] != "cache"}


@pytest.mark.parametrize(
    ("number", "algorithm"),
    [(signal.SIGINT, "lcm"), (signal.SIGTERM, "lcm"), (signal.SIGINT, "sam")],
)
def test_a_signal_stops_the_run_and_leaves_nothing(number, algorithm):
    with endless_run("--algorithm", algorithm) as process:
        next(line for line in process.stderr if " mining: " in line)
        process.send_signal(number)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (128 + number, "")
    assert err.endswith(f"sqlmine: stopped by {number.name}\n")
    assert "Traceback" not in err
    assert leftovers() == {"dense.dat", "work"}


def test_a_signal_stops_the_compiler(tmp_path):
    with endless_run(env={"XDG_CACHE_HOME": str(tmp_path / "cache")}) as process:
        next(line for line in process.stderr if "Compiling" in line)
        process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 143
    assert leftovers() == {"dense.dat", "work"}


def test_a_terminal_gets_a_bar_that_is_erased():
    screen, terminal = pty.openpty()
    with endless_run(stderr=terminal, env={"TERM": "xterm"}) as process:
        shown = b""
        os.close(terminal)  # so that reading fails, and does not hang, if the process ends
        while b"\rmining " not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"SIGINT" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert b"\r\x1b[Ksqlmine: stopped" in shown


def test_a_closed_pipe_ends_the_command_silently():
    sqlmine("mine", *SALES, "--min-count", 2)
    with start("export", "sales", "--quiet") as process:
        assert process.stdout.readline().startswith('"itemset_id"')
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 141


def test_closed_streams_do_not_fail_a_run():
    process = start("mine", *SALES, "--min-count", 50, preexec_fn=lambda: os.closerange(1, 3))
    process.communicate()
    assert process.returncode == 0
    assert "milk" in sqlmine("related", "sales", "cereal").stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_a_failure():
    sqlmine("mine", *SALES, "--min-count", 2)
    with Path("/dev/full").open("w") as full:
        process = start("export", "sales", "--quiet", stdout=full)
        assert "Could not write the export" in process.communicate()[1]
    assert process.returncode == 1
