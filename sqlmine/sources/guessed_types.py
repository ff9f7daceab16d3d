"""Refuses a SELECT over CSV files where DuckDB's guess of a type would change the data."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
lazy import duckdb

from sqlmine.engines import literal, quote
from sqlmine.errors import InputError
from sqlmine.sources.roles import Roles
from sqlmine.sources.source import Query

_NAME_PARTS = ("catalog", "schema", "table")  # sales.csv without quotes has two
_CSV_NAME = re.compile(r"(?i)\.[ct]sv(\.gz|\.zst)?$")
_STATES_TYPES = re.compile(
    r"(?i)\b(all_varchar|auto_type_candidates|columns|column_types|d?types)\s*:?="
)


class _Reader(NamedTuple):
    guessing: str  # both to follow FROM
    as_text: str


def refuse_lossy_guesses(query: Query, roles: Roles) -> None:
    [(tree,)] = query.database.fetch(f"SELECT json_serialize_sql({literal(query.sql)})")
    nodes = list(_nodes(json.loads(tree)))
    names = {name.casefold() for name in (*roles.groups, *roles.keys, *roles.items)}
    mentioned = set(names)
    for node in nodes:
        columns = [*node.get("column_names", [])[-1:], *node.get("using_columns", [])]
        mentioned.update(map(str.casefold, columns))
        if node.get("type") == "COLUMN_REF" and node["alias"].casefold() in names:
            names.add(columns[0].casefold())
    for reader in dict.fromkeys(_readers(nodes, query.sql)):
        _check(reader, query, mentioned, names)


def _check(reader: _Reader, query: Query, mentioned: set[str], names: set[str]) -> None:
    """The columns in `names` hold keys or items. Elsewhere a price of 1.50 may become 1.5."""
    database, checks = query.database, {}
    for field in database.describe(f"FROM {reader.guessing}", query.values):
        name = field.name.casefold()
        if name not in mentioned:
            continue
        if pa.types.is_boolean(field.type):
            step, kind = "merged", "boolean"
        elif pa.types.is_floating(field.type):
            step, kind = "respelled" if name in names else "merged", "double"
        elif pa.types.is_integer(field.type):
            step, kind = "respelled", "bigint"
        elif pa.types.is_decimal(field.type):
            step, kind = "respelled", "hugeint"
        else:
            continue
        checks[field.name] = database.sql(f"sources/{step}", text=quote(field.name), kind=kind)
    if not checks:
        return
    sql = database.sql("sources/misread", checks=", ".join(checks.values()), reader=reader.as_text)
    [values] = database.fetch(sql, query.values)
    for column, value in zip(checks, values, strict=True):
        if value is not None:
            cure = f"{reader.guessing[:-1]}, types = {{{literal(column)}: 'VARCHAR'}})"
            raise InputError(
                f"DuckDB guesses a type for the CSV column {column!r} that would change or merge "
                f"values (it holds {value[:60]!r}). To keep them as text, write {cure} in the "
                "query. Or name there the type that you mean."
            )


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for branch in tree:
            yield from _nodes(branch)


def _readers(nodes: list[dict[str, Any]], sql: str) -> Iterator[_Reader]:
    for node in nodes:
        if node.get("type") == "BASE_TABLE":
            path = ".".join(filter(None, (node[f"{part}_name"] for part in _NAME_PARTS)))
            call = f"read_csv({literal(path)})" if _CSV_NAME.search(path) else None
        elif node.get("type") == "TABLE_FUNCTION":
            call = _csv_call(node, sql)
        else:
            continue
        if call and not _STATES_TYPES.search(call):
            yield _Reader(call, f"{call[:-1]}, all_varchar = true)")


def _csv_call(node: dict[str, Any], sql: str) -> str | None:
    if node["function"]["function_name"].lower() not in ("read_csv", "read_csv_auto"):
        return None

    text, depth = sql.encode()[node["query_location"] :], 0
    for at, _ in duckdb.tokenize(text.decode()):
        token = text[at : at + 1]
        depth += (token == b"(") - (token == b")")
        if token == b")" and not depth:
            return text[: at + 1].decode()
    return None
