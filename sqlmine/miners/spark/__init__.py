"""LCM on Spark. Spark moves the data and runs the tasks; the tasks are those of one machine.

source → shards of whole baskets → the catalog → ranked shards → item partitions → itemsets

This module imports no pyspark, so that any run may ask whether Spark is wanted.
"""

from importlib.util import find_spec
from typing import Any

from sqlmine.errors import InputError
from sqlmine.options import Options


def is_data_frame(given: Any) -> bool:
    return any(kind.__module__ == "pyspark.sql.dataframe" for kind in type(given).__mro__)


def spark_wanted(given: Any, options: Options) -> bool:
    return bool(options.spark) or is_data_frame(given)


def require_pyspark() -> None:
    if not (find_spec("pyspark") and find_spec("pandas")):
        raise InputError("Spark needs an extra: pip install 'sqlmine[spark]', and Java 17 or 21.")


def refuse_unsupported(given: Any, options: Options) -> None:
    for unsupported, message in [
        (
            options.algorithm != "lcm",
            "Spark runs only LCM, which takes no penalties. Drop --algorithm sam and --penalty, "
            "or mine a file or a table without Spark.",
        ),
        (
            options.top_k and (options.associations or options.contrast),
            "On Spark, --associations and --contrast need a fixed threshold. Pass --min-count or "
            "--min-support, and no --top-k.",
        ),
        (
            options.top_k,
            "--top-k moves its threshold during the search, which Spark's tasks cannot share. "
            "Pass only --min-support or --min-count, and take the best from the result.",
        ),
        (
            options.db,
            "With --db, every basket would pass through Spark's driver. Pass the table as a "
            "Spark DataFrame or as Parquet, and name the database for the results with --out.",
        ),
    ]:
        if unsupported:
            raise InputError(message)
