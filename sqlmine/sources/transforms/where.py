"""--where for rows that lie in no database. DuckDB only picks them, so no value is converted.

A text cell is a number or a time only where the condition uses it as one. So `qty > 0` compares
numbers, while `sku = '007'` and `sku LIKE '0%'` compare text.
"""

import copy
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from sqlmine.engines import literal
from sqlmine.errors import InputError
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.text import is_number
from sqlmine.sources.advice import listed
from sqlmine.sources.batches import conform, decode_dictionaries, plain_schema, rebatch
from sqlmine.sources.roles import find_column, matching_columns
from sqlmine.sources.source import Reading
from sqlmine.sources.syntax import Node, nodes, operands, parse, text_of
from sqlmine.sources.table import BatchStream
lazy from sqlmine.engines.duckdb.database import DuckDB

_OF_NUMBERS = {"+", "-", "*", "/", "//", "%", "abs", "round", "floor", "ceil"}
_OF_TIMES = {"year", "quarter", "month", "day", "hour", "date_part", "date_trunc", "strftime"}
_ORDERINGS = re.compile("COMPARE_(GREATER|LESS|BETWEEN)")
_CLOCK = re.compile(
    r"(?i)(get_)?current_(date|(local)?time(stamp)?)|(local|transaction_)time(stamp)?|now|today|ago"
)
_VOLATILE = re.compile(r"(?i)(gen_)?random|uuid(v\d)?$|age$|ago$|current_|txid_|pg_")


class Where:
    """The condition as it was given. The clock stands still for all that is made of it."""

    def __init__(self, sql: str, values: Mapping[str, object], database: DuckDB) -> None:
        self.values, self.database = values, database
        self._tree = parse(f"SELECT (\n{sql}\n)", database)
        if self._tree["error"] or len(self._tree["statements"]) > 1:
            reason = self._tree.get("error_message", "it is several statements")
            raise InputError(f'--where is no SQL condition: {reason}. Write it like "qty > 0".')
        self.root: Node = self._tree["statements"][0]["node"]["select_list"][0]
        self.zone: str = database.fetch("SELECT current_setting('TimeZone')")[0][0]
        self._times: dict[str, str] = {}

    @property
    def is_repeatable(self) -> bool:
        """Whether it keeps the same rows whenever it is run."""
        return not any(_is_clock(node) or is_volatile(node) for node in nodes(self.root))

    def sql(self, expression: Node) -> str:
        self._tree["statements"][0]["node"]["select_list"] = [expression]
        values = {"tree": json.dumps(self._tree)}
        [(select,)] = self.database.fetch("SELECT json_deserialize_sql($tree)", values)
        return f"({select.removeprefix('SELECT ')})"

    def rewrite(self, node: Node, sql: str) -> None:
        new = parse(f"SELECT {sql}", self.database)["statements"][0]["node"]["select_list"][0]
        node.clear()
        node.update(new)

    def stop_clock(self, node: Node) -> None:
        if (call := self.sql(node)) not in self._times:
            [(now, kind)] = self.database.fetch(f"SELECT {call}::text, typeof({call})", self.values)
            self._times[call] = f"CAST({literal(now)} AS {kind})"
        self.rewrite(node, self._times[call])


def is_volatile(node: Node) -> bool:
    """Whether it may give another value each time. A subquery may read a file."""
    return node.get("class") == "SUBQUERY" or bool(_VOLATILE.match(node.get("function_name", "")))


def _is_clock(node: Node) -> bool:
    name = node.get("function_name") or ".".join(node.get("column_names", ()))
    has_columns = any("column_names" in inner for inner in nodes(operands(node)))
    return bool(_CLOCK.fullmatch(name)) and not has_columns


class Condition:
    """--where on the columns of one table."""

    def __init__(self, where: Where, names: Sequence[str]) -> None:
        self._values, self._names, self._database = where.values, names, where.database
        self._where, self._sql = where, where.sql
        self.root = copy.deepcopy(where.root)
        self.columns: list[str] = []  # those that the condition reads, as the table spells them
        for node in nodes(self.root):
            path = node.get("column_names")
            if path and matching_columns(path[0], names):
                name = find_column(path[0], names, "The source")
                self.columns += [name] * (name not in self.columns)
                path[0] = self.alias(name)
            elif _is_clock(node):
                where.stop_clock(node)

    def alias(self, name: str) -> str:
        """What the condition's SQL calls a column. It is numbered, since DuckDB ignores case."""
        return f"column_{self.columns.index(name)} {name}"

    @contextmanager
    def typed(self, schema: pa.Schema) -> Iterator[None]:
        """Adds the casts that these types need. Within the block, `source` has these columns."""
        with self._explaining(), self._registered(pa.Table.from_batches([], schema), 0):
            for node in nodes(self.root):
                self._cast_text_operands(node)
            yield

    def apply(self, rows: BatchStream, kept: list[str], reading: Reading) -> BatchStream:
        """The rows that meet the condition, with only the `kept` columns."""
        schema = plain_schema(pa.schema(map(rows.schema.field, self.columns)))
        result = plain_schema(pa.schema(map(rows.schema.field, kept)))
        with self.typed(schema):
            select = f"SELECT sqlmine_row FROM source WHERE {self._sql(self.root)}"
            self._database.describe(select, self._values)

        def batches() -> Iterator[pa.RecordBatch]:
            for batch in rebatch(rows.batches):
                cells = decode_dictionaries([batch.select(self.columns)], schema)
                is_kept = np.zeros(len(batch), np.bool_)
                table = pa.Table.from_batches(cells, schema)
                with self._explaining(), self._registered(table, len(batch)):
                    for found in self._database.stream(select, self._values):
                        is_kept[to_numpy(found[0], np.int64)] = True
                reading.skip("--where", len(batch) - is_kept.sum())
                columns = map(conform, batch.select(kept).columns, result.types)
                yield pa.record_batch(list(columns), kept).filter(to_arrow(is_kept))

        return BatchStream(result, batches())

    @contextmanager
    def _registered(self, cells: pa.Table, rows: int) -> Iterator[None]:
        names = map(self.alias, self.columns)
        table = pa.table([to_arrow(np.arange(rows)), *cells.columns], ["sqlmine_row", *names])
        with self._database.registered("source", table):
            yield

    def _cast_text_operands(self, node: Node) -> None:
        function, operator = node.get("function_name"), str(node.get("type"))
        if not (function in _OF_NUMBERS | _OF_TIMES or re.match("COMPARE_|.*COALESCE", operator)):
            return
        # Text that is ordered is compared as what it spells, so that '10' follows '9'.
        is_ordered = bool(_ORDERINGS.match(operator))
        kinds = [self.kind(operand, is_ordered) for operand in operands(node)]
        wanted = next((kind for kind in kinds if kind not in ("cells", "text", None)), None)
        if function in _OF_TIMES:
            wanted = "TIMESTAMP"
        elif not wanted and (function or (is_ordered and set(kinds) == {"cells"})):
            wanted = "DOUBLE"
        for operand, kind in zip(operands(node), kinds, strict=True):
            is_spelt = operand["class"] == "PARAMETER" and is_ordered
            if wanted and (kind == "cells" or is_spelt):
                self._where.rewrite(operand, f"CAST({self._sql(operand)} AS {wanted})")

    def kind(self, operand: Node, is_ordered: bool) -> str | None:
        """The SQL type in which to compare with it; "cells" for text from the rows."""
        if isinstance(given := text_of(operand, self._values), str):
            if is_ordered and re.match(r"\d{4}-\d\d-\d\d", given):
                return "TIMESTAMP"
            return "DOUBLE" if is_ordered and re.fullmatch(r"-?\d+\.?\d*", given) else "text"
        if operand["class"] == "COLLATE":
            return "text"
        try:
            select = f"SELECT {self._sql(operand)} FROM source"
            kind = self._database.describe(select, self._values).types[0]
        except InputError:  # it belongs to a subquery, or the whole condition will be refused
            return None
        if is_number(kind):  # a double would round long ids
            return "DECIMAL(38, 9)" if kind == pa.int64() else "DOUBLE"
        if pa.types.is_temporal(kind):
            return "TIME" if pa.types.is_time(kind) else "TIMESTAMP"
        return "cells" if kind == pa.string() else None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            reason = re.sub(r"^.*? Error: |column_\d+ ", "", str(error).partition("\n")[0])
            raise InputError(
                f"--where cannot be applied: {reason.rstrip('.!')}. Put text in single quotes, and "
                "convert cells that are not all numbers or times with TRY_CAST or strptime. "
                f"The columns are {listed(self._names)}."
            ) from None
