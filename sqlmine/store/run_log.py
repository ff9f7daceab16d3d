"""The schema that holds results: its names, and its table sqlmine_runs."""

import hashlib
import json
from dataclasses import fields

from sqlmine.engines import Database, quote
from sqlmine.errors import InputError
from sqlmine.store.run import FORMAT_VERSION, Run

RUNS = "sqlmine_runs"
# PostgreSQL cuts names at 63 bytes without a word, which would give all relations the same one.
_LONGEST_PREFIX = 63 - len("_itemset_items")
_COLUMNS = [column.name for column in fields(Run)]


class RunLog:
    """It need not exist yet."""

    def __init__(self, database: Database, name: str | None) -> None:
        self.database = database
        [(catalog, default)] = database.fetch("SELECT current_database(), current_schema()")
        if not (name or default):
            raise InputError(f"{database.label} gives this role no default schema. Pass --schema.")
        self.name: str = name or default
        # With the catalog, since DuckDB could take a schema for a file of the same name.
        self._path = (catalog, self.name)
        self.runs_table = self.qualified(RUNS)

    def qualified(self, relation: str) -> str:
        return quote(*self._path, relation)

    def view_name(self, name: str, kind: str) -> str:
        return view_name(name, kind, self.database.dialect)

    def view(self, name: str, kind: str) -> str:
        return self.qualified(self.view_name(name, kind))

    def store(self, store: int, kind: str) -> str:
        return self.qualified(store_name(store, kind))

    def stored_rows(self, run: Run, kind: str, columns: str = "*") -> str:
        """A SELECT of one kept run's rows."""
        assert run.store is not None
        return f"SELECT {columns} FROM {self.store(run.store, kind)} WHERE run_id = {run.run_id}"

    def definition(self, relation: str) -> str | None:
        """A view's SQL, "" for any other relation, and None if the name is free."""
        values = {"schema": self.name, "relation": relation}
        found = self.database.fetch(self.database.sql("store/definition"), values)
        return found[0][0] if found else None

    def has_runs(self) -> bool:
        """Whether sqlmine_runs exists. One that this version cannot use is refused."""
        if self.definition(RUNS) is None:
            return False
        if "format_version" not in self.database.columns(self.runs_table).names:
            raise InputError(
                f"{self.database.label} has a relation {RUNS} that sqlmine did not create. "
                "Rename it, or pass another --schema."
            )
        [(version,)] = self.database.fetch(f"SELECT max(format_version) FROM {self.runs_table}")
        if (version or 0) > FORMAT_VERSION:
            raise InputError(
                f"The results in {self.database.label} have format_version {version}, and this "
                f"sqlmine knows only {FORMAT_VERSION}. Upgrade sqlmine, or pass another --schema."
            )
        return True

    def create(self) -> None:
        """Make the schema and sqlmine_runs, if they are missing."""
        database = self.database
        with database.transaction():
            database.execute(database.sql("store/lock_runs"))
            if self.has_runs():
                return
            # Asked first, since IF NOT EXISTS would need the privilege to create schemas.
            if not database.fetch(database.sql("store/find_schema"), {"schema": self.name}):
                database.execute(f"CREATE SCHEMA {quote(self.name)}")
            database.execute(database.sql("store/create_runs", runs=self.runs_table))
            database.execute(database.sql("store/tune_runs", runs=self.runs_table))

    def kept(self, name: str | None = None) -> list[Run]:
        """The runs whose rows are stored, newest first. A name's first is its current run."""
        return self._select("store IS NOT NULL", name)

    def unfinished(self, name: str) -> list[Run]:
        return self._select("status = 'running'", name)

    def _select(self, condition: str, name: str | None) -> list[Run]:
        query = self.select_runs(condition)
        rows = self.database.fetch(f"SELECT to_json(r)::text FROM ({query}) r", {"name": name})
        return [Run.from_plain(json.loads(row)) for (row,) in rows]

    def select_runs(self, condition: str = "true") -> str:
        """A query for the runs of `$name`, or of all names if that is NULL; newest first."""
        # Names that would give the same relations are the same name.
        fold = "lower" if self.database.ignores_case else ""
        return self.database.sql(
            "store/select_runs",
            runs=self.runs_table,
            columns=", ".join(map(quote, _COLUMNS)),
            fold=fold,
            condition=condition,
        )

    def add(self, run: Run) -> None:
        """Record a run and give it its id."""
        statement = self.database.sql(
            "store/add_run",
            runs=self.runs_table,
            columns=", ".join(map(quote, _COLUMNS[1:])),
            values=", ".join(f"${column}" for column in _COLUMNS[1:]),
        )
        for (run_id,) in self.database.fetch(statement, _values(run)):
            run.run_id = run_id

    def update(self, run: Run) -> None:
        changes = ", ".join(f"{quote(column)} = ${column}" for column in _COLUMNS[1:])
        statement = self.database.sql("store/end_run", runs=self.runs_table, changes=changes)
        self.database.execute(statement, _values(run))


def view_name(name: str, kind: str, dialect: str) -> str:
    if dialect == "postgres" and len(name.encode()) > _LONGEST_PREFIX:
        start = name.encode()[: _LONGEST_PREFIX - 9].decode(errors="ignore")
        name = f"{start}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return f"{name}_{kind}"


def store_name(store: int, kind: str) -> str:
    return f"sqlmine_{kind}_{store}"


def _values(run: Run) -> dict[str, object]:
    # As text, which both databases convert, and which makes DuckDB import neither pandas nor pytz.
    return {
        name: json.dumps(value) if isinstance(value, dict | list) else value
        for name, value in run.plain().items()
    }
