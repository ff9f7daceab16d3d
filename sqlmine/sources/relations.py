"""A table, view or SELECT in DuckDB or PostgreSQL. Its layout is applied there, as SQL."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa

from sqlmine.engines import Database, literal, quote
from sqlmine.errors import InputError, did_you_mean
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import wide
from sqlmine.sources.batches import plain_type
from sqlmine.sources.layout import fixed_schema, whole_weight_error
from sqlmine.sources.roles import Roles
from sqlmine.sources.source import Query

_SELECT = re.compile(r"(?is)\s*(--|/\*|\(|(select|with|from|values|table|pivot|unpivot)[\s(*].)")
_NAME_PART = re.compile(r'"((?:[^"]|"")*)"|([^.]+)')


class Relation(NamedTuple):
    sql: str  # to follow FROM
    name: str | None  # None for a SELECT

    @property
    def label(self) -> str:
        return "The query" if self.name is None else f"Table {self.name}"


def as_select(given: str) -> str | None:
    """A SELECT without its final semicolon; None for what must be a table's name."""
    return re.sub(r";(\s|;|--[^\n']*+)*+$", "", given.strip()) if _SELECT.match(given) else None


def name_parts(given: str) -> list[str]:
    return [plain or quoted.replace('""', '"') for quoted, plain in _NAME_PART.findall(given)]


def find_relation(given: str, database: Database, values: Mapping[str, object]) -> Relation:
    if select := as_select(given):
        database.describe(select, values)  # by itself, so that errors speak of the user's text
        return Relation(f"(\n{select}\n)", None)
    spellings: dict[tuple[str, ...], Relation] = {}
    for catalog, schema, name, visible in database.fetch(database.sql("sources/relations")):
        relation = Relation(quote(catalog, schema, name), name)
        spellings[catalog, schema, name] = spellings[schema, name] = relation
        if visible:
            spellings[(name,)] = relation
    for wanted in (tuple(name_parts(given)), (given,)):
        if wanted in spellings:
            return spellings[wanted]
        folded = list(map(str.casefold, wanted))
        alike = [
            one for parts, one in spellings.items() if list(map(str.casefold, parts)) == folded
        ]
        if len(alike) == 1:
            return alike[0]
    nearest = did_you_mean(given, (".".join(parts) for parts in spellings if len(parts) < 3))
    raise InputError(
        f"{database.label} has no table or view {given!r}.{nearest} "
        "To mine a file into a database, pass --out instead of --db."
    )


def fixed_query(
    relation: Relation, everything: Query, schema: pa.Schema, roles: Roles, workspace: Workspace
) -> Query:
    """`everything` selects all of the relation. Events still have their `time` column."""
    database = everything.database
    columns = {role: quote(name) for role, name in roles.fixed.items()}
    columns["item"] = quote(roles.items[0])
    if roles.wide:
        wide.refuse_nested(schema, roles.items, relation.label)
        columns["item"] = _wide_items(relation, everything, schema, roles, workspace)
        listed = pa.field(roles.items[0], pa.list_(pa.string()))
        schema = schema.set(schema.get_field_index(listed.name), listed)
    fixed = fixed_schema(schema, roles, relation.label)
    if roles.weight:
        value = columns["weight"]
        if pa.types.is_integer(schema.field(roles.weight).type):
            columns["weight"] = f"CAST({value} AS bigint)"
        else:
            columns["weight"] = database.sql("sources/whole_weight", value=value)
            if (fault := first_fault(everything, value, columns["weight"])) is not None:
                raise whole_weight_error(roles.weight, repr(fault))
    if database.dialect == "postgres":
        # As SaM compares them there. Sent as it is, a char(n) would keep its padding.
        for field in fixed:
            if field.type in (pa.string(), pa.list_(pa.string())):
                text = database.type_name(field.type)
                columns[field.name] = f"CAST({columns[field.name]} AS {text})"
    listing = ", ".join(f"{columns[name]} AS {quote(name)}" for name in fixed.names)
    sql = database.sql("sources/columns", columns=listing, relation=relation.sql)
    return Query(database, sql, everything.values)


def first_fault(query: Query, value: str, converted: str) -> str | None:
    """A value of the query for which the expression `converted` gives NULL, if there is one."""
    sql = query.database.sql(
        "sources/first_fault", relation=f"({query.sql})", value=value, converted=converted
    )
    return next((fault[:60] for (fault,) in query.database.fetch(sql, query.values)), None)


def stream(query: Query, share: float) -> Iterator[pa.RecordBatch]:
    """DuckDB would fill all its memory with cached blocks, so it gets a share of the budget."""
    query.database.rebudget(share)
    yield from query.database.stream(query.sql, query.values)
    query.database.rebudget(0)


def _wide_items(
    relation: Relation, everything: Query, schema: pa.Schema, roles: Roles, workspace: Workspace
) -> str:
    database = everything.database
    cells = [_as_text(schema.field(name)) for name in roles.items]
    columns = [wide.Column(name) for name in roles.items]
    values = database.sql(
        "sources/wide_values",
        relation=relation.sql,
        places=", ".join(map(str, range(len(cells)))),
        cells=", ".join(cells),
        enough=wide.ENOUGH_VALUES,
    )
    for place, value, count in database.fetch(values, everything.values):
        columns[place].see(value, count)
    flags = wide.one_hot_columns(columns, relation.label, workspace)
    present = ", ".join(map(literal, wide.means_present(columns, flags)))
    items = (
        f"CASE WHEN {cell} IN ({present}) THEN {literal(name)} END"
        if name in flags
        else f"{literal(name + '=')} || nullif(nullif({cell}, ''), {literal(wide.MISSING)})"
        for name, cell in zip(roles.items, cells, strict=True)
    )
    return database.sql("sources/wide_items", items=", ".join(items))


def _as_text(column: pa.Field) -> str:
    """Spelled as Arrow spells it, so that a table and its Parquet export give the same items."""
    text = f"CAST({quote(column.name)} AS text)"
    if pa.types.is_floating(plain_type(column.type)):
        return rf"nullif(lower(regexp_replace({text}, '\.0$', '')), 'nan')"
    return text
