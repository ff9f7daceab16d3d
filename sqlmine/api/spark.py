"""Results as Spark DataFrames."""

lazy from pyspark.sql import DataFrame, SparkSession

from sqlmine.errors import InputError
from sqlmine.miners.spark import require_pyspark
from sqlmine.store import Result
lazy from sqlmine.miners.spark.frames import data_frame
lazy from sqlmine.miners.spark.parquet import ParquetResult, read_written
lazy from sqlmine.miners.spark.session import running_session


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
