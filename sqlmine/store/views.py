"""The public relations of a name. They are views, so that what users build on them lasts."""

import re
from collections.abc import Iterable
from functools import partial

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.store.differences import latest_difference
from sqlmine.store.queries import nulls, select_relation, with_measures
from sqlmine.store.relations import (
    DIFF_KINDS,
    OPTIONAL_KINDS,
    STORED_KINDS,
    VIEW_KINDS,
    ResultSchema,
    stored_kind,
)
from sqlmine.store.run import Run
from sqlmine.store.run_log import CatalogEntry, RunLog


class Views:
    """The views NAME_KIND of one name.

    An optional view is made by the first run that fills it. It then stays, empty if need be.
    """

    def __init__(self, log: RunLog, name: str) -> None:
        self._log, self._database, self._name = log, log.database, name
        self.foreign: list[str] = []  # the kinds whose names `existing` found taken by others
        self._unfilled: list[str] = []  # those that `changes` found and the new run lacks

    def existing(
        self, store: int | None, needed: Iterable[str] = VIEW_KINDS
    ) -> dict[str, CatalogEntry]:
        """By kind, the views that show this store. A foreign one of a `needed` kind is refused."""
        names = {
            kind: self._log.view_name(self._name, kind) for kind in VIEW_KINDS + OPTIONAL_KINDS
        }
        found = self._log.catalog(list(names.values()))
        taken = {kind: found[name] for kind, name in names.items() if name in found}
        self.foreign = [kind for kind, entry in taken.items() if not entry.reads(store)]
        for kind in self.foreign:
            if kind in needed:
                raise InputError(
                    f"{self._database.label} has a relation {names[kind]} that sqlmine did not "
                    "create for this name. Pass another --name or --schema."
                )
        return {kind: entry for kind, entry in taken.items() if kind not in self.foreign}

    def changes(self, store: int | None, result_schema: ResultSchema) -> dict[str, str]:
        """What views need to get these columns: "create", "extend" or "rebuild"."""
        existing = self.existing(store, VIEW_KINDS + result_schema.tables)
        changes = dict.fromkeys(self._filled(result_schema), "create")
        self._unfilled = [kind for kind in existing if kind not in changes]
        for kind in (kind for kind in existing if kind not in self._unfilled):
            new = self._columns(result_schema.schema(kind))
            old = list(zip(existing[kind].columns, existing[kind].types, strict=False))
            if old != new:  # asking the view itself takes longer
                old = self._columns(self._database.columns(self._log.view(self._name, kind)))
            if old == new:
                del changes[kind]
            elif old == new[: len(old)]:
                changes[kind] = "extend"
            else:
                changes[kind] = "rebuild"
                self.refuse_breaking(kind, "This run changes the columns of", "pass another --name")
        return changes

    def refuse_breaking(self, kind: str, action: str, cure: str) -> None:
        """Refuse to change or drop a view on which one of the user's depends."""
        relation = self._log.view_name(self._name, kind)
        printed = _escaped(relation.replace('"', '""'))
        mention = rf'(?i)[ .(]"?{printed}"?[ ,;)]'
        values = {"schema": self._log.schema, "relation": relation, "pattern": mention}
        if found := self._database.fetch(self._database.sql("store/dependents"), values):
            raise InputError(
                f"{action} {relation}, which would break {', '.join(name for (name,) in found)}. "
                f"Drop that first, or {cure}."
            )

    def showing(
        self, run: Run, before: Run | None, result_schema: ResultSchema, changes: dict[str, str]
    ) -> list[str]:
        """The statements that point every view at a run's store. Call `changes` first."""
        if before and not self.fits(before, result_schema):
            before = None
        statements = []
        for kind in self._filled(result_schema) + self._unfilled:
            view = self._log.view(self._name, kind)
            rebuilt = changes.get(kind) == "rebuild"
            if rebuilt:
                statements.append(f"DROP VIEW {view}")
            statements.append(self.defining(kind, run, before))
            if rebuilt:
                values = {"view": view, "columns": result_schema.schema(kind).names}
                grants = self._database.fetch(self._database.sql("store/grants"), values)
                statements += [grant for (grant,) in grants]
        return statements

    def adopting(self, tables: list[str], changes: dict[str, str]) -> list[str]:
        """The statements that give these tables, and the views made anew, to the name's owner."""
        view = partial(self._log.view, self._name)
        new = [view(kind) for kind, change in changes.items() if change != "extend"]
        values = {"views": list(map(view, VIEW_KINDS)), "new_views": new, "tables": tables}
        return [each for (each,) in self._database.fetch(self._database.sql("store/adopt"), values)]

    def fits(self, run: Run, result_schema: ResultSchema) -> bool:
        """Whether a stored run can be compared with one that has these columns."""
        keys = [*result_schema.groups, result_schema.schema("itemsets").field("items")]
        return self._columns(self._log.key_columns(run)) == self._columns(keys)

    def defining(self, kind: str, run: Run, before: Run | None = None) -> str:
        """The statement that makes one view show a run."""
        view, rows = self._log.view(self._name, kind), partial(self._rows, run)
        if kind in self._unfilled:  # it names a table, by which it is known as sqlmine's
            columns = nulls(self._database, self._database.columns(view))
            query = (
                f"SELECT {columns} FROM {self._log.store_in_view(run.store, 'groups')} WHERE false"
            )
        elif kind in DIFF_KINDS:
            query = latest_difference(self._log, stored_kind(kind), before, run)
        elif kind in STORED_KINDS:
            query = rows(kind)
        else:
            query = select_relation(self._database, kind, run.outline(), rows)
        return f"CREATE OR REPLACE VIEW {view} AS {query}"

    def _filled(self, result_schema: ResultSchema) -> list[str]:
        return [kind for kind in VIEW_KINDS + result_schema.optional if kind not in self.foreign]

    def _rows(self, run: Run, kind: str) -> str:
        table = self._log.store_in_view(run.store, kind)
        rows = self._database.sql(
            "store/current_rows", table=table, runs=self._log.table, store=run.store
        )
        return with_measures(self._database, run.outline(), rows) if kind == "rules" else rows

    def _columns(self, columns: Iterable[pa.Field]) -> list[tuple[str, str]]:
        cut = self._database.longest_name
        return [
            (
                field.name.encode()[:cut].decode(errors="ignore"),
                self._database.type_name(field.type),
            )
            for field in columns
        ]


def _escaped(text: str) -> str:
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)
