"""The table sqlmine_runs, and the names of the results that it lists."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import fields
from datetime import datetime
from typing import Any, NamedTuple, get_args, get_origin

import pyarrow as pa

from sqlmine.engines import Database, literal, quote
from sqlmine.errors import InputError, RunError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.locks import alter_between_readers
from sqlmine.store.run import FORMAT_VERSION, RUN_COLUMNS, Run

RUNS = "sqlmine_runs"
_LONGEST_SUFFIX = len("_itemset_items")


class CatalogEntry(NamedTuple):
    definition: str  # a view's SQL, or "" for any other relation
    columns: list[str]
    types: list[str]  # as `Database.type_name` spells them, or none

    def reads(self, store: int | None) -> bool:
        """Whether it is a view of this store's tables."""
        return bool(store and re.search(rf"\bsqlmine_[a-z_]+_{store}\b", self.definition))


class RunLog:
    """The sqlmine_runs table of one schema, which need not exist yet."""

    def __init__(self, database: Database, schema: str | None) -> None:
        self.database = database
        [(catalog, default)] = database.fetch("SELECT current_database(), current_schema()")
        if not (schema or default):
            raise InputError(f"{database.label} gives this role no default schema. Pass --schema.")
        self.schema: str = schema or default
        # With the catalog, since DuckDB could take a schema for a file of the same name.
        self._path = (catalog, self.schema)
        self.table = self.qualified(RUNS)
        self._columns: list[str] = []  # those of RUN_COLUMNS that `exists` found
        self.oldest_format = FORMAT_VERSION  # of the stored runs that it found

    def qualified(self, relation: str) -> str:
        return quote(*self._path, relation)

    def view_name(self, name: str, kind: str) -> str:
        return view_name(name, kind, self.database.longest_name)

    def view(self, name: str, kind: str) -> str:
        return self.qualified(self.view_name(name, kind))

    def store(self, store: int | None, kind: str) -> str:
        return self.qualified(store_name(store, kind))

    def store_in_view(self, store: int | None, kind: str) -> str:
        """How the body of a view names that table."""
        return self.database.name_in_view(*self._path, store_name(store, kind))

    def stored_rows(self, run: Run, kind: str, columns: str = "*") -> str:
        """A SELECT of one kept run's rows."""
        return f"SELECT {columns} FROM {self.store(run.store, kind)} WHERE run_id = {run.run_id}"

    def key_columns(self, run: Run) -> list[pa.Field]:
        """A kept run's group columns and `items`, by which its rows match those of another."""
        columns = self.database.columns(self.store(run.store, "gone_itemsets"))
        return list(columns)[: len(run.group_columns) + 1]

    def catalog(self, relations: list[str]) -> dict[str, CatalogEntry]:
        """Those of these relations that exist in the schema. It needs no privilege on them."""
        names = ", ".join(f"({literal(relation)})" for relation in relations)
        database, schema = map(literal, self._path)
        query = self.database.sql("store/catalog", database=database, schema=schema, names=names)
        return {name: CatalogEntry(*entry) for name, *entry in self.database.fetch(query)}

    def exists(self) -> bool:
        """Whether the table exists. One that this version cannot use is refused."""
        if not (entry := self.catalog([RUNS]).get(RUNS)):
            return False
        if "format_version" not in entry.columns:
            raise InputError(
                f"{self.database.label} has a relation {RUNS} that sqlmine did not create. "
                "Rename it, or pass another --schema."
            )
        versions = "max(format_version), min(format_version) FILTER (WHERE store IS NOT NULL)"
        [(version, oldest)] = self.database.fetch(f"SELECT {versions} FROM {self.table}")
        self.oldest_format = oldest or FORMAT_VERSION
        if (version or 0) > FORMAT_VERSION:
            raise InputError(
                f"The results in {self.database.label} have format_version {version}, and this "
                f"sqlmine knows only {FORMAT_VERSION}. Upgrade sqlmine, or pass another --schema."
            )
        self._columns = [column for column in RUN_COLUMNS if column in entry.columns]
        return True

    def create_or_migrate(self, workspace: Workspace) -> None:
        """Make the schema and the table if they are missing, and add the columns that it lacks."""
        database, types = self.database, self._column_types()
        with database.transaction():
            database.execute(database.sql("store/lock_runs"))
            if not self.exists():
                # Asked first, since IF NOT EXISTS would need the privilege to create schemas.
                if not database.fetch(database.sql("store/find_schema"), {"schema": self.schema}):
                    database.execute(f"CREATE SCHEMA {quote(self.schema)}")
                columns = ", ".join(f"{quote(name)} {kind}" for name, kind in types.items())
                database.execute(f"CREATE TABLE {self.table} ({columns})")
                database.execute(database.sql("store/index_runs", runs=self.table))
                self._columns = list(types)
            additions = [
                f"ALTER TABLE {self.table} ADD COLUMN {quote(name)} {kind}"
                for name, kind in types.items()
                if name not in self._columns
            ]
            with suppress(RunError):  # a role that does not own the table fills the old columns
                alter_between_readers(database, additions, workspace)
                self._columns = list(types)

    def stored_runs(self, name: str | None = None) -> list[Run]:
        """The runs whose rows are stored, newest first. A name's first is its current run."""
        return self._fetch("store IS NOT NULL", name)

    def unfinished(self, name: str) -> list[Run]:
        return self._fetch("status = 'running'", name)

    def last_skipped(self, current: Run) -> Run | None:
        """The newest run that left this one as it is."""
        later = f"status = 'skipped' AND run_id > {current.run_id}"
        return next(iter(self._fetch(later, current.name, "LIMIT 1")), None)

    def _fetch(self, condition: str, name: str | None, limit: str = "") -> list[Run]:
        if not (self._columns or self.exists()):
            return []
        query = self.select_runs(condition, name)
        rows = self.database.fetch(f"SELECT to_json(r)::text FROM ({query} {limit}) r")
        return [Run.from_plain(json.loads(row)) for (row,) in rows]

    def select_runs(self, condition: str, name: str | None = None) -> str:
        """A query for the runs of one name, or of all, that meet a condition; newest first."""
        columns = ", ".join(
            quote(each) if each in self._columns else f"CAST(NULL AS {kind}) AS {quote(each)}"
            for each, kind in self._column_types().items()
        )
        if name is not None:
            # Names that would give the same relations are the same name.
            fold = "lower" if self.database.ignores_case else ""
            condition += f" AND {fold}(name) = {fold}({literal(name)})"
        return f"SELECT {columns} FROM {self.table} WHERE {condition} ORDER BY run_id DESC"

    def add(self, run: Run) -> None:
        """Record a run and give it its id."""
        statement = self.database.sql(
            "store/add_run",
            runs=self.table,
            columns=", ".join(map(quote, self._columns[1:])),
            values=", ".join(f"${column}" for column in self._columns[1:]),
        )
        for (run_id,) in self.database.fetch(statement, _values(run)):
            run.run_id = run_id

    def update(self, run: Run) -> None:
        changes = ", ".join(f"{quote(column)} = ${column}" for column in self._columns[1:])
        statement = self.database.sql("store/end_run", runs=self.table, changes=changes)
        self.database.execute(statement, _values(run))

    def _column_types(self) -> dict[str, str]:
        """The SQL type of each column, from the annotation of its field."""
        json_type = self.database.json_type
        types: dict[Any, str] = {int: "bigint", float: "float8", str: "text", bool: "boolean"}
        types |= {datetime: "timestamptz", dict: json_type, list: json_type}
        columns = {}
        for field in filter(lambda field: field.name in RUN_COLUMNS, fields(Run)):
            optional = type(None) in get_args(field.type)
            kind = get_args(field.type)[0] if optional else field.type
            columns[field.name] = types[get_origin(kind) or kind]
        return columns


def view_name(name: str, kind: str, longest_name: int | None) -> str:
    """NAME_KIND. A name that the database would cut is shortened, and ends in a hash."""
    if longest_name and len(name.encode()) > (room := longest_name - _LONGEST_SUFFIX):
        start = name.encode()[: room - 9].decode(errors="ignore")
        name = f"{start}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return f"{name}_{kind}"


def store_name(store: int | None, kind: str) -> str:
    assert store is not None
    return f"sqlmine_{kind}_{store}"


def _values(run: Run) -> dict[str, object]:
    # As text, which both databases convert, and which makes DuckDB import neither pandas nor pytz.
    # A server whose encoding is not UTF-8 refuses JSON's \u escapes.
    return {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
        for name, value in run.plain().items()
    }
