"""Result rows in the types that Spark has."""

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, from_arrow_type
from pyspark.sql.types import StructType

from sqlmine.errors import InputError


def nearest_type(kind: pa.DataType) -> pa.DataType:
    """A type that Spark has, and that holds the same values."""
    if pa.types.is_list(kind):
        return pa.list_(nearest_type(kind.value_type))
    if pa.types.is_unsigned_integer(kind):
        return pa.decimal128(20) if kind == pa.uint64() else pa.int64()
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", "UTC" if kind.tz else None)
    try:
        from_arrow_type(kind)
    except PySparkException:
        raise InputError(
            f"Spark has no type {kind}. Cast that column to text in the source."
        ) from None
    return kind


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def data_frame(table: pa.Table, session: SparkSession) -> DataFrame:
    schema = pa.schema((field.name, nearest_type(field.type)) for field in table.schema)
    return session.createDataFrame(table.cast(schema), spark_schema(schema))
