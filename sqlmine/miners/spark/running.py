"""What the pipeline needs of Spark: a source that executors read, a miner, and a folder."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from sqlmine.mined import Needs
from sqlmine.miners.spark import refuse_unsupported, require_pyspark
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.destination import PendingRun
from sqlmine.store.parquet_folder import Folder, LocalStorage, open_folder
lazy from sqlmine.miners.spark.inputs import Input, open_input
lazy from sqlmine.miners.spark.miner import SparkLcm
lazy from sqlmine.miners.spark.parquet import HadoopStorage, in_spark_types, write_itemsets
lazy from sqlmine.miners.spark.session import open_session
lazy from sqlmine.miners.spark.stages import Cluster


class SparkRun:
    """One run on a cluster."""

    def __init__(self, rows: Input, cluster: Cluster, workspace: Workspace) -> None:
        self.source = rows.source
        self._rows, self._cluster, self._workspace = rows, cluster, workspace

    @contextmanager
    def open_miner(self, needs: Needs) -> Iterator[SparkLcm]:
        self._miner = SparkLcm(self._rows, needs, self._cluster, self._workspace)
        yield self._miner

    @contextmanager
    def open_folder(self, pending: PendingRun) -> Iterator[Folder]:
        given, session = str(self._workspace.options.out_parquet), self._cluster.session
        storage = HadoopStorage(given, session) if "://" in given else LocalStorage(given)
        shape = in_spark_types(pending.result_schema)
        with open_folder(storage, pending.run, shape, self._workspace) as folder:
            try:
                yield folder
            except BaseException:
                self._cluster.close()  # or its tasks would go on writing
                raise

    def write_itemsets(self, folder: Folder) -> int:
        return write_itemsets(self._miner.found, self._miner.catalog, folder, self._cluster.session)


@contextmanager
def open_spark(
    given: Any, workspace: Workspace, params: Mapping[str, object]
) -> Iterator[SparkRun]:
    options = workspace.options
    refuse_unsupported(given, options)
    require_pyspark()
    workspace.phase("starting Spark")
    with ExitStack() as stack:
        session = stack.enter_context(open_session(given, options.spark))
        cluster = stack.enter_context(closing(Cluster(session, options)))
        yield SparkRun(open_input(given, params, cluster, workspace), cluster, workspace)
