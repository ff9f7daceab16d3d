import subprocess
import sys
import threading
from pathlib import Path

import pytest

from sqlmine.runtime.threads import each, end_idle_threads


def two_workers():
    together, seen = threading.Barrier(2), set()

    def meet(_):
        together.wait(30)
        seen.add(threading.current_thread())

    each(meet, range(2), 2, threading.Event())
    return seen


def test_threads_are_kept_until_memory_is_wanted_back():
    workers = two_workers()
    assert two_workers() == workers
    end_idle_threads()
    assert not any(worker.is_alive() for worker in workers)


def test_a_task_may_share_out_tasks_of_its_own():
    done = []
    each(lambda n: each(done.append, [n] * 3, 2, threading.Event()), range(4), 2, threading.Event())
    assert sorted(done) == sorted([*range(4)] * 3)


def test_a_failure_ends_endless_tasks_and_spoils_no_later_job():
    with pytest.raises(ZeroDivisionError):
        each(lambda n: 1 / n, iter(int, 1), 2, threading.Event())
    assert len(two_workers()) == 2


def test_a_forked_process_gets_threads_of_its_own():
    script = """
import os, sys
from tests.runtime.test_threads import two_workers
two_workers()
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
print(len(two_workers()))
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, timeout=60) == b"2\n"
