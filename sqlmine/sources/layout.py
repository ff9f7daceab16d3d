"""From a table's own columns to the fixed columns of a `Source`."""

from collections.abc import Iterator

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import conform, evenly, plain_type, whole_weights
from sqlmine.sources.roles import LAYOUT_CHOICES, Roles
from sqlmine.sources.table import Rows, Table
from sqlmine.sources.wide import wide_to_lists


def fixed_rows(table: Table, roles: Roles, workspace: Workspace) -> Rows:
    """Events still have their `time` column."""
    repeating = list(roles.groups if roles.wide else (*roles.groups, *roles.items))
    rows = table.select(roles.used, repeating)
    item = roles.items[0]
    if roles.wide:
        rows = wide_to_lists(rows, roles.items, table.label, workspace)
    schema = fixed_schema(rows.schema, roles, table.label)
    origins = {**roles.fixed, "item": item}

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in evenly(rows.batches):
            columns = [
                whole_weights(batch[origins["weight"]], origins["weight"])
                if field.name == "weight"
                else conform(batch[origins[field.name]], field.type)
                for field in schema
            ]
            yield pa.RecordBatch.from_arrays(columns, schema.names)

    return Rows(schema, batches(), rows.total)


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
