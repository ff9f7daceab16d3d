"""Running functions on executors, and passing messages between them.

Spark sees a few large opaque rows, never a basket. A task that runs again may order and cut its
messages differently, but must send each receiver the same content: so routing goes by content.
"""

import os
import pickle
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession

import sqlmine
from sqlmine.errors import RunError
from sqlmine.options import Options
from sqlmine.options.values import MIB
from sqlmine.runtime import memory
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.workspace import Workspace

MESSAGES = "to int, size long, body binary"
JVM_GONE = Py4JError, ConnectionError  # while cleaning up: a signal may have ended it
TASK_MEMORY = 1024 * MIB
_BATCH_BYTES = MIB
_SLICE = 2**18  # counters in one message
_SLICES_PER_TASK = 16


class Message(NamedTuple):
    to: int  # the receiving task, if there is a shuffle; else a label for the driver
    body: Any
    size: int = 0  # rows or itemsets, which the driver may read without the body


Work = Callable[[Iterator[Any], Workspace], Iterable[Message]]


class Cluster:
    """Frames of messages are lazy: nothing runs until the driver fetches something."""

    def __init__(self, session: SparkSession, options: Options) -> None:
        self.session = session
        self.task_memory = options.memory_limit or TASK_MEMORY
        # Destinations may hold a password, and are no business of a task.
        self.options = replace(
            options, out=None, out_parquet=None, threads=1, memory_limit=self.task_memory
        )
        self._kept: list[DataFrame] = []
        self._tag = f"sqlmine-{uuid.uuid4()}"
        session.sparkContext.addJobTag(self._tag)

    @property
    def slots(self) -> int:
        return self.session.sparkContext.defaultParallelism

    def tasks(self, count: int) -> DataFrame:
        """The input of a stage that needs none."""
        return self.session.range(count, numPartitions=count)

    def read(self, rows: DataFrame, work: Work) -> DataFrame:
        """Run `work` on each partition's Arrow batches."""
        return rows.mapInArrow(partial(_run, work, self.options, sqlmine.__version__), MESSAGES)

    def run(self, messages: DataFrame, work: Work) -> DataFrame:
        """Run `work` on the bodies of each partition's messages."""
        return self.read(messages.select("body"), partial(_on_bodies, work))

    def shuffle(self, messages: DataFrame, tasks: int, work: Work) -> DataFrame:
        """Run `work` in so many tasks, each on the bodies of the messages to it."""
        return self.run(messages.repartitionById(tasks, messages["to"] % tasks), work)

    def keep(self, messages: DataFrame) -> DataFrame:
        """On the executors' disks. What is lost with an executor is computed again."""
        self._kept.append(messages.persist(StorageLevel.DISK_ONLY))
        return messages

    def add_up(
        self, slices: DataFrame, counters: int, finish: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """The sum of the arrays that tasks sent `in_slices`. `finish` maps each summed slice."""
        count = counters // _SLICE + 1
        tasks = max(min(count, self.slots), count // _SLICES_PER_TASK)
        sums = dict(fetch(self.shuffle(slices, tasks, partial(_add_slices, finish))))
        return np.concatenate([sums[position] for position in range(len(sums))])

    def close(self) -> None:
        """Also cancels the jobs that an interrupt left running."""
        with suppress(*JVM_GONE):
            self.session.sparkContext.cancelJobsWithTag(self._tag)
            self.session.sparkContext.removeJobTag(self._tag)
            while self._kept:
                self._kept.pop().unpersist()


def fetch(messages: DataFrame) -> Iterator[Any]:
    """All the bodies at once: only for what is known to be small."""
    return bodies(messages.select("body").toArrow().to_batches())


def stream(messages: DataFrame) -> Iterator[Any]:
    """The bodies, one partition in memory at a time."""
    rows = messages.select("body").toLocalIterator(prefetchPartitions=True)
    return (pickle.loads(row[0]) for row in rows)


def bodies(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return (pickle.loads(body.as_buffer()) for batch in batches for body in batch["body"])


def task_number() -> int:
    context = TaskContext.get()
    assert context
    return context.partitionId()


def in_slices(counters: np.ndarray) -> Iterator[Message]:
    for position, start in enumerate(range(0, len(counters), _SLICE)):
        some = counters[start : start + _SLICE]
        narrowest = np.min_scalar_type(some.max()) if some.dtype.kind in "iu" else some.dtype
        yield Message(position, (position, some.astype(narrowest)))


def by_hash(batch: pa.RecordBatch, hashes: np.ndarray, tasks: int) -> Iterator[Message]:
    """Each row goes to the task that its hash picks."""
    receivers = ((hashes & 0xFFFFFFFF) * tasks >> 32).astype(np.min_scalar_type(tasks))
    ends = np.cumsum(np.bincount(receivers, minlength=tasks))
    for task, rows in enumerate(np.split(np.argsort(receivers, kind="stable"), ends[:-1])):
        if len(rows):
            yield Message(task, batch.take(rows), len(rows))


def _add_slices(
    finish: Callable[[np.ndarray], np.ndarray],
    slices: Iterator[tuple[int, np.ndarray]],
    workspace: Workspace,
) -> Iterator[Message]:
    sums: dict[int, np.ndarray] = {}
    for position, counters in slices:
        wide = np.int64 if counters.dtype.kind in "iu" else counters.dtype
        sums[position] = counters.astype(wide) + sums.get(position, 0)
    return (Message(0, (position, finish(total))) for position, total in sums.items())


def _on_bodies(
    work: Work, batches: Iterator[pa.RecordBatch], workspace: Workspace
) -> Iterable[Message]:
    return work(bodies(batches), workspace)


def _run(
    work: Work, options: Options, version: str, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    if version != sqlmine.__version__:
        raise RunError(
            f"The driver has sqlmine {version} and an executor has {sqlmine.__version__}. "
            "Install the same version on both."
        )
    # Spark removes its own folders, also after an executor was killed.
    local = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")
    options = replace(options, work_dir=options.work_dir or local[task_number() % len(local)])
    memory.owns_process = True
    with Workspace(options) as workspace:
        prepare_kernels(workspace.progress)
        pickled = (
            (to, size, pickle.dumps(body, pickle.HIGHEST_PROTOCOL))
            for to, body, size in work(batches, workspace)
        )
        yield from joined_to(_BATCH_BYTES, pickled, _packed, size_of=lambda each: len(each[2]))
    # Spark reuses a worker, with its loaded kernels, only if it has read all of its input.
    for _ in batches:
        pass


def _packed(messages: list[tuple[int, int, bytes]]) -> pa.RecordBatch:
    schema = pa.schema({"to": pa.int32(), "size": pa.int64(), "body": pa.binary()})
    return pa.record_batch([list(column) for column in zip(*messages, strict=True)], schema=schema)
