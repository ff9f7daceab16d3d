"""A Spark cluster of two executor processes on loopback, and a way to lose one."""

import contextlib
import os

import psutil
import pyspark

from sqlmine.miners.spark.session import start_session

MASTER = "local-cluster[2,1,1024]"


@contextlib.contextmanager
def local_cluster(folder, master=MASTER, **settings):
    # A local cluster's workers look for these to start executors, and log under SPARK_HOME.
    home = folder / "spark-home"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(f"{pyspark.__path__[0]}/{name}")
    before = dict(os.environ)
    os.environ.update(SPARK_HOME=str(home), SPARK_SCALA_VERSION="2.13", SPARK_LOCAL_IP="127.0.0.1")
    try:
        session = start_session(master, {"spark.local.dir": str(folder), **settings})
        try:
            yield session
        finally:
            session.stop()
    finally:
        os.environ.clear()
        os.environ.update(before)


def processes(session):
    """The driver's JVM, and all that it started."""
    jvm = psutil.Process(session.sparkContext._gateway.proc.pid)
    return [jvm, *jvm.children(recursive=True)]


def executors(session):
    return list(filter(_is_executor, processes(session)))


def connections(session):
    """Their sockets. Python workers and the JVM's helpers may end while they are listed."""
    for process in processes(session):
        with contextlib.suppress(psutil.NoSuchProcess):
            yield from process.net_connections()


def _is_executor(process):
    with contextlib.suppress(psutil.Error):
        return any("CoarseGrainedExecutorBackend" in word for word in process.cmdline())
    return False


def dying_once(work, mark, *arguments):
    """`work`, but the executor of the fourth task dies as that task ends. The file `mark` says so.

    On two cores, at least two tasks of the stage have finished by then.
    """
    yield from work(*arguments)
    if pyspark.TaskContext.get().partitionId() == 3 and not mark.exists():
        mark.touch()
        next(filter(_is_executor, psutil.Process().parents())).kill()
