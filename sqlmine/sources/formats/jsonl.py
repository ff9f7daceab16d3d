"""JSON Lines: an object or an array of items a line. Also lists as Python prints them."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.json as arrow_json

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.text import texts
from sqlmine.runtime.threads import threaded_map
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import plain_type
from sqlmine.sources.formats.text import Block, TextFile, replaced
from sqlmine.sources.formats.union import union
from sqlmine.sources.items import clean_text
from sqlmine.sources.list_cells import clean_lists, split_bracketed
from sqlmine.sources.roles import named_columns, normalize_name
from sqlmine.sources.source import Reading
from sqlmine.sources.table import (
    UNKNOWN_TYPES,
    BatchStream,
    Table,
    basket_batch,
    basket_schema,
    basket_table,
)

_NOT_A_NUMBER = re.compile(rb'("(?:[^"\\\n]|\\.)*+")|NaN|-?Infinity')
_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def open_jsonl(files: list[TextFile], label: str, workspace: Workspace, reading: Reading) -> Table:
    bare = files[0].head.lstrip().startswith("[")
    types = _field_types(files, workspace.options, bare)

    def select(file: TextFile, names: list[str], repeating: list[str]) -> BatchStream:
        schema = pa.schema({name: plain_type(types[name]) for name in names})
        parse = partial(_parse, file, schema, bare, reading)
        return BatchStream(schema, threaded_map(parse, file.blocks(), workspace.threads))

    table = partial(Table, kind="JSON Lines", names=list(types), from_text=True)
    items = "items" if bare else None
    tables = [
        table(file.label, select=partial(select, file), items=items, partitions=file.partitions)
        for file in files
    ]
    return union(tables, label, workspace.options)


def open_lists(files: list[TextFile], label: str, reading: Reading) -> Table:
    def batches() -> Iterator[pa.RecordBatch]:
        for file in files:
            for block in file.blocks():
                lines = clean_text(texts(block.data.decode().split("\n")[:-1]))
                reading.skip("blank", lines.null_count)
                yield basket_batch(split_bracketed(lines.drop_null(), file.label))

    rows = BatchStream(basket_schema(pa.string()), batches())
    return basket_table(label, "lists in brackets", rows, from_text=True)


def _field_types(files: list[TextFile], options: Options, bare: bool) -> dict[str, pa.DataType]:
    """The type of each field. Arrow would take text for times, and fail on unused fields."""
    in_path = set(map(normalize_name, files[0].partitions))
    wanted = set(map(normalize_name, named_columns(options))) - in_path
    types: dict[str, pa.DataType] = {}
    for file in files:
        for block in file.blocks():
            for _, record in _records(file, block, bare):
                for name, value in record.items():
                    kind = _type_of(value)
                    if types.get(name, pa.null()) in UNKNOWN_TYPES or kind == pa.float64():
                        types[name] = types.get(name, kind) if kind == pa.null() else kind
            known = {
                normalize_name(name) for name, kind in types.items() if kind not in UNKNOWN_TYPES
            }
            condition = normalize_name(options.where or "")
            wanted |= {name for name in map(normalize_name, types) if name in condition}
            # Where fields hold the items, any line may bring a new one.
            if known and wanted <= known and (bare or options.item or not options.layout):
                return types
    return types


def _records(file: TextFile, block: Block, bare: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(block.data.split(b"\n")):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
            record = None
        nested = isinstance(record, list) and any(isinstance(x, list | dict) for x in record)
        if nested or not isinstance(record, list if bare else dict):
            raise InputError(
                f"{file.place(block.start, number)} is not one JSON object or array of items. "
                "Write one a line; `jq -c '.[]'` converts a file that is one big array."
            )
        yield number, record if isinstance(record, dict) else {"items": record}


def _type_of(value: Any) -> pa.DataType:
    if isinstance(value, list):
        return pa.list_(_type_of(next((item for item in value if item is not None), None)))
    return pa.null() if value is None else _TYPES.get(type(value), pa.struct([]))


def _parse(
    file: TextFile, schema: pa.Schema, bare: bool, reading: Reading, block: Block
) -> pa.RecordBatch:
    data = replaced(block.data, r"(?m)^[ \t]*(\S.*)$", r'{"items":\1}') if bare else block.data
    if b"NaN" in data or b"Infinity" in data:  # no JSON, but Python writes them
        data = _NOT_A_NUMBER.sub(lambda found: found[1] or b"null", data)
    try:
        table = arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid as error:
        for _ in _records(file, block, bare):  # names the line, if it is no JSON at all
            pass
        raise InputError(
            f"{file.label} cannot be read ({error}). Give each field one type on all lines."
        ) from None
    reading.skip("blank", max(block.data.count(b"\n") - len(table), 0))
    columns = [_cleaned(column.combine_chunks()) for column in table.columns]
    return pa.RecordBatch.from_arrays(columns, schema.names)


def _cleaned(column: pa.Array) -> pa.Array:
    if column.type == pa.list_(pa.string()):
        return clean_lists(column)
    return clean_text(column) if column.type == pa.string() else column
