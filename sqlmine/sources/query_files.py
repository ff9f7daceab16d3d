"""The files that a SELECT reads through DuckDB, which checks less than sqlmine's own readers."""

import re
from collections.abc import Iterator

import pyarrow as pa
lazy import duckdb

from sqlmine.engines import literal, quote
from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.lakes import refuse_local_lake_tables
from sqlmine.sources.formats.paths import Stamps, file_format, matching_files
from sqlmine.sources.formats.text import TextFile
from sqlmine.sources.roles import Roles
from sqlmine.sources.source import Query
from sqlmine.sources.syntax import Node, nodes, parse, text_of
lazy from sqlmine.sources.formats.parquet import verify_checksums

_NAME_PARTS = ("catalog", "schema", "table")  # sales.csv without quotes has two
_CSV_NAME = re.compile(r"(?i)\.[ct]sv(\.gz|\.zst)?$")
_STATES_TYPES = re.compile(
    r"(?i)\b(all_varchar|auto_type_candidates|columns|column_types|d?types)\s*:?="
)


class QueryFiles:
    """Refuses files that are cut, are part of a lake table, or would be misread."""

    def __init__(self, query: Query, workspace: Workspace) -> None:
        self._query, self._workspace = query, workspace
        self._nodes = list(nodes(parse(query.sql, query.database)))
        self._csv_calls = list(dict.fromkeys(filter(None, map(self._csv_call, self._nodes))))
        self.has_csv = bool(self._csv_calls)
        options = workspace.options
        if self.has_csv and (options.encoding or options.delimiter or options.header):
            raise InputError(
                "--encoding, --delimiter and --header do not reach the files inside a SELECT. Pass "
                "the file itself as the source, with --where for the condition."
            )
        found = (path for name in self._names() for path in matching_files(name, workspace.folder))
        self._stamps = Stamps(found)
        kinds = {path: file_format(path) for path in self._stamps}
        self._parquet = [path for path in kinds if kinds[path] == "parquet"]
        refuse_local_lake_tables(self._parquet)
        for path in kinds:
            if kinds[path] not in ("duckdb", "sqlite"):  # closing one would drop its locks
                TextFile(path, str(path)).refuse_if_cut()

    def verify(self) -> None:
        self._stamps.verify()

    def check_columns(self, roles: Roles) -> None:
        """Refuses a used column that is damaged, or that DuckDB's guess of a type would change."""
        names = {name.casefold() for name in (*roles.groups, *roles.keys, *roles.items)}
        mentioned = set(names)
        for node in self._nodes:
            columns = [*node.get("column_names", [])[-1:], *node.get("using_columns", [])]
            mentioned.update(map(str.casefold, columns))
            if node.get("type") == "COLUMN_REF" and node["alias"].casefold() in names:
                names.add(columns[0].casefold())
        for path in self._parquet:
            verify_checksums(path, mentioned | set(map(str.casefold, roles.used)), self._workspace)
        for call in self._csv_calls:
            if not _STATES_TYPES.search(call):
                _check_types(call, self._query, mentioned, names)

    def _names(self) -> Iterator[str]:
        """Text that may be a path or a glob."""
        for node in self._nodes:
            if node.get("type") == "BASE_TABLE" and "." in _table_name(node):
                yield _table_name(node)
            for argument in nodes(node["function"] if node.get("type") == "TABLE_FUNCTION" else []):
                value = text_of(argument, self._query.values)
                yield from map(str, filter(None, value if isinstance(value, list) else [value]))

    def _csv_call(self, node: Node) -> str | None:
        if node.get("type") == "BASE_TABLE" and _CSV_NAME.search(_table_name(node)):
            return f"read_csv({literal(_table_name(node))})"
        function = node["function"]["function_name"] if node.get("type") == "TABLE_FUNCTION" else ""
        if function.lower() in ("read_csv", "read_csv_auto"):
            start = node["query_location"]
            text, depth = self._query.sql.encode()[start:], 0
            for at, _ in duckdb.tokenize(text.decode()):
                token = text[at : at + 1]
                depth += (token == b"(") - (token == b")")
                if token == b")" and not depth:
                    return text[: at + 1].decode()
        return None


def _table_name(node: Node) -> str:
    return ".".join(filter(None, (node[f"{part}_name"] for part in _NAME_PARTS)))


def _check_types(call: str, query: Query, mentioned: set[str], names: set[str]) -> None:
    """The columns in `names` hold keys or items. Elsewhere a price of 1.50 may become 1.5."""
    database, checks = query.database, {}
    for field in database.describe(f"FROM {call}", query.values):
        name = field.name.casefold()
        if name not in mentioned:
            continue
        if pa.types.is_boolean(field.type):
            step, kind = "merged", "boolean"
        elif pa.types.is_floating(field.type):
            step, kind = "respelled" if name in names else "merged", "double"
        elif pa.types.is_integer(field.type) or pa.types.is_decimal(field.type):
            step, kind = "respelled", "bigint" if pa.types.is_integer(field.type) else "hugeint"
        else:
            continue
        checks[field.name] = database.sql(f"sources/{step}", text=quote(field.name), kind=kind)
    if not checks:
        return
    as_text = f"{call[:-1]}, all_varchar = true)"
    sql = database.sql("sources/misread", checks=", ".join(checks.values()), reader=as_text)
    for column, value in zip(checks, database.fetch(sql, query.values)[0], strict=True):
        if value is not None:
            cure = f"{call[:-1]}, types = {{{literal(column)}: 'VARCHAR'}})"
            raise InputError(
                f"DuckDB guesses a type for the CSV column {column!r} that would change or merge "
                f"values (it holds {value[:60]!r}). To keep them as text, write {cure} in the "
                "query. Or name there the type that you mean."
            )
