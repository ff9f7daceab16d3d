"""DuckDB and PostgreSQL behind one small protocol. Each driver is imported when first used."""

from importlib.util import find_spec

from sqlmine.engines.database import Database
from sqlmine.engines.sql_text import literal, parameter_names, quote, replace_parameters
from sqlmine.engines.steps import Steps
from sqlmine.errors import InputError
from sqlmine.runtime.passwords import is_url, redact_password, redact_secrets
from sqlmine.runtime.workspace import Workspace
lazy from sqlmine.engines.duckdb.database import DuckDB
lazy from sqlmine.engines.duckdb.opening import open_file, open_private
lazy from sqlmine.engines.postgres.database import Postgres

__all__ = [
    "Database",
    "Steps",
    "adapter_for",
    "connect",
    "is_url",
    "literal",
    "parameter_names",
    "quote",
    "redact_password",
    "redact_secrets",
    "replace_parameters",
    "work_database",
]


def connect(
    location: str, workspace: Workspace | None = None, *, read_only: bool = False
) -> Database:
    """Open a DuckDB file or a PostgreSQL URL. `read_only` still allows temporary tables."""
    if is_url(location):
        if not find_spec("psycopg"):
            raise InputError("PostgreSQL needs a driver: pip install 'sqlmine[postgres]'.")
        return Postgres(location, workspace)

    return open_file(location, workspace, read_only)


def adapter_for(location: str) -> type[Database]:
    """The class of the connections to a location."""
    return Postgres if is_url(location) else DuckDB


def work_database(workspace: Workspace) -> DuckDB:
    """A private DuckDB that keeps to the workspace's memory and spills into its scratch folder."""
    return open_private(workspace)
