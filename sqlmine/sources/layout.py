"""From a table's own columns to the fixed columns of a `Source`."""

import itertools
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.runtime.arrays import decoded
from sqlmine.runtime.text import is_number
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import conform, plain_type, rebatch
from sqlmine.sources.items import clean_text, is_text
from sqlmine.sources.list_cells import SAMPLE_CELLS, separator_of, with_lists
from sqlmine.sources.roles import LAYOUT_CHOICES, Roles
from sqlmine.sources.signs import has_repeats, key_numbers
from sqlmine.sources.stacking import columns_to_lists
from sqlmine.sources.table import BatchStream

_NUMBERS = {"weight": pa.int64(), "value": pa.float64()}


def fixed_rows(rows: BatchStream, roles: Roles, label: str, workspace: Workspace) -> BatchStream:
    """The rows under the names and types of a `Source`. Events still have their `time` column."""
    if roles.spread:
        rows = columns_to_lists(rows, roles, label, workspace)
    options, name = workspace.options, roles.items[0]
    kind, column = plain_type(rows.schema.field(name).type), f"column {name!r} of {label}"
    separator = options.item_separator if kind == pa.list_(pa.string()) else None
    if kind == pa.string():
        batches = rebatch(rows.batches)
        first = list(itertools.islice(batches, 1))
        rows = rows._replace(batches=itertools.chain(first, batches))

        def keys_repeat() -> bool:
            if not first or "time" in roles.singles:
                return True
            keys = [conform(first[0][n], plain_type(first[0][n].type)) for n in roles.keys]
            tries = (key_numbers([key[:most] for key in keys]) for most in (SAMPLE_CELLS, None))
            return any(map(has_repeats, tries))

        cells = (
            conform(first[0][name], kind).drop_null()[:SAMPLE_CELLS].to_pylist() if first else []
        )
        separator = separator_of(cells, column, options, keys_repeat if roles.keyed else None)
    if separator:
        rows = with_lists(rows, name, separator, column, bool(options.item_separator))
    return conformed(rows, fixed_schema(rows.schema, roles, label), roles.fixed)


def conformed(rows: BatchStream, schema: pa.Schema, origins: Mapping[str, str]) -> BatchStream:
    """Even batches of this schema. `origins` names the column that each one is taken from."""

    def column(batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
        name = origins.get(field.name, field.name)
        if origins and field.name in _NUMBERS:
            convert = _whole_weights if field.name == "weight" else _finite_numbers
            return convert(decoded(conform(batch[name], plain_type(batch[name].type))), name)
        return conform(batch[name], field.type)

    batches = (
        pa.RecordBatch.from_arrays([column(batch, field) for field in schema], schema.names)
        for batch in rebatch(rows.batches)
    )
    return BatchStream(schema, batches, rows.total)


def fixed_schema(given: pa.Schema, roles: Roles, label: str) -> pa.Schema:
    """The schema of a `Source`. Columns whose type does not fit their role are refused."""
    origins = roles.fixed
    types = {role: plain_type(given.field(name).type) for role, name in origins.items()}
    for role, kind in types.items():
        scalar = kind.value_type if role == "item" and pa.types.is_list(kind) else kind
        if pa.types.is_nested(scalar):
            raise InputError(
                f"Column {origins[role]!r} of {label} has the nested type {kind}. Items must be "
                "plain values or lists of them, and other columns plain values. Flatten it first."
            )
        if pa.types.is_interval(scalar):
            raise InputError(
                f"Column {origins[role]!r} of {label} holds intervals. Cast it to text."
            )
    if not (pa.types.is_list(types["item"]) or roles.keyed):
        raise InputError(
            f"Column {origins['item']!r} of {label} holds no lists, and nothing says which rows "
            f"form a basket. {LAYOUT_CHOICES}"
        )
    if "value" in types and pa.types.is_list(types["item"]):
        raise InputError(
            f"--value needs one item a row, and a row of {label} holds several. Unpivot it, and "
            "pass --basket COL --item COL."
        )
    numbers = {role: kind for role, kind in _NUMBERS.items() if types.pop(role, None) is not None}
    return pa.schema(types | numbers)


def number_error(role: str, name: str, found: str) -> InputError:
    wanted = "a whole number" if role == "weight" else "a finite number, written as in 1234.5"
    return InputError(
        f"--{role} must be {wanted}, and column {name!r} holds something else: {found}. "
        "Convert it, or name another column."
    )


def _finite_numbers(column: pa.Array, name: str) -> pa.Array:
    if not is_number(column.type):
        column = clean_text(column.cast(pa.string()))
    try:
        column = column.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid as error:
        raise number_error("value", name, str(error)) from None
    if len(endless := column.filter(pc.is_inf(column))):
        raise number_error("value", name, str(endless[0]))
    return pc.if_else(pc.is_nan(column), pa.nulls(1, column.type)[0], column)


def _whole_weights(column: pa.Array, name: str) -> pa.Array:
    if pa.types.is_temporal(column.type):
        raise number_error("weight", name, str(column.type))
    if is_text(column.type):
        # Spreadsheets write 2 as 2.0 or 2.00; with three zeros it could be two thousand.
        column = pc.replace_substring_regex(
            column.cast(pa.string()), r"^\+?(\d+)(?:[.,]00?)?$", r"\1"
        )
    try:
        return column.cast(pa.int64())
    except pa.ArrowException as error:
        raise number_error("weight", name, str(error)) from None
