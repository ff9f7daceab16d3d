"""Runs the steps in sql/counting/, in the source's database or in a private DuckDB."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.counting.wanted import Wanted, read_wanted
from sqlmine.engines import Database, work_database
from sqlmine.errors import InputError, SqlmineError
from sqlmine.options import Options
from sqlmine.runtime.arrays import from_lists, to_arrow, to_numpy
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Query, Source
from sqlmine.sources.refusals import bad_weight, check_total_weight, mixed_weights

_MASK_BITS = 63
_OUTPUT_ITEMS = 2**18
_DATABASE_SHARE = 0.85  # the rest is for reading the source and printing


@contextmanager
def count_itemsets(
    source: Source, itemsets: Any, workspace: Workspace, *, show_baskets: bool = False
) -> Iterator[pa.RecordBatchReader]:
    """A row for each group and itemset, or with `show_baskets` for each basket that holds one."""
    weighted = "weight" in source.schema.names
    names = _output_names(source, show_baskets, weighted)
    wanted = read_wanted(itemsets, source, workspace)
    with ExitStack() as stack:
        query = source.query or stack.enter_context(_as_query(source, workspace))
        merging = len(wanted.items) <= _MASK_BITS and not (show_baskets or weighted)
        steps = _Steps(source, query, merging)
        stack.callback(steps.drop_tables)
        workspace.phase("read")
        steps.load(wanted)
        steps.read_source(workspace.options)
        workspace.phase("count")
        steps.run("bitmaps")
        steps.run("matches")
        rows = query.database.stream(steps.sql("holders" if show_baskets else "counts"))
        workspace.phase(None)
        fields = [field.with_name(names[field.name]) for field in rows.schema]
        if show_baskets and workspace.options.time:
            fields[-1] = pa.field("window_start", pa.timestamp("us"))  # from microseconds
        position = 1 + len(source.group_names)
        fields.insert(position, pa.field("items", pa.list_(wanted.items.type)))
        schema = pa.schema(fields)
        stack.enter_context(rows)
        batches = stack.enter_context(closing(_with_items(rows, wanted, position, schema)))
        yield pa.RecordBatchReader.from_batches(schema, batches)


def _output_names(source: Source, show_baskets: bool, weighted: bool) -> dict[str, str]:
    """What the user sees for each column of the last step."""
    names = {name: name for name in ("itemset_id", "items")}
    names |= zip(source.group_columns, source.group_names, strict=True)
    if show_baskets:
        keys = zip(
            source.basket_columns or ["basket_0"], source.basket_names or ["row"], strict=True
        )
        # A key column that is also a group column is shown once.
        names |= {column: name for column, name in keys if name not in source.group_names}
        names |= {"weight": "weight"} if weighted else {}
    else:
        names |= {name: name for name in ("size", "count", "support")}
    shown = list(names.values())
    if clash := next((name for name in shown if shown.count(name) > 1), None):
        raise InputError(
            f"The column {clash!r} is named like a column of the answer. Rename it in the source."
        )
    return names


@contextmanager
def _as_query(source: Source, workspace: Workspace) -> Iterator[Query]:
    rows = source.reader()
    with work_database(workspace) as database, database.registered("sqlmine_source", rows):
        # DuckDB takes a stream for a tiny table, and would hash it instead of the wanted items.
        database.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        yield Query(database, "SELECT * FROM sqlmine_source", {})


class _Steps:
    def __init__(self, source: Source, query: Query, merging: bool) -> None:
        self._query = query
        self._database: Database = query.database
        self._weighted = "weight" in source.schema.names
        groups, keys = source.group_columns, source.basket_columns or ["basket_0"]
        named = zip(keys, source.basket_names or [None], strict=True)
        shown = [column for column, name in named if name not in source.group_names]
        weight = ["weight"] if self._weighted or merging else []
        counted_keys = ["held"] if merging else keys
        self._fragments = {
            "source": query.sql,
            "row_number": source.row_number,
            "item": "unnest(array_append(item, NULL))" if source.has_lists else "item",
            "item_type": self._database.type_name(source.item_type),
            "weight": "weight" if self._weighted else "1",
            "has_key": " AND ".join(f"{key} IS NOT NULL" for key in keys),
            "groups": "".join(f"{group}, " for group in groups),
            "grouping": ", ".join(groups) or "()",
            "source_keys": ", ".join(keys),
            "keys": ", ".join(counted_keys),
            "shown": "".join(f", {name}" for name in groups + shown + weight),
            "bits": self._database.sql("counting/bits"),
            "temporary": self._database.temporary_schema,
            "group_id": self._rank(groups),
            "run": self._rank([*groups, *weight]),
            "basket": self._rank([*groups, *weight, *counted_keys]),
        }
        self._fragments["coded"] = self.sql("coded")
        if merging:
            self._fragments["coded"] = self.sql("merged")

    @staticmethod
    def _rank(columns: list[str]) -> str:
        return f"dense_rank() OVER (ORDER BY {', '.join(columns)})" if columns else "1"

    def sql(self, step: str) -> str:
        return self._database.sql(f"counting/{step}", **self._fragments)

    def run(self, step: str) -> None:
        self._database.execute(self.sql(step))

    def load(self, wanted: Wanted) -> None:
        offsets, codes = from_lists(wanted.codes)
        ids = np.repeat(np.arange(1, len(offsets)), np.diff(offsets))
        numbered = to_arrow(np.arange(len(wanted.items), dtype=np.int32))
        items = pa.table({"code": numbered, "item": wanted.items})
        members = pa.table({"itemset_id": to_arrow(ids), "code": to_arrow(codes)})
        self._database.upload("sqlmine_count_items", items)
        self._database.upload("sqlmine_count_members", members)
        self._database.rebudget(_DATABASE_SHARE)

    def read_source(self, options: Options) -> None:
        self._database.execute(self.sql("lines"), self._query.values)
        if not self._weighted:
            return
        [(missing, lowest, mixed, total)] = self._database.fetch(self.sql("weights"))
        if missing or (lowest or 0) < 0:
            raise bad_weight(None if missing else lowest, options)
        if mixed:
            raise mixed_weights(*mixed)
        check_total_weight(total or 0)

    def drop_tables(self) -> None:
        with suppress(SqlmineError):  # they go with the connection anyway
            self.run("drop")


def _with_items(
    rows: pa.RecordBatchReader, wanted: Wanted, position: int, schema: pa.Schema
) -> Generator[pa.RecordBatch]:
    longest = np.diff(from_lists(wanted.codes)[0]).max(initial=1)
    stride = max(1, _OUTPUT_ITEMS // int(longest))
    for batch in rows:
        for start in range(0, len(batch), stride):
            piece = batch.slice(start, stride)
            columns = piece.columns
            ids = to_numpy(piece["itemset_id"], np.int64)
            columns.insert(position, wanted.item_lists(to_arrow(ids - 1)))
            yield pa.record_batch(columns, schema.names).cast(schema)
