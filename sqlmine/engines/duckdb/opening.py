"""Opens DuckDB: a private instance, or a file that this process may have open already."""

from pathlib import Path
from typing import Any

import duckdb

from sqlmine.engines.duckdb.database import DuckDB, not_a_database, translating
from sqlmine.engines.duckdb.file_lock import restore_lock
from sqlmine.engines.sql_text import literal
from sqlmine.errors import BusyError, InputError, RunError
from sqlmine.runtime.workspace import Workspace

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "enable_external_file_cache": False,
    # For new files. Analysts' tools lag, and DuckDB 1.x cannot open the default format.
    "storage_compatibility_version": "v1.0.0",
}
_SPILL = "duckdb-spill"
_IS_STORED = "FROM duckdb_databases() WHERE database_name = current_database() AND path NOT NULL"


def open_private(workspace: Workspace) -> DuckDB:
    return _configured(duckdb.connect(":memory:", config=_CONFIG), "DuckDB", workspace, ours=True)


def open_file(location: str, workspace: Workspace | None, read_only: bool) -> DuckDB:
    """A file, which is created if need be. The caller sees to it that no two runs do so at once."""
    path = Path(location).expanduser().resolve()
    if read_only and not path.is_file():
        raise InputError(f"There is no DuckDB file {location}. Check the path.")
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(
            f"{location} cannot be a DuckDB file. Name a file in a folder that exists."
        )
    if read_only or (path.exists() and path.stat().st_size):
        return _join(path, location, workspace, read_only)
    # DuckDB refuses an empty file, as mktemp leaves one, and a full disk would leave a stub.
    mode = path.stat().st_mode if path.exists() else None
    path.unlink(missing_ok=True)
    try:
        database = _join(path, location, workspace, read_only)
    except RunError:
        path.unlink(missing_ok=True)
        raise
    if mode:
        path.chmod(mode)
    return database


def _join(path: Path, location: str, workspace: Workspace | None, read_only: bool) -> DuckDB:
    # A process has one instance of a file, which can be joined only with the settings it has.
    for config in (_CONFIG, {}):
        for mode in (True, False) if read_only else (False,):
            with translating(location):
                try:
                    connection = duckdb.connect(str(path), read_only=mode, config=config)
                except duckdb.ConnectionException:
                    continue
                except duckdb.ResourceInUseException:
                    restore_lock(path)
                    continue
            if not connection.execute(_IS_STORED).fetchall():  # it also opens CSV and Parquet files
                connection.close()
                raise not_a_database(location)
            # The caller's own instance keeps the caller's settings.
            database = _configured(connection, location, workspace, ours=bool(config))
            database.shared_file = path if mode else None
            if workspace and config and not read_only:
                database.execute(database.sql("engines/bulk_writes"))
            return database
    raise BusyError(
        f"This process has {location} open read-only, attached, or with special settings. "
        "Close that connection, or open it with plain duckdb.connect(path)."
    )


def _configured(connection: Any, label: str, workspace: Workspace | None, *, ours: bool) -> DuckDB:
    database = DuckDB(connection, label, workspace, ours=ours)
    try:
        # Or a missing table would be looked up among Python's variables.
        database.execute("SET python_enable_replacements = false")
        # In a notebook without ipywidgets the bar is off, and setting it fails.
        if database.fetch("SELECT current_setting('enable_progress_bar')") == [(True,)]:
            database.execute("SET enable_progress_bar = false")
        if workspace:  # for paths that the statement computes
            database.execute(f"SET file_search_path = {literal(str(workspace.folder))}")
        if workspace and ours:
            [(folder,)] = database.fetch("SELECT current_setting('temp_directory')")
            if not folder.endswith(_SPILL):
                folder = str(workspace.scratch.path(_SPILL))
                database.execute(f"SET temp_directory = {literal(folder)}")
            database.rebudget()
    except BaseException:
        database.close()
        raise
    return database
