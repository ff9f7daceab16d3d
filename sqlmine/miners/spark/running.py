"""What the pipeline needs of Spark: a source that executors read, a miner, and a folder."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from sqlmine.mined import Mined, Needs
from sqlmine.miners.spark import refuse_unsupported, require_pyspark
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Result
lazy from sqlmine.miners.spark.inputs import Input, open_input
lazy from sqlmine.miners.spark.miner import SparkLcm
lazy from sqlmine.miners.spark.parquet import Folder, open_folder
lazy from sqlmine.miners.spark.session import open_session
lazy from sqlmine.miners.spark.stages import Cluster


class SparkRun:
    """One run on a cluster. `folder` is where executors write the result, with --out-parquet."""

    def __init__(
        self, rows: Input, cluster: Cluster, folder: Folder | None, workspace: Workspace
    ) -> None:
        self.source, self.folder = rows.source, folder
        self._rows, self._cluster, self._workspace = rows, cluster, workspace

    @contextmanager
    def open_miner(self, needs: Needs) -> Iterator[SparkLcm]:
        self._miner = SparkLcm(self._rows, needs, self._cluster, self._workspace)
        yield self._miner

    def publish(self, mined: Mined) -> Result:
        assert self.folder
        return self.folder.publish(self._miner.found, mined)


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
        rows, folder = open_input(given, params, cluster, workspace), None
        if options.out_parquet:
            folder = stack.enter_context(open_folder(rows.source, cluster, workspace))
        yield SparkRun(rows, cluster, folder, workspace)
