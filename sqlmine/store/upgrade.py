"""Gives the results of an earlier format the views and columns of this one. No row is touched."""

from contextlib import suppress

from sqlmine.errors import SqlmineError
from sqlmine.store.locks import advisory_key
from sqlmine.store.run import FORMAT_VERSION, Run
from sqlmine.store.run_log import RunLog
from sqlmine.store.views import Views


def upgrade_views(log: RunLog) -> None:
    """Of every name in the schema. One that is busy, or another role's, is left for a later run."""
    if log.oldest_format == FORMAT_VERSION:
        return
    fold = str.lower if log.database.ignores_case else str
    with suppress(SqlmineError):
        current = {fold(run.name): run for run in reversed(log.stored_runs())}
        old = [run for run in current.values() if run.format_version < FORMAT_VERSION]
        rules = log.catalog([log.view_name(run.name, "rules") for run in old]) if old else {}
        for run in old:
            view = rules.get(log.view_name(run.name, "rules"))
            if view and not set(run.outline().measures) <= set(view.columns):
                with suppress(SqlmineError), log.database.transaction():
                    _upgrade(log, run)


def _upgrade(log: RunLog, run: Run) -> None:
    database, views = log.database, Views(log, run.name)
    key = {"key": advisory_key(log.schema, run.name)}
    if database.fetch(database.sql("store/try_name"), key) == [(False,)]:
        return
    existing = views.existing(run.store)  # which refuses if another run has replaced it meanwhile
    new = [kind for kind in run.outline().optional if kind not in [*existing, *views.foreign]]
    statements = [views.defining(kind, run) for kind in ("rules", *new)]
    statements += views.adopting([], dict.fromkeys(new, "create"))
    database.ddl_with_lock_timeout(";\n".join(statements))
