"""CSV in which no text of the user's can become a formula."""

import re
from collections.abc import Iterable
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sqlmine.analysis.text import as_text, is_list, is_number

# A spreadsheet computes a cell that starts like this, unless an apostrophe comes first.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
_AS_TEXT = r"'\1"


def write_csv(schema: pa.Schema, batches: Iterable[pa.RecordBatch], sink: IO[bytes]) -> None:
    safe = pa.schema(
        (re.sub(_FORMULA, _AS_TEXT, field.name), field.type if is_number(field.type) else "string")
        for field in schema
    )
    with pyarrow.csv.CSVWriter(sink, safe) as writer:
        for batch in batches:
            writer.write_batch(pa.record_batch([_cells(c) for c in batch.columns], schema=safe))


def _cells(column: pa.Array) -> pa.Array:
    if is_number(column.type):
        return column
    if is_list(column.type):
        return as_text(column)  # starts with a bracket
    return pc.replace_substring_regex(as_text(column), _FORMULA, _AS_TEXT)
