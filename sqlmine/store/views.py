"""The public relations of a name. They are views, so that what users build on them lasts."""

import re

import pyarrow as pa

from sqlmine.errors import BusyError, InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.differences import latest_difference
from sqlmine.store.locks import retry_while_busy
from sqlmine.store.relations import DIFF_KINDS, VIEW_KINDS, ResultSchema
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog, store_name

_READERS_PATIENCE = 600  # seconds that a change of views waits for queries that read them


class Views:
    def __init__(self, schema: RunLog, name: str) -> None:
        self._schema, self._database, self._name = schema, schema.database, name

    def ours(self, store: int | None) -> list[str]:
        """The kinds that exist. A relation that does not show this store is refused."""
        kinds = []
        for kind in VIEW_KINDS:
            relation = self._schema.view_name(self._name, kind)
            if (definition := self._schema.definition(relation)) is None:
                continue
            if store is None or not re.search(rf"\b{_table_of(store, kind)}\b", definition):
                raise InputError(
                    f"{self._database.label} has a relation {relation} that sqlmine did not create "
                    "for this name. Pass another --name or --schema."
                )
            kinds.append(kind)
        return kinds

    def changes(self, store: int | None, shape: ResultSchema) -> dict[str, str]:
        """What each view needs to take this shape: nothing, "create", "extend" or "rebuild"."""
        changes = dict.fromkeys(VIEW_KINDS, "create")
        for kind in self.ours(store):
            view = self._schema.view(self._name, kind)
            old = self._columns(self._database.columns(view))
            new = self._columns(shape.schema(kind))
            if old == new:
                del changes[kind]
            elif old == new[: len(old)]:
                changes[kind] = "extend"
            else:
                changes[kind] = "rebuild"
                self.refuse_breaking(kind, "This run changes the columns of", "pass another --name")
        return changes

    def refuse_breaking(self, kind: str, deed: str, cure: str) -> None:
        relation = self._schema.view_name(self._name, kind)
        printed = _escaped(relation.replace('"', '""'))
        mention = rf'(?i)[ .(]"?{printed}"?[ ,;)]'
        values = {"schema": self._schema.name, "relation": relation, "pattern": mention}
        if found := self._database.fetch(self._database.sql("store/dependents"), values):
            raise InputError(
                f"{deed} {relation}, which would break {', '.join(name for (name,) in found)}. "
                f"Drop that first, or {cure}."
            )

    def showing(
        self, run: Run, before: Run | None, shape: ResultSchema, changes: dict[str, str]
    ) -> list[str]:
        """The statements that point every view at a run's store."""
        if before and not self.fits(before, shape):
            before = None
        statements = []
        for kind in VIEW_KINDS:
            view = self._schema.view(self._name, kind)
            rebuilt = changes.get(kind) == "rebuild"
            if rebuilt:
                statements.append(f"DROP VIEW {view}")
            statements.append(f"CREATE OR REPLACE VIEW {view} AS {self._query(kind, run, before)}")
            if rebuilt:
                values = {"view": view, "columns": shape.schema(kind).names}
                grants = self._database.fetch(self._database.sql("store/grants"), values)
                statements += [grant for (grant,) in grants]
        return statements

    def alter(self, statements: list[str], workspace: Workspace) -> None:
        """Run statements that lock readers out, without ever deadlocking with one."""
        database, script = self._database, ";\n".join(statements)

        def attempt() -> None:
            try:
                database.execute(database.sql("store/give_way", statements=script))
            except BusyError:
                database.execute("ROLLBACK TO SAVEPOINT give_way")
                raise

        if script and database.dialect == "postgres":
            retry_while_busy(attempt, workspace, _READERS_PATIENCE)
        elif script:
            database.execute(script)

    def fits(self, run: Run, shape: ResultSchema) -> bool:
        """Whether a stored run can be compared with one of this shape."""
        table = self._schema.store(run.store or 0, "gone_itemsets")
        stored = self._database.columns(table)
        return self._columns(stored) == self._columns(shape.schema("gone_itemsets"))

    def _query(self, kind: str, run: Run, before: Run | None) -> str:
        if kind in DIFF_KINDS:
            return latest_difference(self._schema, stored_kind(kind), before, run)
        assert run.store is not None
        table = _table_of(run.store, kind)
        rows = self._database.sql(
            "store/current_rows",
            name=table,
            table=self._schema.qualified(table),
            runs=self._schema.runs_table,
            store=run.store,
        )
        return as_kind(self._schema, kind, rows)

    def _columns(self, columns: pa.Schema) -> list[tuple[str, str]]:
        cut = self._database.longest_name
        return [
            (
                field.name.encode()[:cut].decode(errors="ignore"),
                self._database.type_name(field.type),
            )
            for field in columns
        ]


def stored_kind(kind: str) -> str:
    return "itemsets" if kind == "itemset_items" else kind.removesuffix("_diff")


def as_kind(schema: RunLog, kind: str, stored_rows: str) -> str:
    if kind != "itemset_items":
        return stored_rows
    return schema.database.sql("store/itemset_items", itemsets=stored_rows)


def _table_of(store: int, kind: str) -> str:
    return store_name(store, stored_kind(kind))


def _escaped(text: str) -> str:
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)
