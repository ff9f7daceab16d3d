"""Weka's ARFF, dense or sparse. Its rows are rewritten as CSV and read as a wide table."""

import csv
import io
import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.runtime.text import texts
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.delimited import text_table
from sqlmine.sources.formats.records import Delimited
from sqlmine.sources.formats.text import TextFile, matches
from sqlmine.sources.formats.union import union
from sqlmine.sources.item_columns import MISSING
from sqlmine.sources.items import clean_text
from sqlmine.sources.source import Reading
from sqlmine.sources.table import Table

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)")
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[,{{}}]|[^\s,{{}}%]+")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\n"}


class _Attribute(NamedTuple):
    name: str
    omitted: str  # the value that a sparse row leaves out
    is_number: bool


def open_arff(files: list[TextFile], label: str, workspace: Workspace, reading: Reading) -> Table:
    tables = [_open(file, workspace, reading) for file in files]
    return replace(union(tables, label, workspace.options), layout="wide")


def _open(file: TextFile, workspace: Workspace, reading: Reading) -> Table:
    path = workspace.scratch.path("arff.csv")
    attributes: list[_Attribute] = []
    in_data = False
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        for data, start in file.blocks():
            if in_data and matches(data, _plain_rows(len(attributes))):
                out.write(data.decode())
                continue
            for number, line in enumerate(io.StringIO(data.decode(), newline="\n")):
                try:
                    if in_data:
                        writer.writerows(filter(None, [_row(line, attributes)]))
                    elif not (in_data := line.strip().lower().startswith("@data")):
                        attributes += _declared(line)
                except ValueError as fault:
                    raise InputError(
                        f"{file.place(start, number)} {fault}. Correct it, or save the file again "
                        "from Weka."
                    ) from None
    if not (in_data and attributes):
        raise InputError(f"{file.label} lacks @attribute lines or @data. Check that it is ARFF.")
    names = [name or "" for name in clean_text(texts(a.name for a in attributes)).to_pylist()]
    numbers = {name for name, each in zip(names, attributes, strict=True) if each.is_number}
    text = Delimited(TextFile(path, file.label, "utf-8", file.partitions), ",")
    table = text_table(text, names, "ARFF", workspace, reading, has_totals=False)
    return table.mapped(partial(_cleaned, numbers))


def _cleaned(numbers: set[str], cells: pa.Array, name: str) -> pa.Array:
    if name in numbers:  # so that 2 and 2.0 are one item
        cells = pc.replace_substring_regex(cells, r"^(-?\d+)(?:\.0*|(\.\d*[1-9])0+)$", r"\1\2")
    # Only now does `?` become NULL, or a row of them would be taken for a blank one.
    return pc.if_else(pc.equal(cells, texts([MISSING])[0]), pa.nulls(1, cells.type)[0], cells)


def _plain_rows(width: int) -> str:
    """Rows that are CSV already. Arrow's expressions repeat at most 1,000 times."""
    cell = r"""[^\s,{}%'"]+"""
    others = f"{{{width - 1}}}" if 1 < width <= 1000 else "*"
    return rf"\A(?:{cell}(?:,{cell}){others}\n)*\z"


def _declared(line: str) -> list[_Attribute]:
    if not line.strip().lower().startswith("@attribute"):
        return []
    if not (match := _ATTRIBUTE.match(line)) or match[2].lower().startswith("relational"):
        raise ValueError("declares no plain attribute")
    tokens = _tokens(match[2])
    is_number = match[2].lower().startswith(("numeric", "real", "integer"))
    if tokens[:1] == ["{"]:
        # An attribute with a single value, such as {t}, can only mean that an item is present.
        omitted = _value(tokens[1]) if "," in tokens else MISSING
    else:
        omitted = "0" if is_number else MISSING
    return [_Attribute(_value(match[1]), omitted, is_number)]


def _row(line: str, attributes: list[_Attribute]) -> list[str]:
    tokens = _tokens(line)
    if "{" in tokens[1:]:
        raise ValueError("has an instance weight, which must be a column named by --weight")
    if tokens[:1] == ["{"]:
        cells = [attribute.omitted for attribute in attributes]
        pairs = [token for token in tokens[1:-1] if token != ","]
        known = all(index.isdecimal() and int(index) < len(cells) for index in pairs[::2])
        if tokens[-1] != "}" or len(pairs) % 2 or not known:
            raise ValueError("is no sparse row of the declared attributes")
        for index, value in zip(pairs[::2], pairs[1::2], strict=True):
            cells[int(index)] = _value(value)
    else:
        cells = [_value(token) for token in tokens if token != ","]
        if cells and len(cells) != len(attributes):
            raise ValueError(f"has {len(cells)} values for {len(attributes)} attributes")
    return cells


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _value(token: str) -> str:
    if token[0] in "'\"" and token[-1] == token[0]:
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return token
