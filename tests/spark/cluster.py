"""A Spark cluster of two executor processes on loopback, and a way to lose one."""

import contextlib
import os
import threading
import time

import psutil
import pyspark

from sqlmine.spark.session import start_session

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
    found = []
    for process in processes(session):
        with contextlib.suppress(psutil.Error):
            if any("CoarseGrainedExecutorBackend" in word for word in process.cmdline()):
                found.append(process)
    return found


class Killer(threading.Thread):
    """Kills one of this session's executors as soon as `ready()`."""

    def __init__(self, session, ready):
        super().__init__(daemon=True)
        self._victim, self._ready = executors(session)[0], ready
        self._over = threading.Event()
        self.killed = False

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self._over.set()
        self.join()

    def run(self):
        while not self._over.is_set():
            if self._ready():
                self._victim.kill()
                self.killed = True
                return
            time.sleep(0.005)
