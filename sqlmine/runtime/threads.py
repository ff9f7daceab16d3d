"""Worker threads. They are kept for the next job, since a new one must fault in a new heap."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

_MOST_AHEAD = 4  # more threads would only wait for the one consumer
_idle: list[ThreadPoolExecutor] = []  # of one thread each
os.register_at_fork(after_in_child=_idle.clear)


class Cancelled(Exception):
    """Unwinds a worker thread after another one failed or the user interrupted."""


def each[T](
    work: Callable[[T], object], tasks: Iterable[T], threads: int, cancelled: threading.Event
) -> None:
    """Do the tasks in any order. Only as many as threads exist at a time."""
    pending, turn = iter(tasks), threading.Lock()
    errors: list[BaseException] = []

    def drain() -> None:
        try:
            while True:
                with turn:
                    if cancelled.is_set():
                        raise Cancelled
                    task = next(pending, turn)
                if task is turn:
                    return
                work(task)  # type: ignore[arg-type]
                del task
        except BaseException as error:
            errors.append(error)
            cancelled.set()

    workers = [_take_idle() or ThreadPoolExecutor(1, "sqlmine") for _ in range(threads)]
    try:
        wait([worker.submit(drain) for worker in workers])
    except BaseException:
        cancelled.set()
        for worker in workers:
            worker.shutdown()
        raise
    _idle.extend(workers)
    if errors:
        raise errors[0]


def threaded_map[T, U](work: Callable[[T], U], tasks: Iterable[T], threads: int) -> Iterator[U]:
    """`map` on a few threads: the results in order, with one task a thread begun ahead."""
    if threads == 1:
        yield from map(work, tasks)
        return
    threads = min(threads, _MOST_AHEAD)
    with ThreadPoolExecutor(threads, "sqlmine-map") as pool:
        yield from pool.map(work, tasks, buffersize=threads)


def end_idle_threads() -> None:
    """What their heaps hold can be handed back only once they are gone."""
    while worker := _take_idle():
        worker.shutdown()


def _take_idle() -> ThreadPoolExecutor | None:
    with suppress(IndexError):
        return _idle.pop()
    return None
