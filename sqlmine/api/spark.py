"""A run on Spark, and results as Spark DataFrames."""

from contextlib import closing
from typing import Any

lazy from pyspark.sql import DataFrame, SparkSession

from sqlmine.api.mining import Mining
from sqlmine.errors import InputError
from sqlmine.mined import StagedItemsets
from sqlmine.miners.spark import refuse_unsupported, require_pyspark
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Result, open_destination
lazy from sqlmine.miners.spark.frames import data_frame
lazy from sqlmine.miners.spark.inputs import open_input
lazy from sqlmine.miners.spark.miner import SparkLcm
lazy from sqlmine.miners.spark.parquet import ParquetResult, open_folder, read_written
lazy from sqlmine.miners.spark.session import open_session, running_session
lazy from sqlmine.miners.spark.stages import Cluster


def run_on_spark(given: Any, workspace: Workspace) -> Result:
    options = workspace.options
    refuse_unsupported(given, options)
    require_pyspark()

    workspace.phase("starting Spark")
    with open_destination(workspace) as destination:
        with (
            open_session(given, options.spark) as session,
            closing(Cluster(session, options)) as cluster,
        ):
            rows = open_input(given, cluster, workspace)
            source = rows.source
            source.check_named_items(options)
            if options.out_parquet:
                with open_folder(source, cluster, workspace) as folder:
                    miner = SparkLcm(rows, cluster, workspace)
                    mining = Mining(source, miner, workspace)
                    # Only rules need the itemsets on the driver.
                    if options.min_confidence is None:
                        itemsets = StagedItemsets(miner.catalog, workspace)
                    else:
                        itemsets = mining.search()
                    mined = mining.derive(itemsets)
                    return folder.publish(miner.found, mined)
            pending = destination.claim(source)
            mining = Mining(source, SparkLcm(rows, cluster, workspace), workspace)
            mined = mining.derive(mining.search())
            del mining  # its memory is for publishing
        return pending.publish(mined)


def to_spark(
    result: Result, kind: str = "itemsets", session: SparkSession | None = None
) -> DataFrame:
    """One relation of a result as a DataFrame of `session`, by default the running one.

    Executors read a result of `out_parquet` themselves. Any other passes through this process.
    """
    require_pyspark()

    if kind not in result.relations:
        raise InputError(
            f"{result.name!r} has no relation {kind!r}. It has {', '.join(result.relations)}."
        )
    if not (session := session or running_session()):
        raise InputError("No Spark session is running. Start one, or pass it as `session`.")
    if isinstance(result, ParquetResult):
        return read_written(result.relation(kind), session)
    return data_frame(result.sql(f'SELECT * FROM "{kind}"'), session)
