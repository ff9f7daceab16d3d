"""The SELECTs that compute relations from a run's stored rows, for views and for sessions."""

from collections.abc import Callable, Iterable

import pyarrow as pa

from sqlmine.engines import Database, quote
from sqlmine.store.relations import COMPUTED_MEASURES, RELATIONS, SIDES, ResultSchema, stored_kind
from sqlmine.store.run import Run


def select_relation(
    database: Database, kind: str, result_schema: ResultSchema, rows: Callable[[str], str]
) -> str:
    """A relation that is not stored, given a SELECT of each that is. Types do not matter."""
    groups = [quote(field.name) for field in result_schema.groups]
    if kind == "pairs":
        return _pairs(database, groups, rows("itemsets"), rows("items"))
    if kind == "itemset_items":
        return database.sql("store/itemset_items", itemsets=rows("itemsets"))
    return _as_text(database, kind, result_schema, groups, rows(stored_kind(kind)))


def computed_relations(database: Database, run: Run) -> dict[str, str]:
    """The run's other relations, for a session in which the stored ones go by their kinds."""
    outline = run.outline()
    return {
        kind: select_relation(database, kind, outline, 'SELECT * FROM "{}"'.format)
        for kind in outline.kinds
        if RELATIONS[kind].view_of
    }


def with_measures(database: Database, result_schema: ResultSchema, stored_rules: str) -> str:
    shown = {name: name in result_schema.measures for name in COMPUTED_MEASURES}
    return database.sql("store/rules", rules=stored_rules, **shown)


def nulls(database: Database, columns: Iterable[pa.Field]) -> str:
    """A select list."""
    return ", ".join(
        f"CAST(NULL AS {database.type_name(column.type)}) AS {quote(column.name)}"
        for column in columns
    )


def _pairs(database: Database, groups: list[str], itemsets: str, items: str) -> str:
    def same_group(side: str) -> str:
        return "".join(
            " AND " + database.sql("store/same_value", one=f"pair.{name}", other=f"{side}.{name}")
            for name in groups
        )

    return database.sql(
        "store/pairs",
        itemsets=itemsets,
        items=items,
        groups="".join(f"pair.{name}, " for name in groups),
        group_of_one=same_group("one"),
        group_of_other=same_group("other"),
    )


def _as_text(
    database: Database, kind: str, result_schema: ResultSchema, groups: list[str], rows: str
) -> str:
    def spelt(value: str) -> str:
        return database.sql("store/text/value", value=value)

    sides = SIDES[stored_kind(kind)]
    lists = {
        side: database.sql("store/text/list", items=side, spelt=spelt("item")) for side in sides
    }
    names, key = result_schema.schema(kind).names, f"{stored_kind(kind).removesuffix('s')}_key"
    inner = (f"{lists.get(name, quote(name))} AS {quote(name)}" for name in names if name != key)
    texts = [*(f"coalesce({spelt(name)}, '')" for name in groups), *sides]
    hashed = f"{database.sql('store/text/key', texts=', '.join(texts))} AS {key}"
    outer = ", ".join(hashed if name == key else quote(name) for name in names)
    return f"SELECT {outer} FROM (SELECT {', '.join(inner)} FROM ({rows}) AS stored) AS spelt"
