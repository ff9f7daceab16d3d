"""Rules out the files and row groups in which --where can keep no row.

The condition is rewritten to one on the ranges of a part's columns, and DuckDB evaluates that too,
so values compare as they do in rows. Whatever cannot be decided keeps the part.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.engines import quote
from sqlmine.errors import InputError
from sqlmine.runtime.arrays import to_arrow
from sqlmine.sources.batches import plain_schema
from sqlmine.sources.formats.row_groups import Range
from sqlmine.sources.syntax import Node, nodes, operands
from sqlmine.sources.transforms.where import Condition, Where, is_volatile

_OPERATORS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_IN": "=",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_BETWEEN": "between",
}
_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_UNKNOWN = Range(None, None)


class Pruner:
    """Decides by the columns of `schema`. The condition may name others too."""

    def __init__(self, where: Where, schema: pa.Schema) -> None:
        self._where, self._condition = where, Condition(where, schema.names)
        self.columns = self._condition.columns
        self._schema = plain_schema(pa.schema(map(schema.field, self.columns)))
        self._positions = {self._condition.alias(name): at for at, name in enumerate(self.columns)}
        with self._condition.typed(self._schema):
            test = self._test(self._condition.root, False)
        self._select = where.database.sql("sources/may_match", test=test)

    def kept[T](self, parts: Sequence[T], ranges: Sequence[Mapping[str, Range]]) -> list[T]:
        """The parts that may hold a row that meets the condition."""
        if not (self.columns and any(ranges)):
            return list(parts)
        table = {"part": to_arrow(np.arange(len(parts)))}
        for at, field in enumerate(self._schema):
            found = [each.get(field.name, _UNKNOWN) for each in ranges]
            low = _bounds([each.low for each in found], field.type)
            high = _bounds([each.high for each in found], field.type)
            is_single = [r.complete and r.low == r.high for r in found] & _valid(low)
            table[self._condition.alias(field.name)] = table[f"low_{at}"] = low
            table |= {f"high_{at}": high, f"single_{at}": pa.array(is_single)}
        database = self._where.database
        with suppress(InputError), database.registered("source", pa.table(table)):
            kept = sorted(database.fetch(self._select, self._where.values))
            return [parts[at] for (at,) in kept]
        return list(parts)

    def _test(self, node: Node, negated: bool) -> str:
        """SQL that is false only for parts in which the node, or its negation, is never true."""
        if node["type"] == "OPERATOR_NOT":
            return self._test(operands(node)[0], not negated)
        if node["class"] == "CONJUNCTION":
            joint = " AND " if (node["type"] == "CONJUNCTION_AND") != negated else " OR "
            return f"({joint.join(self._test(child, negated) for child in operands(node))})"
        columns = _columns(node)
        if not columns <= self._positions.keys() or any(map(is_volatile, nodes(node))):
            return "TRUE"
        single = " AND ".join(f"single_{self._positions[name]}" for name in columns) or "TRUE"
        exact = f"TRY({'NOT' * negated} {self._where.sql(node)})"
        ranged = self._range_test(node, negated) or "TRUE"
        return f"CASE WHEN {single} THEN {exact} ELSE TRY({ranged}) END"

    def _range_test(self, node: Node, negated: bool) -> str | None:
        """For a comparison of a column with constants."""
        if not (operator := _OPERATORS.get(node["type"])):
            return None
        column, *constants = operands(node)
        if node["class"] == "COMPARISON" and not _columns(column):
            column, constants, operator = constants[0], [column], _MIRRORED[operator]
        is_collated = any(inner.get("class") == "COLLATE" for inner in nodes(node))
        if _columns(constants) or is_collated or not (ends := self._ends(column)):
            return None
        low, high, is_text = ends
        kinds = {self._condition.kind(constant, False) for constant in constants}
        # Text compares by other rules than what it would be cast to, and a list has one type.
        if (is_text and kinds != {"text"}) or (operator == "=" and len(kinds) > 1):
            return None
        values = list(map(self._where.sql, constants))
        if kinds == {"text"}:
            values = [f"cast_to_type({value}, {low})" for value in values]
        match _NEGATED.get(operator) if negated else operator:
            case "=":
                return " OR ".join(f"({low} <= {value} AND {high} >= {value})" for value in values)
            case "between":
                return f"{high} >= {values[0]} AND {low} <= {values[1]}"
            case str(ordering):
                return f"{low if '<' in ordering else high} {ordering} {values[0]}"
        return None

    def _ends(self, operand: Node) -> tuple[str, str, bool] | None:
        """SQL for the least and the greatest value of a column, or of a timestamp's date."""
        column = operand.get("child", operand) if operand["class"] == "CAST" else operand
        if len(path := column.get("column_names", ())) != 1:
            return None
        at = self._positions[path[0]]
        kind, low, high = self._schema.types[at], quote(f"low_{at}"), quote(f"high_{at}")
        is_timestamp = pa.types.is_timestamp(kind)
        if is_timestamp and not self._where.zone.endswith("UTC"):
            # Where clocks are put forward or back, conversion does not keep the order.
            low, high = f"({low} - INTERVAL 1 DAY)", f"({high} + INTERVAL 1 DAY)"
        if column is operand:
            return low, high, kind == pa.string()
        if is_timestamp and self._where.sql(operand).endswith(" AS DATE))"):
            return f"CAST({low} AS DATE)", f"CAST({high} AS DATE)", False
        return None


def _columns(tree: Any) -> set[str]:
    return {node["column_names"][0] for node in nodes(tree) if "column_names" in node}


def _bounds(values: list[Any], kind: pa.DataType) -> pa.Array:
    """NULLs where bounds cannot be trusted: those of floats leave out NaN, the greatest value."""
    tests = (pa.types.is_integer, pa.types.is_decimal, pa.types.is_date, pa.types.is_timestamp)
    if kind in (pa.string(), pa.bool_()) or any(test(kind) for test in tests):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            return pa.array(values, kind)
    return pa.nulls(len(values), kind)


def _valid(values: pa.Array) -> np.ndarray:
    return np.array(values.is_valid().to_pylist(), np.bool_)
