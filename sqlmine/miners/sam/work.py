"""The temporary tables of one run, and the statements that fill them."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow as pa

from sqlmine.engines import Database, literal, sql_files
from sqlmine.engines.database import Values
from sqlmine.errors import LimitError, SqlmineError
from sqlmine.options.values import MIB
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.workspace import Workspace

# With hash joins off, a merge join is PostgreSQL's only way to run a FULL JOIN.
_MERGE_JOIN = {"enable_hashjoin": "off", "enable_mergejoin": "on", "enable_sort": "on"}
_CONDITIONAL_LINE = re.compile(r"^(.*?) +-- if ([a-z ]+)(?:\n|$)", re.MULTILINE)
_FRAGMENT = re.compile(r"\{([a-z_]+)\}")


class Work:
    """Runs the steps in sql/sam/.

    A step's `{names}` are filled from its arguments, or else from `shared`. A line that ends in
    `-- if closed or not wide` is kept only if those settings say so.
    """

    def __init__(self, database: Database, workspace: Workspace) -> None:
        self.database = database
        postgres = database.dialect == "postgres"
        sort = workspace.options.merge != "hash"
        self.shared: dict[str, object] = {"postgres": postgres, "asof": sort and not postgres}
        # Or else PostgreSQL pastes a subquery's expressions into each of their uses.
        self.shared["fence"] = "OFFSET 0" if postgres else ""
        self._merge_join = sort and postgres
        self._numbers = itertools.count()
        self._tables: set[str] = set()

    def select(self, step: str, **given: object) -> str:
        settings = {**self.shared, **given}
        template = sql_files.render(f"sam/{step}", self.database.dialect, _Unfilled())
        chosen = _CONDITIONAL_LINE.sub(
            lambda line: line[1] + "\n" if _holds(line[2], settings) else "", template
        )
        return _FRAGMENT.sub(lambda name: str(settings[name[1]]), chosen)

    def subquery(self, step: str, **given: object) -> str:
        return f"({self.select(step, **given)})"

    def create(self, step: str, **given: object) -> str:
        """Keep a step's rows in a new table, and return its name."""
        select = self.select(step, **given)
        if step == "merge" and self._merge_join:
            with self.configured(_MERGE_JOIN):
                return self.store(step, select)
        return self.store(step, select)

    def store(self, name: str, select: str) -> str:
        table = self._new_name(name)
        self.execute(f"CREATE TEMPORARY TABLE {table} AS {select}")
        return table

    def read_once(self, name: str, select: str, values: Values) -> str:
        """Like `store`, for a statement that must not be run again."""
        table = self._new_name(name)
        self.database.execute(f"CREATE TEMPORARY TABLE {table} AS {select}", values)
        return table

    def execute(self, statement: str) -> None:
        self._spilling(self.database.execute, statement)

    def upload(self, name: str, **columns: np.ndarray | pa.Array) -> str:
        rows = pa.table(
            {key: to_arrow(c) if isinstance(c, np.ndarray) else c for key, c in columns.items()}
        )
        table = self._new_name(name)
        self.database.upload(table, rows)
        return table

    def download(self, select: str) -> pa.Table:
        return self._spilling(lambda query: self.database.stream(query).read_all(), select)

    def numbers(self, select: str) -> list[int]:
        """The only row of a query of whole numbers, with 0 for NULL."""
        return [int(number or 0) for number in self._spilling(self.database.fetch, select)[0]]

    def count(self, rows: str) -> int:
        return self.numbers(f"SELECT count(*) FROM {rows} AS counted")[0]

    def has_rows(self, rows: str) -> bool:
        return bool(self.database.fetch(f"SELECT 1 FROM {rows} AS any_rows LIMIT 1"))

    def drop(self, *tables: str | None) -> None:
        """Subqueries and None are passed over."""
        if ours := self._tables.intersection(tables):
            self._tables -= ours
            self.database.execute(";".join(f"DROP TABLE IF EXISTS {table}" for table in ours))

    def drop_all(self) -> None:
        self.drop(*self._tables)

    @contextmanager
    def configured(self, settings: Mapping[str, str]) -> Iterator[None]:
        """Change the database's settings for a while."""

        def apply(values: Mapping[str, object]) -> None:
            changes = (f"SET {name} = {literal(str(value))}" for name, value in values.items())
            self.database.execute(";".join(changes))

        current = ", ".join(f"current_setting('{name}')" for name in settings)
        before = dict(zip(settings, self.database.fetch(f"SELECT {current}")[0], strict=True))
        apply(settings)
        try:
            yield
        finally:
            with suppress(SqlmineError):  # a lost connection has no settings
                apply(before)

    def _spilling[T](self, run: Callable[[str], T], statement: str) -> T:
        """On one or two threads, DuckDB can grow a hash table past its limit before it spills."""
        try:
            return run(statement)
        except LimitError:
            if self.database.dialect != "duckdb":
                raise
        with self.configured({"debug_force_external": "true"}):
            return run(statement)

    def _new_name(self, step: str) -> str:
        name = f"sqlmine_{step.rpartition('/')[2]}_{next(self._numbers)}"
        table = f"{self.database.temporary_schema}.{name}"
        self._tables.add(table)
        return table


@contextmanager
def open_work(database: Database, workspace: Workspace) -> Iterator[Work]:
    work = Work(database, workspace)
    settings = {
        "preserve_insertion_order": "false",
        "asof_loop_join_threshold": "0",
        # It would group millions of cells that are all different, ahead of a join that drops most.
        "disabled_optimizers": "partial_aggregate_pushdown",
    }
    if database.dialect == "postgres":
        memory = f"{min(workspace.memory_limit // 8 // MIB, 128)}MB"
        # Work tables have no statistics and no indexes: hashing is the safe plan.
        off = dict.fromkeys(("enable_nestloop", "enable_mergejoin", "enable_sort", "jit"), "off")
        settings = {"work_mem": memory, "enable_hashjoin": "on", **off}
    with work.configured(settings):
        try:
            yield work
        finally:
            with suppress(SqlmineError):  # a lost connection has taken its tables with it
                work.drop_all()


def where(table: str, condition: str) -> str:
    return f"(SELECT * FROM {table} AS unfiltered WHERE {condition})"


def column(rows: pa.Table | pa.RecordBatch, name: str) -> np.ndarray:
    """A column of whole numbers as int64, or of fractions as float64."""
    if pa.types.is_floating(rows[name].type):
        return to_numpy(rows[name], np.float64)
    return to_numpy(rows[name].cast(pa.int64()), np.int64)


def _holds(condition: str, settings: Mapping[str, object]) -> bool:
    def term_holds(term: str) -> bool:
        return bool(settings.get(term.removeprefix("not "))) != term.startswith("not ")

    return any(all(map(term_holds, terms.split(" and "))) for terms in condition.split(" or "))


class _Unfilled(dict[str, object]):
    """Leaves the names in place, so that lines are chosen before a user's query is among them."""

    def __missing__(self, name: str) -> str:
        return "{" + name + "}"
