"""A run on Spark, and results as Spark DataFrames."""

from contextlib import closing, nullcontext
from typing import TYPE_CHECKING, Any

from sqlmine.api.mine import mine_source
from sqlmine.errors import InputError
from sqlmine.mined import Mined, StagedItemsets
from sqlmine.results import Result, open_destination
from sqlmine.runtime.workspace import Workspace
from sqlmine.spark import refuse_unsupported, require_pyspark

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def run_on_spark(given: Any, workspace: Workspace) -> Result:
    options = workspace.options
    refuse_unsupported(given, options)
    require_pyspark()
    from sqlmine.spark.inputs import open_input
    from sqlmine.spark.miner import SparkLcm
    from sqlmine.spark.parquet import open_folder
    from sqlmine.spark.session import open_session
    from sqlmine.spark.stages import Cluster

    workspace.phase("starting Spark")
    with open_destination(workspace) as destination:
        with (
            open_session(given, options.spark) as session,
            closing(Cluster(session, options)) as cluster,
        ):
            rows = open_input(given, cluster, workspace)
            source = rows.source
            for option in ("require_item", "exclude_item", "consequent"):
                source.typed_items(getattr(options, option), option)  # refused before any task
            if options.out_parquet:
                with open_folder(source, cluster, workspace) as folder:
                    miner = SparkLcm(rows, cluster, workspace)
                    # Only rules need the itemsets on the driver.
                    mined = Mined(miner.catalog, StagedItemsets(miner.catalog, workspace), None)
                    if options.min_confidence is not None:
                        mined = mine_source(source, workspace, nullcontext(miner))
                    return folder.publish(miner.found, mined)
            destination.claim(source)
            mined = mine_source(source, workspace, nullcontext(SparkLcm(rows, cluster, workspace)))
        return destination.publish(mined)


def to_spark(
    result: Result, kind: str = "itemsets", session: "SparkSession | None" = None
) -> "DataFrame":
    """One relation of a result as a DataFrame of `session`, by default the running one.

    Executors read a result of `out_parquet` themselves. Any other passes through this process.
    """
    require_pyspark()
    from sqlmine.spark.frames import data_frame
    from sqlmine.spark.parquet import ParquetResult, read_written
    from sqlmine.spark.session import running_session

    if kind not in result.relations:
        raise InputError(
            f"{result.name!r} has no relation {kind!r}. It has {', '.join(result.relations)}."
        )
    if not (session := session or running_session()):
        raise InputError("No Spark session is running. Start one, or pass it as `session`.")
    if isinstance(result, ParquetResult):
        return read_written(result.relation(kind), session)
    return data_frame(result.sql(f'SELECT * FROM "{kind}"'), session)
