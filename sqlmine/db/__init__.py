"""DuckDB and PostgreSQL behind one small protocol. Each driver is imported when first used."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from sqlmine.db.database import Database, literal, quote
from sqlmine.db.location import is_url, shown
from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace

if TYPE_CHECKING:
    from sqlmine.db.duck import DuckDB

__all__ = ["Database", "connect", "is_url", "literal", "quote", "shown", "work_database"]


def connect(
    location: str, workspace: Workspace | None = None, *, read_only: bool = False
) -> Database:
    """Open a DuckDB file or a PostgreSQL URL. `read_only` still allows temporary tables."""
    if is_url(location):
        if not find_spec("psycopg"):
            raise InputError("PostgreSQL needs a driver: pip install 'sqlmine[postgres]'.")
        from sqlmine.db.postgres import Postgres

        return Postgres(location, workspace)
    from sqlmine.db.duck_open import open_file

    return open_file(location, workspace, read_only)


def work_database(workspace: Workspace) -> "DuckDB":
    """A private DuckDB that keeps to the workspace's memory and spills into its scratch folder."""
    from sqlmine.db.duck_open import open_private

    return open_private(workspace)
