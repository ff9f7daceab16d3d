"""The queries that compare two stored runs."""

from collections.abc import Callable
from functools import partial

from sqlmine.engines import quote
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog


def difference(log: RunLog, kind: str, old: Run, new: Run) -> str:
    """The rows of `kind`, itemsets or rules, that differ between these runs."""
    ids = (f"{run.run_id}::bigint" for run in (old, new))
    return _query(log, kind, log.store, old, new, *ids)


def latest_difference(log: RunLog, kind: str, old: Run | None, new: Run) -> str:
    """The body of a view. It follows later runs, if they share the store."""
    shown_run = partial(log.database.sql, "store/shown_run", runs=log.table)
    new_id = shown_run(store=new.store, run_id=new.run_id, condition="true")
    old_id = shown_run(
        store=(old or new).store,
        run_id=old.run_id if old else "NULL",
        condition=f"run_id < {new_id}",
    )
    return _query(log, kind, log.store_in_view, old or new, new, old_id, new_id)


def comparable(log: RunLog, one: Run, other: Run) -> bool:
    """Whether two stored runs have the same group columns and the same type of item."""
    return log.key_columns(one) == log.key_columns(other)


def _query(
    log: RunLog,
    kind: str,
    table: Callable[[int | None, str], str],
    old: Run,
    new: Run,
    old_id: str,
    new_id: str,
) -> str:
    return log.database.sql(
        f"store/{kind}_diff",
        groups="".join(f"{quote(name)}, " for name in new.group_columns),
        old=table(old.store, kind),
        new=table(new.store, kind),
        gone=table(new.store, f"gone_{kind}"),
        old_id=old_id,
        new_id=new_id,
    )
