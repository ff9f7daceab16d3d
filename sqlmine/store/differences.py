"""The queries that compare two stored runs."""

from functools import partial

from sqlmine.engines import quote
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog, store_name


def difference(schema: RunLog, kind: str, old: Run, new: Run) -> str:
    """The rows of `kind`, itemsets or rules, that differ between these runs."""
    return _query(schema, kind, old, new, _id(old), _id(new), qualified=True)


def latest_difference(schema: RunLog, kind: str, old: Run | None, new: Run) -> str:
    """The body of a view. On PostgreSQL it follows later runs in the same store."""
    if schema.database.dialect == "duckdb":
        # Not qualified, so that the view still works when the file is renamed or attached.
        return _query(schema, kind, old or new, new, _id(old), _id(new), qualified=False)
    newest = partial(schema.database.sql, "store/newest_run", runs=schema.runs_table)
    new_id = newest(store=new.store, condition="true")
    old_id = newest(store=(old or new).store, condition=f"run_id < {new_id}")
    return _query(schema, kind, old or new, new, old_id, new_id, qualified=True)


def comparable(schema: RunLog, one: Run, other: Run) -> bool:
    """Whether two stored runs have the same group columns and the same type of item."""
    tables = (schema.store(run.store or 0, "gone_itemsets") for run in (one, other))
    first, second = (schema.database.columns(table) for table in tables)
    return first == second


def _id(run: Run | None) -> str:
    return f"{run.run_id if run else 'NULL'}::bigint"


def _query(
    schema: RunLog, kind: str, old: Run, new: Run, old_id: str, new_id: str, qualified: bool
) -> str:
    table = schema.store if qualified else store_name
    assert old.store is not None and new.store is not None
    return schema.database.sql(
        f"store/{kind}_diff",
        groups="".join(f"{quote(name)}, " for name in new.group_columns),
        old=table(old.store, kind),
        new=table(new.store, kind),
        gone=table(new.store, f"gone_{kind}"),
        old_id=old_id,
        new_id=new_id,
    )
