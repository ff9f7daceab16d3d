"""CSV in which no text of the user's can become a formula."""

import re

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sqlmine.runtime.text import as_text, is_list, is_number, unpadded

# A spreadsheet computes a cell that starts like this, unless an apostrophe comes first.
FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
_AS_TEXT = r"'\1"


def csv_header(schema: pa.Schema) -> bytes:
    names = (
        '"' + re.sub(FORMULA, _AS_TEXT, name).replace('"', '""') + '"' for name in schema.names
    )
    return (",".join(names) + "\n").encode()


def csv_lines(batch: pa.RecordBatch) -> pa.Buffer:
    cells = pa.record_batch([_cells(column) for column in batch.columns], names=batch.schema.names)
    lines = pa.BufferOutputStream()
    pyarrow.csv.write_csv(cells, lines, pyarrow.csv.WriteOptions(include_header=False))
    return lines.getvalue()


def _cells(column: pa.Array) -> pa.Array:
    if is_number(column.type):
        return unpadded(column)
    if is_list(column.type):
        return as_text(column)  # starts with a bracket
    return pc.replace_substring_regex(as_text(column), FORMULA, _AS_TEXT)
