"""Delimited lines of any length, one basket each.

Padding them to the longest would cost lines × longest. Each cell is put on a line of its own
instead, and Arrow parses one column. Decoded text has no NUL or CR, so these serve as marks.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.sources.formats.records import CODED_TEXT, Delimited
from sqlmine.sources.items import clean_text
from sqlmine.sources.table import basket_batch

_END_OF_BASKET = "\n\0\n"
_END_OF_CELL = "\r"


def parse_baskets(text: Delimited, data: bytes) -> pa.RecordBatch:
    stacked = (b"\n" + data).replace(b"\n", _END_OF_BASKET.encode())
    stacked = stacked.replace(text.delimiter.encode(), _END_OF_CELL.encode())
    (cells,) = text.parse(stacked, 1, {0: CODED_TEXT})
    cells = cells.drop_null()
    names, codes = cells.dictionary, to_numpy(cells.indices, np.int32)
    if b'"' in data:  # inside quotes, the marks stand for what they replaced
        names = pc.replace_substring(names, _END_OF_BASKET, "\n")
        names = pc.replace_substring(names, _END_OF_CELL, text.delimiter)
    # The mark comes first, so its code is 0. It is no item, and nor is an empty cell.
    merged = clean_text(pa.concat_arrays([pa.nulls(1, names.type), names[1:]])).dictionary_encode()
    is_item = to_numpy(merged.is_valid(), np.bool_)[codes]
    offsets = np.cumsum(is_item, dtype=np.int32)[codes == 0]
    offsets = offsets[np.diff(offsets, prepend=-1) > 0]
    indices = to_arrow(to_numpy(merged.indices, np.int32)[codes[is_item]])
    items = pa.DictionaryArray.from_arrays(indices, merged.dictionary, safe=False)
    return basket_batch(pa.ListArray.from_arrays(to_arrow(offsets), items))
