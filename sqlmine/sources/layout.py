"""From a table's own columns to the fixed columns of a `Source`."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.runtime.arrays import decoded
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import conform, plain_type, rebatch
from sqlmine.sources.items import is_text
from sqlmine.sources.list_cells import with_lists
from sqlmine.sources.roles import LAYOUT_CHOICES, Roles
from sqlmine.sources.table import BatchStream, Table
from sqlmine.sources.wide_rows import wide_to_lists


def fixed_rows(table: Table, roles: Roles, workspace: Workspace) -> BatchStream:
    """Events still have their `time` column."""
    repeating = list(roles.groups if roles.wide else (*roles.groups, *roles.items))
    rows = table.select(roles.used, repeating)
    if roles.wide:
        rows = wide_to_lists(rows, roles.items, table.label, workspace)
    elif table.from_text and not (roles.keys or roles.time):
        rows = with_lists(rows, roles.items[0], table.label)
    origins = {**roles.fixed, "item": roles.items[0]}
    return conformed(rows, fixed_schema(rows.schema, roles, table.label), origins)


def conformed(rows: BatchStream, schema: pa.Schema, origins: Mapping[str, str]) -> BatchStream:
    """Even batches of this schema. `origins` names the column that each one is taken from."""

    def column(batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
        name = origins.get(field.name, field.name)
        if field.name == "weight":
            return _whole_weights(batch[name], name)
        return conform(batch[name], field.type)

    batches = (
        pa.RecordBatch.from_arrays([column(batch, field) for field in schema], schema.names)
        for batch in rebatch(rows.batches)
    )
    return BatchStream(schema, batches, rows.total)


def fixed_schema(given: pa.Schema, roles: Roles, label: str) -> pa.Schema:
    """Refuses columns whose type does not fit their role."""
    origins = {**roles.fixed, "item": roles.items[0]}
    types = {role: plain_type(given.field(name).type) for role, name in origins.items()}
    for role, kind in types.items():
        scalar = kind.value_type if role == "item" and pa.types.is_list(kind) else kind
        if pa.types.is_nested(scalar):
            raise InputError(
                f"Column {origins[role]!r} of {label} has the nested type {kind}. Items must be "
                "plain values or lists of them, and other columns plain values. Flatten it first."
            )
    if not (pa.types.is_list(types["item"]) or roles.keys or roles.time):
        raise InputError(
            f"Column {origins['item']!r} of {label} holds no lists, and nothing says which rows "
            f"form a basket. {LAYOUT_CHOICES}"
        )
    if types.pop("weight", None) is not None:
        types["weight"] = pa.int64()
    return pa.schema(types)


def whole_weight_error(name: str, found: str) -> InputError:
    return InputError(
        f"--weight must be a whole number, and column {name!r} holds something else: {found}. "
        "Round it, or name another column."
    )


def _whole_weights(column: pa.Array, name: str) -> pa.Array:
    column = decoded(column)
    if pa.types.is_temporal(column.type):
        raise whole_weight_error(name, str(column.type))
    if is_text(column.type):
        # Spreadsheets write 2 as 2.0 or 2.00; with three zeros it could be two thousand.
        column = pc.replace_substring_regex(
            column.cast(pa.string()), r"^\+?(\d+)(?:[.,]00?)?$", r"\1"
        )
    try:
        return column.cast(pa.int64())
    except pa.ArrowException as error:
        raise whole_weight_error(name, str(error)) from None
