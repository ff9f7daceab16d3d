"""The functions that read, publish or remove a result."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

import pyarrow as pa

from sqlmine.analysis.preview import leading_rows
from sqlmine.analysis.session import result_session
from sqlmine.api.public import open_workspace, public
from sqlmine.errors import InputError
from sqlmine.options.keywords import DEFAULT_DATABASE, Location, Resources, Waiting
from sqlmine.runtime.progress import Progress
from sqlmine.store import Result, admin, open_result
lazy from sqlmine.analysis.export import export_rows
lazy from sqlmine.analysis.related import find_related
lazy from sqlmine.analysis.report import write_report
lazy from sqlmine.miners.spark import require_pyspark
lazy from sqlmine.miners.spark.frames import data_frame
lazy from sqlmine.miners.spark.parquet import read_written
lazy from sqlmine.miners.spark.session import running_session
lazy from sqlmine.store.parquet_folder import ParquetResult

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


@public
def open(
    name: str,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    *,
    run_id: int | None = None,
) -> Result:
    """A stored result.

    Args:
        name: the result's name
        db: the DuckDB file or PostgreSQL URL that holds it
        schema: the schema of its relations
        run_id: an earlier run that `keep` has kept, in place of the current one
    """
    return open_result(name, db, schema, run_id=run_id)


@public
def related(
    result: Result | str,
    items: Any,
    *,
    by: str = "relevance",
    min_count: int | None = None,
    limit: int | None = None,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    group: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Unpack[Resources],
) -> pa.Table:
    """The items that occur with all of the given ones, best first within each group.

    Args:
        result: a `Result`, or the name of a stored one
        items: one item or a list
        by: the ranking: relevance, count, confidence or lift
        min_count: least number of baskets that hold an item with the given ones
        limit: most rows for each group; the table's metadata `rows` tells how many there are
        db, schema: as for `open`
        group: only the groups with these values, such as {"store": 5}
        progress: as for `mine`
    """
    with result_session(result, db, schema, group, open_workspace(options, progress)) as session:
        return find_related(session, items, by, limit, min_count)


@public
def export(
    result: Result | str,
    out: Location | IO[bytes],
    *,
    what: str = "itemsets",
    format: str | None = None,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    group: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Unpack[Resources],
) -> int:
    """Write one relation of a result, and return the number of rows.

    Args:
        result, db, schema, group, progress: as for `related`
        out: a path or an object store's URL, which is replaced atomically, or a binary file
        what: one of the result's `relations`, such as itemsets, rules or associations
        format: parquet, csv or fimi; by default the path's suffix tells, and a file gets CSV
    """
    with result_session(result, db, schema, group, open_workspace(options, progress)) as session:
        return export_rows(session, out, what, format)


@public
def report(
    result: Result | str,
    out: Location | None = None,
    *,
    limit: int = 6000,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    group: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Unpack[Resources],
) -> Path:
    """Write one HTML page that works offline, and return its path.

    Args:
        result, db, schema, group, progress: as for `related`
        out: the page; by default NAME.html
        limit: most itemsets, rules, associations and contrasts to list, of each
    """
    with result_session(result, db, schema, group, open_workspace(options, progress)) as session:
        return write_report(session, out, limit)


@public
def preview(result: Result) -> dict[str, pa.Table]:
    """The few leading rows that `sqlmine mine` prints, by their titles.

    Args:
        result: what `mine` or `open` returned
    """
    return leading_rows(result)


@public
def runs(
    name: str | None = None,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    *,
    limit: int | None = None,
) -> pa.Table:
    """The rows of sqlmine_runs, newest first.

    Args:
        name, db, schema: as for `open`; with no name, the runs of all results
        limit: most rows
    """
    with open_workspace({"name": name, "out": db, "schema": schema}) as workspace:
        return admin.list_runs(workspace, limit)


@public
def drop(
    name: str,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    **options: Unpack[Waiting],
) -> None:
    """Remove a result and the earlier runs kept with it. Its records in sqlmine_runs stay.

    Args:
        name, db, schema: as for `open`
    """
    with open_workspace({"name": name, "out": db, "schema": schema, **options}) as workspace:
        admin.drop_result(workspace)


@public
def publish(
    name: str,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    **options: Unpack[Waiting],
) -> Result:
    """Publish the result that a run set aside because its DuckDB file was busy.

    Args:
        name, db, schema: as for `open`
    """
    with open_workspace({"name": name, "out": db, "schema": schema, **options}) as workspace:
        return admin.publish_waiting(workspace)


@public
def to_spark(
    result: Result, kind: str = "itemsets", session: SparkSession | None = None
) -> DataFrame:
    """One relation of a result as a Spark DataFrame.

    Executors read a result of `out_parquet` themselves. Any other passes through this process.

    Args:
        result: what `mine` or `open` returned
        kind: the relation, such as itemsets or rules
        session: by default the running one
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
