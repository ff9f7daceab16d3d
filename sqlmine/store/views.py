"""The public relations of a name. They are views, so that what users build on them lasts."""

import re
from collections.abc import Iterable

import pyarrow as pa

from sqlmine.engines import Database
from sqlmine.errors import InputError
from sqlmine.store.differences import latest_difference
from sqlmine.store.relations import DIFF_KINDS, STORED_KINDS, VIEW_KINDS, ResultSchema, stored_kind
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog, store_name


class Views:
    """The views NAME_KIND of one name."""

    def __init__(self, log: RunLog, name: str) -> None:
        self._log, self._database, self._name = log, log.database, name

    def existing(self, store: int | None) -> list[str]:
        """The kinds that exist. A relation that does not show this store is refused."""
        kinds = {self._log.view_name(self._name, kind): kind for kind in VIEW_KINDS}
        found = self._log.catalog(list(kinds))
        for relation, entry in found.items():
            table = store and store_name(store, stored_kind(kinds[relation]))
            if not (table and re.search(rf"\b{table}\b", entry.definition)):
                raise InputError(
                    f"{self._database.label} has a relation {relation} that sqlmine did not create "
                    "for this name. Pass another --name or --schema."
                )
        return [kind for relation, kind in kinds.items() if relation in found]

    def changes(self, store: int | None, result_schema: ResultSchema) -> dict[str, str]:
        """What views need to get these columns: "create", "extend" or "rebuild"."""
        changes = dict.fromkeys(VIEW_KINDS, "create")
        for kind in self.existing(store):
            view = self._log.view(self._name, kind)
            old = self._columns(self._database.columns(view))
            new = self._columns(result_schema.schema(kind))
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
        """The statements that point every view at a run's store."""
        if before and not self.fits(before, result_schema):
            before = None
        statements = []
        for kind in VIEW_KINDS:
            view = self._log.view(self._name, kind)
            rebuilt = changes.get(kind) == "rebuild"
            if rebuilt:
                statements.append(f"DROP VIEW {view}")
            statements.append(f"CREATE OR REPLACE VIEW {view} AS {self._query(kind, run, before)}")
            if rebuilt:
                values = {"view": view, "columns": result_schema.schema(kind).names}
                grants = self._database.fetch(self._database.sql("store/grants"), values)
                statements += [grant for (grant,) in grants]
        return statements

    def adopting(self, tables: list[str], changes: dict[str, str]) -> list[str]:
        """The statements that give these tables, and the views made anew, to the name's owner."""
        views = {kind: self._log.view(self._name, kind) for kind in VIEW_KINDS}
        new = [views[kind] for kind, change in changes.items() if change != "extend"]
        values = {"views": list(views.values()), "new_views": new, "tables": tables}
        return [each for (each,) in self._database.fetch(self._database.sql("store/adopt"), values)]

    def fits(self, run: Run, result_schema: ResultSchema) -> bool:
        """Whether a stored run can be compared with one that has these columns."""
        keys = [*result_schema.groups, result_schema.schema("itemsets").field("items")]
        return self._columns(self._log.key_columns(run)) == self._columns(keys)

    def _query(self, kind: str, run: Run, before: Run | None) -> str:
        if kind in DIFF_KINDS:
            return latest_difference(self._log, stored_kind(kind), before, run)
        table = self._log.store_in_view(run.store, stored_kind(kind))
        rows = self._database.sql(
            "store/current_rows", table=table, runs=self._log.table, store=run.store
        )
        return as_kind(self._database, kind, rows)

    def _columns(self, columns: Iterable[pa.Field]) -> list[tuple[str, str]]:
        cut = self._database.longest_name
        return [
            (
                field.name.encode()[:cut].decode(errors="ignore"),
                self._database.type_name(field.type),
            )
            for field in columns
        ]


def as_kind(database: Database, kind: str, stored_rows: str) -> str:
    """A SELECT of a relation, given one of the stored rows that it comes from."""
    return stored_rows if kind in STORED_KINDS else database.sql(f"store/{kind}", rows=stored_rows)


def _escaped(text: str) -> str:
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)
