"""One look at a stored result: a connection, a snapshot, and the groups asked about."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from sqlmine.engines import Database, Steps, quote
from sqlmine.errors import InputError, did_you_mean
from sqlmine.options.keywords import Location
from sqlmine.options.values import MIB
from sqlmine.runtime import shares
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.items import typed_items
from sqlmine.store import Result, open_result

# Every question is a scan with a small answer. With more, DuckDB would only cache what it read.
_ENOUGH_MEMORY = 512 * MIB
_BATCH_ROWS = 4096  # a row may hold a hundred long names


class ResultSession:
    """A connection to a result, on which the steps of sql/analysis/ run.

    Each step gets `{groups}`, the group columns, and `{chosen}`, the filter for those asked about.
    """

    def __init__(
        self, result: Result, database: Database, workspace: Workspace, group: Mapping[str, Any]
    ) -> None:
        self.result, self.database, self.workspace, self.group = result, database, workspace, group
        self.values: dict[str, object] = {}  # those that `bind` has named
        self.columns = database.columns("itemsets")
        self.item_type: pa.DataType = self.columns.field("items").type.value_type
        groups = "".join(f"{quote(name)}, " for name in result.group_names)
        chosen = " AND ".join(map(self._is_group, group, group.values())) or "TRUE"
        self.steps = Steps(database, "analysis", groups=groups, chosen=chosen)

    def bind(self, value: pa.Scalar) -> str:
        """SQL that stands for this value in every later step."""
        name = f"value_{len(self.values)}"
        self.values[name] = value.as_py()
        return f"CAST(${name} AS {self.database.type_name(value.type)})"

    def stream(self, step: str, **fragments: object) -> pa.RecordBatchReader:
        sql = self.steps.select(step, **fragments)
        return self.database.stream(sql, self.values, batch_rows=_BATCH_ROWS)

    def table(self, step: str, **fragments: object) -> pa.Table:
        return self.stream(step, **fragments).read_all()

    def _is_group(self, name: str, value: Any) -> str:
        names = self.result.group_names
        if name not in names:
            known = f"its groups are by {', '.join(names)}" if names else "it has no groups"
            raise InputError(
                f"--group names {name!r}, but in {self.result.name!r} {known}."
                + did_you_mean(name, names)
            )
        if value is None:
            condition = f"{quote(name)} IS NULL"
        else:
            kind = self.columns.field(name).type
            try:
                condition = f"{quote(name)} = {self.bind(typed_items([value], kind)[0])}"
            except InputError:
                condition = "FALSE"
        if not self.database.fetch(f"SELECT 1 FROM groups WHERE {condition} LIMIT 1", self.values):
            raise InputError(
                f"No group of {self.result.name!r} has {name} = {value!r}. "
                f"They are listed in {self.result.relation('groups')}."
            )
        return condition


@contextmanager
def result_session(
    result: Result | str,
    db: Location,
    schema: str | None,
    group: Mapping[str, Any] | None,
    workspace: Workspace,
) -> Iterator[ResultSession]:
    """`result` is a Result, or the name of one in `db`. The workspace ends with the session."""
    with workspace:
        if not isinstance(result, Result):
            result = open_result(result, db, schema)
        with result.session(workspace) as database:
            database.rebudget(min(shares.Answering.database, _ENOUGH_MEMORY / workspace.budget()))
            yield ResultSession(result, database, workspace, group or {})
