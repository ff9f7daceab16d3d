"""--where for rows that lie in no database. DuckDB only picks them, so no value is converted.

A text cell is a number or a time only where the condition uses it as one. So `qty > 0` compares
numbers, while `sku = '007'` and `sku LIKE '0%'` compare text.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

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


class Where:
    """A condition on the columns of one table."""

    def __init__(
        self, sql: str, values: Mapping[str, object], names: Sequence[str], database: DuckDB
    ) -> None:
        self._values, self._names, self._database = values, names, database
        self._tree = parse(f"SELECT (\n{sql}\n)", database)
        if self._tree["error"] or len(self._tree["statements"]) > 1:
            reason = self._tree.get("error_message", "it is several statements")
            raise InputError(f'--where is no SQL condition: {reason}. Write it like "qty > 0".')
        self._condition: Node = self._tree["statements"][0]["node"]["select_list"][0]
        self.columns: list[str] = []  # those that the condition reads, as the table spells them
        for node in nodes(self._condition):
            path = node.get("column_names")
            if path and matching_columns(path[0], names):
                name = find_column(path[0], names, "The source")
                self.columns += [name] * (name not in self.columns)
                path[0] = f"column_{self.columns.index(name)} {name}"  # DuckDB ignores case

    def apply(self, rows: BatchStream, kept: list[str], reading: Reading) -> BatchStream:
        """The rows that meet the condition, with only the `kept` columns."""
        schema = plain_schema(pa.schema(map(rows.schema.field, self.columns)))
        result = plain_schema(pa.schema(map(rows.schema.field, kept)))
        with self._explaining(), self._registered(pa.Table.from_batches([], schema), 0):
            for node in nodes(self._condition):
                self._cast_text_operands(node)
            select = f"SELECT sqlmine_row FROM source WHERE {self._sql(self._condition)}"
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
        names = [f"column_{at} {name}" for at, name in enumerate(self.columns)]
        table = pa.table([to_arrow(np.arange(rows)), *cells.columns], ["sqlmine_row", *names])
        with self._database.registered("source", table):
            yield

    def _cast_text_operands(self, node: Node) -> None:
        function, operator = node.get("function_name"), str(node.get("type"))
        if not (function in _OF_NUMBERS | _OF_TIMES or re.match("COMPARE_|.*COALESCE", operator)):
            return
        # Text that is ordered is compared as what it spells, so that '10' follows '9'.
        is_ordered = bool(_ORDERINGS.match(operator))
        kinds = [self._kind(operand, is_ordered) for operand in operands(node)]
        wanted = next((kind for kind in kinds if kind not in ("cells", "text", None)), None)
        if function in _OF_TIMES:
            wanted = "TIMESTAMP"
        elif not wanted and (function or (is_ordered and set(kinds) == {"cells"})):
            wanted = "DOUBLE"
        for operand, kind in zip(operands(node), kinds, strict=True):
            is_spelt = operand["class"] == "PARAMETER" and is_ordered
            if wanted and (kind == "cells" or is_spelt):
                cast = parse(f"SELECT CAST({self._sql(operand)} AS {wanted})", self._database)
                operand.clear()
                operand.update(cast["statements"][0]["node"]["select_list"][0])

    def _kind(self, operand: Node, is_ordered: bool) -> str | None:
        """The SQL type in which to compare with it; "cells" for text from the rows."""
        if isinstance(given := text_of(operand, self._values), str):
            if is_ordered and re.match(r"\d{4}-\d\d-\d\d", given):
                return "TIMESTAMP"
            return "DOUBLE" if is_ordered and re.fullmatch(r"-?\d+\.?\d*", given) else "text"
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

    def _sql(self, expression: Node) -> str:
        self._tree["statements"][0]["node"]["select_list"] = [expression]
        values = {"tree": json.dumps(self._tree)}
        [(select,)] = self._database.fetch("SELECT json_deserialize_sql($tree)", values)
        return f"({select.removeprefix('SELECT ')})"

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
