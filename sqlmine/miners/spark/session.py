"""Finding or starting the Spark session, and turning Spark's failures into messages."""

import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from sqlmine import errors
from sqlmine.errors import InputError, RunError, SqlmineError
from sqlmine.miners.spark import is_data_frame
from sqlmine.miners.spark.stages import JVM_GONE

_WHILE_MINING = {
    # Batches of a few megabytes reach the tasks, whether they hold rows or messages.
    "spark.sql.execution.arrow.maxRecordsPerBatch": str(2**18),
    "spark.sql.execution.arrow.maxBytesPerBatch": "8m",
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    # A task that runs again sends the same content in other bytes. Comparing them, Spark would
    # start all later stages again, or give up if the last one had begun.
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
}
_OUR_ERROR = re.compile(r"^\s*sqlmine\.errors\.(\w+): (.*)$", re.MULTILINE)
_ANY_ERROR = re.compile(r"^[\s:]*(?:Caused by: )?[\w.]*(?:Error|Exception): (.+)$", re.MULTILINE)


@contextmanager
def open_session(given: Any, master: str | None) -> Iterator[SparkSession]:
    """The DataFrame's session or the running one, which is left as it was; or else a new one."""
    found = given.sparkSession if is_data_frame(given) else running_session()
    with _translating(), warnings.catch_warnings():
        # pyspark says so at every step, and only Arrow passes through it here.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        if found:
            _check(found, master)
        session = found or start_session(str(master))
        before = {key: session.conf.get(key, None) for key in _WHILE_MINING}
        try:
            _configure(session, _WHILE_MINING)
            yield session
        finally:
            with suppress(*JVM_GONE):
                _configure(session, before) if found else session.stop()


def running_session() -> SparkSession | None:
    with suppress(PySparkException):
        return SparkSession.active()
    return None


def start_session(master: str, settings: dict[str, str] | None = None) -> SparkSession:
    """Other settings come from Spark's own sources, such as spark-defaults.conf."""
    ours = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        ours |= {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.executorEnv.PYTHONPATH": str(Path(__file__).parents[3]),
        }
    builder = SparkSession.Builder().master(master).appName("sqlmine")
    interrupt = signal.getsignal(signal.SIGINT)
    try:
        return builder.config(map={**ours, **(settings or {})}).getOrCreate()
    except (PySparkException, Py4JError) as error:
        raise InputError(
            f"Spark did not start: {_cause(error)}. Check that Java 17 or 21 is installed, and "
            "that --spark is a master such as 'local[*]', yarn or spark://host:7077."
        ) from error
    finally:
        if interrupt and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, interrupt)  # Spark has put in its own


@contextmanager
def _translating() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        raise _translated(error) from error


def _translated(error: Exception) -> SqlmineError:
    if ours := _OUR_ERROR.search(str(error)):
        return getattr(errors, ours[1])(ours[2])
    if re.search(r"No module named '(sqlmine|numba|duckdb|psutil)", str(error)):
        return RunError(
            "The executors' Python has no sqlmine. Install sqlmine[spark] there, and point "
            "PYSPARK_PYTHON at it."
        )
    return RunError(f"Spark failed: {_cause(error)}. The executors' logs say more.")


def _cause(error: Exception) -> str:
    causes = _ANY_ERROR.findall(str(error)) or str(error).strip().splitlines()[:1] or ["unknown"]
    return causes[-1].strip().rstrip(".")[:400]


def _check(session: SparkSession, master: str | None) -> None:
    if "connect" in type(session).__module__:
        raise InputError("sqlmine does not run over Spark Connect. Use spark-submit or pyspark.")
    if master and master != session.sparkContext.master:
        raise InputError(
            f"This process already runs Spark on {session.sparkContext.master!r}, and can run "
            "only one. Pass that as --spark, or stop the session."
        )


def _configure(session: SparkSession, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        session.conf.unset(key) if value is None else session.conf.set(key, value)
