"""A table, view or SELECT in DuckDB or PostgreSQL. Its layout is applied there, as SQL."""

import re
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from sqlmine.engines import Database, literal, quote
from sqlmine.errors import InputError, did_you_mean
from sqlmine.runtime.text import is_number
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import item_columns, signs
from sqlmine.sources.batches import plain_schema
from sqlmine.sources.layout import fixed_schema, number_error
from sqlmine.sources.list_cells import BRACKETS, SAMPLE_CELLS, separator_of
from sqlmine.sources.query_files import QueryFiles
from sqlmine.sources.roles import Roles
from sqlmine.sources.source import Query

_SELECT = re.compile(r"(?is)\s*(--|/\*|\(|(select|with|from|values|table|pivot|unpivot)[\s(*].)")
_NAME_PART = re.compile(r'"((?:[^"]|"")*)"|([^.]+)')
_TEXTS = pa.list_(pa.string())


class Relation(NamedTuple):
    database: Database
    sql: str  # to follow FROM
    values: dict[str, object]
    name: str | None  # None for a SELECT
    columns: list[str]
    files: QueryFiles | None = None

    @property
    def label(self) -> str:
        return label_of(self.name)


def label_of(table: str | None) -> str:
    return "The query" if table is None else f"Table {table}"


def as_select(given: str) -> str | None:
    """A SELECT without its final semicolon; None for what must be a table's name."""
    return re.sub(r";(\s|;|--[^\n']*+)*+$", "", given.strip()) if _SELECT.match(given) else None


def name_parts(given: str) -> list[str]:
    return [plain or quoted.replace('""', '"') for quoted, plain in _NAME_PART.findall(given)]


def cast_to_text(sql_type: str) -> str:
    """A cast for the types that Arrow cannot carry: intervals, and times with an offset."""
    if re.fullmatch(r"(?i)(interval|time with time zone)(\[\d*\])?", sql_type):
        return "::text[]" if "[" in sql_type else "::text"
    return ""


def find_relation(
    given: str, database: Database, values: dict[str, object], workspace: Workspace
) -> Relation:
    if select := as_select(given):
        files = QueryFiles(Query(database, select, values), workspace)
        try:  # by itself, so that errors speak of the user's text
            columns = database.describe(select, values).names
        except InputError as error:
            if not (files.has_csv and "Invalid unicode" in str(error)):
                raise
            raise InputError(
                "A CSV file in the query is not UTF-8 text. Pass the file itself as the source, "
                "with its --encoding, such as cp1252, and with --where for the condition."
            ) from None
        return Relation(database, f"(\n{select}\n)", values, None, columns, files)
    spellings: dict[tuple[str, ...], tuple[str, str, str]] = {}
    for catalog, schema, name, visible in database.fetch(database.sql("sources/relations")):
        spellings[catalog, schema, name] = spellings[schema, name] = (catalog, schema, name)
        if visible:
            spellings[(name,)] = (catalog, schema, name)
    for wanted in (tuple(name_parts(given)), (given,)):
        folded = list(map(str.casefold, wanted))
        alike = [one for key, one in spellings.items() if list(map(str.casefold, key)) == folded]
        if wanted in spellings or len(alike) == 1:
            parts = spellings.get(wanted, alike[0])
            named = dict(zip(("catalog", "schema", "name"), parts, strict=True))
            columns = [name for (name,) in database.fetch(database.sql("sources/names"), named)]
            return Relation(database, quote(*parts), values, parts[2], columns)
    nearest = did_you_mean(given, (".".join(parts) for parts in spellings if len(parts) < 3))
    raise InputError(
        f"{database.label} has no table or view {given!r}.{nearest} "
        "To mine a file into a database, pass --out instead of --db."
    )


def fixed_query(relation: Relation, roles: Roles, workspace: Workspace) -> tuple[Query, str | None]:
    """A query of a source's fixed columns, and what separates the items in its text cells.

    Lists in brackets are left as text, and events still have their `time` column.
    """
    database, options, name = relation.database, workspace.options, roles.items[0]
    used = _used_columns(relation, roles, options.where)
    schema = plain_schema(database.describe(used.sql, used.values))
    columns = {role: quote(column) for role, column in roles.fixed.items()}
    kind, separator = schema.field(name).type, options.item_separator
    if roles.spread:
        item_columns.refuse_nested(schema, roles.items, relation.label)
        columns["item"] = _listed_items(used, schema, roles, relation.label, workspace)
    elif kind == pa.string():
        separator = _separator(used, roles, relation, workspace)
    elif kind != _TEXTS:
        separator = None
    if separator and separator != BRACKETS:
        pattern = literal(rf"\s*{re.escape(separator)}\s*")
        cells = {"cells": columns["item"], "lists": bool(roles.spread) or kind == _TEXTS}
        items = database.sql("sources/split", pattern=pattern, mark=literal(separator), **cells)
        columns["item"] = database.sql("sources/filled", items=items)
    if roles.spread or separator:
        schema = schema.set(schema.names.index(name), pa.field(name, _TEXTS))
    fixed = fixed_schema(schema, roles, relation.label)
    for role in roles.singles.keys() & {"weight", "value"}:
        columns[role] = _number(used, schema.field(roles.singles[role]), role)
    if options.algorithm == "sam" and roles.keys and not options.time:
        keys = ", ".join(map(quote, roles.keys))
        for group in roles.groups:
            if _fetch(used, "cut_baskets", keys=keys, group=quote(group)):
                raise signs.cut_baskets(group, roles.keys)
    listing = ", ".join(f"{columns[role]} AS {quote(role)}" for role in fixed.names)
    return replace(used, sql=f"SELECT {listing} FROM ({used.sql}) AS source"), separator


def first_fault(query: Query, value: str, converted: str) -> str | None:
    """A value of the query for which the expression `converted` gives NULL, if there is one."""
    faults = _fetch(query, "first_fault", value=value, converted=converted)
    return next((fault[:60] for (fault,) in faults), None)


def _fetch(query: Query, step: str, **fragments: object) -> list[tuple]:
    sql = query.database.sql(f"sources/{step}", relation=f"({query.sql})", **fragments)
    return query.database.fetch(sql, query.values)


def _used_columns(relation: Relation, roles: Roles, where: str | None) -> Query:
    """The rows and columns that count, with text that compares by code point.

    No other column is named, since a role may have a grant on only these.
    """
    database = relation.database

    def select(columns: dict[str, str]) -> Query:
        listing = ", ".join(f"{value} AS {quote(name)}" for name, value in columns.items())
        given = {"columns": listing, "relation": relation.sql, "where": where or ""}
        return Query(database, database.sql("sources/columns", **given), relation.values)

    plain = select(columns := {name: quote(name) for name in roles.used})
    for field in plain_schema(database.describe(plain.sql, plain.values)):
        value, is_list = columns[field.name], pa.types.is_list(field.type)
        scalar = field.type.value_type if is_list else field.type
        if scalar == pa.string():
            csv = bool(relation.files and relation.files.has_csv)
            columns[field.name] = database.sql("sources/text", value=value, list=is_list, csv=csv)
        elif pa.types.is_time(scalar) or pa.types.is_interval(scalar):
            [(sql_type,)] = _fetch(plain, "type_name", value=value)
            columns[field.name] += cast_to_text(sql_type)
    return select(columns)


def _number(used: Query, column: pa.Field, role: str) -> str:
    """An expression for the weight or the value. A cell that is no such number is refused."""
    given, is_text = quote(column.name), not is_number(column.type)
    if pa.types.is_integer(column.type):
        return f"CAST({given} AS {'bigint' if role == 'weight' else 'double precision'})"
    if role == "weight":
        number = used.database.sql("sources/whole_weight", value=given)
    else:
        text = f"nullif(lower(trim(CAST({given} AS text))), '')"
        given = f"nullif({text if is_text else f'CAST({given} AS double precision)'}, 'nan')"
        number = used.database.sql("sources/number", value=given, text=is_text)
    if (fault := first_fault(used, given, number)) is not None:
        raise number_error(role, column.name, repr(fault))
    return number


def _separator(used: Query, roles: Roles, relation: Relation, workspace: Workspace) -> str | None:
    options, name = workspace.options, roles.items[0]

    def keys_repeat() -> bool:
        keys = ", ".join(map(quote, roles.keys))
        return bool(options.time or _fetch(used, "repeated_key", keys=keys))

    is_long = roles.keyed and options.layout != "baskets" and not options.item_separator
    # A SELECT may be slow to run again, and a table's cells need not leave it to show this.
    if is_long and (options.layout or not relation.name or keys_repeat()):
        return None
    cells = [cell for (cell,) in _fetch(used, "cells", value=quote(name), enough=SAMPLE_CELLS)]
    column = f"column {name!r} of {relation.label}"
    separator = separator_of(cells, column, options, keys_repeat if roles.keyed else None)
    if separator == BRACKETS and options.algorithm == "sam" and options.db:
        raise InputError(
            f"The lists in {column} are text in brackets, which SaM cannot split in the database. "
            "Select them as an array, or pass --algorithm lcm."
        )
    return separator


def _listed_items(
    used: Query, schema: pa.Schema, roles: Roles, label: str, workspace: Workspace
) -> str:
    """An expression for the list of the items that a row has in its columns."""
    cells = [_as_text(schema.field(name)) for name in roles.items]
    if roles.spread == "baskets":
        first = _fetch(used, "first_rows", cells=", ".join(cells), enough=signs.SAMPLE_ROWS)
        signs.refuse_misread_lines(list(map(list, first)), roles.items, label, workspace.options)
        return used.database.sql("sources/filled", items=f"ARRAY[{', '.join(cells)}]")
    columns = [item_columns.Column(name) for name in roles.items]
    for place, value, count in _fetch(
        used,
        "column_values",
        places=", ".join(map(str, range(len(cells)))),
        cells=", ".join(cells),
        number=literal(item_columns.NUMBER),
        enough=item_columns.ENOUGH_VALUES,
    ):
        columns[place].see(value, count)
    flags = item_columns.one_hot_columns(columns, roles.spread, label, workspace)
    items = (
        used.database.sql(
            "sources/cell_item",
            cell=cell,
            name=literal(name),
            flag=name in flags,
            yes=literal(item_columns.YES),
            no=literal(item_columns.NO),
        )
        for name, cell in zip(roles.items, cells, strict=True)
    )
    return used.database.sql("sources/filled", items=f"ARRAY[{', '.join(items)}]")


def _as_text(column: pa.Field) -> str:
    """A cell spelled as Arrow spells it, so that a table and its Parquet export agree."""
    text = f"trim(CAST({quote(column.name)} AS text))"
    if pa.types.is_floating(column.type):
        return rf"nullif(lower(regexp_replace({text}, '\.0$', '')), 'nan')"
    return text
