"""The log of runs, and what removes or publishes a stored result."""

import os
from typing import Any

import pyarrow as pa

from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Result, admin
from sqlmine.store.stored_result import DEFAULT_DATABASE

Location = str | os.PathLike[str]


def runs(
    name: str | None = None,
    db: Location = DEFAULT_DATABASE,
    schema: str | None = None,
    *,
    limit: int | None = None,
) -> pa.Table:
    """The rows of sqlmine_runs, for one name or for all, newest first."""
    with _workspace(name=name, out=db, schema=schema) as workspace:
        return admin.list_runs(workspace, limit)


def drop(
    name: str, db: Location = DEFAULT_DATABASE, schema: str | None = None, *, wait: Any = None
) -> None:
    """Remove a result and the earlier runs kept with it. Its records in sqlmine_runs stay."""
    with _workspace(name=name, out=db, schema=schema, wait=wait) as workspace:
        admin.drop_result(workspace)


def publish(
    name: str, db: Location = DEFAULT_DATABASE, schema: str | None = None, *, wait: Any = None
) -> Result:
    """Publish the result that a run set aside because the DuckDB file `db` was busy."""
    with _workspace(name=name, out=db, schema=schema, wait=wait) as workspace:
        return admin.publish_waiting(workspace)


def _workspace(**options: Any) -> Workspace:
    return Workspace(Options.parse(options, needs_threshold=False))
