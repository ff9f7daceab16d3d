"""Random baskets with awkward names come back the same from every layout and format."""

import csv
import io
import json
import random
import sqlite3
from contextlib import closing

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from sqlmine.engines import connect
from sqlmine.sources.formats import text
from tests.sources.reading import LONG, bag, baskets

NAMES = [
    *["007", "7", "1.10", "1.1", "1e3", "NA", "NULL", "null", "true", "2024-01-05"],
    *["salt, fine", "a;b", "a|b", "tab\there", "two\nlines", "gap\n\nlines", "back\\slash"],
    *["O'Neil", "'quoted'", '12" pizza', '"whole"', "#1", "%", "@home", "{x}", "[1]", "$p", ":p"],
    *["café", "молоко", "牛乳", "🥛", "Total"],
]
SEEDS = range(4)


@pytest.fixture(params=SEEDS)
def wanted(request, monkeypatch):
    """Odd seeds use blocks so small that cells and quotes straddle them."""
    if request.param % 2:
        monkeypatch.setattr(text, "BLOCK_SIZE", 40)
        monkeypatch.setattr(text, "FIRST_BLOCK_SIZE", 1000)
    chance = random.Random(request.param)
    return [chance.sample(NAMES, chance.randint(1, 6)) for _ in range(120)]


def long_rows(lists):
    pairs = [[key, item] for key, basket in enumerate(lists) for item in basket]
    random.Random(0).shuffle(pairs)
    return [["order_id", "sku"], *pairs]


def wide_rows(lists, present=1, absent=0):
    return [NAMES, *([present if name in each else absent for name in NAMES] for each in lists)]


def padded_rows(lists):
    return [basket + [""] * (6 - len(basket)) for basket in lists]


def arrow(rows):
    return pa.table(dict(zip(rows[0], zip(*rows[1:], strict=True), strict=True)))


LAYOUTS = {
    "long": (long_rows, LONG),
    "ragged": (list, {"layout": "baskets"}),
    "padded": (padded_rows, {"layout": "baskets"}),
    "one-hot": (wide_rows, {"layout": "wide"}),
    "true-false": (lambda lists: wide_rows(lists, True, False), {"layout": "wide"}),
    "t-question": (lambda lists: wide_rows(lists, "t", "?"), {"layout": "wide"}),
    "json cells": (lambda lists: [["sku"], *([json.dumps(b)] for b in lists)], {"item": "sku"}),
    "python cells": (lambda lists: [["sku"], *([repr(b)] for b in lists)], {"item": "sku"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("name", "delimiter", "encoding", "dialect"),
    [
        ("a.csv", ",", "utf-8", {}),
        ("a.CSV.GZ", ";", "utf-8-sig", {"quoting": csv.QUOTE_ALL}),
        ("a.tsv.zst", "\t", "utf-16", {"lineterminator": "\n"}),
    ],
)
def test_delimited(wanted, tmp_path, layout, name, delimiter, encoding, dialect):
    arrange, options = LAYOUTS[layout]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, **dialect).writerows(arrange(wanted))
    compression = {"GZ": "gzip", "zst": "zstd"}.get(name.rpartition(".")[2])
    with pa.output_stream(tmp_path / name, compression) as file:
        file.write(written.getvalue().encode(encoding))
    assert baskets(tmp_path / name, **options) == bag(*wanted)


@pytest.mark.parametrize("layout", ["long", "ragged", "true-false"])
def test_xlsx(wanted, tmp_path, layout):
    arrange, options = LAYOUTS[layout]
    book = openpyxl.Workbook()
    for row in arrange(wanted):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert baskets(tmp_path / "a.xlsx", **options) == bag(*wanted)


def test_json_lines(wanted, tmp_path):
    for records, options in [
        (arrow(long_rows(wanted)).to_pylist(), LONG),
        ([{"sku": basket, "other": [1, "x"]} for basket in wanted], {"item": "sku"}),
        ([dict.fromkeys(basket, True) for basket in wanted], {"layout": "wide"}),
        (wanted, {}),
    ]:
        (tmp_path / "a.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
        assert baskets(tmp_path / "a.jsonl", **options) == bag(*wanted)


@pytest.mark.parametrize("sparse", [False, True])
def test_arff(wanted, tmp_path, sparse):
    lines = ["% a comment", "@RELATION shop"]
    lines += [f"@attribute {name!r} {'{0, 1}' if sparse else '{t}'}" for name in NAMES]
    lines += ["@data"]
    for row in wide_rows(wanted, "t", "?")[1:]:
        pairs = (f"{position} 1" for position, cell in enumerate(row) if cell == "t")
        lines.append("{" + ", ".join(pairs) + "}" if sparse else ",".join(row))
    (tmp_path / "a.arff").write_text("\n".join(lines), "utf-8")
    assert baskets(tmp_path / "a.arff") == bag(*wanted)


def test_spmf_names(wanted, tmp_path):
    wanted = [[name.replace("\n", " ") for name in basket] for basket in wanted]
    names = [name.replace("\n", " ") for name in NAMES]
    lines = ["@CONVERTED_FROM_TEXT", *(f"@ITEM={n}={name}" for n, name in enumerate(names))]
    lines += ["# note", "% note", *(" ".join(str(names.index(i)) for i in b) for b in wanted)]
    (tmp_path / "a.txt").write_text("\n".join(lines), "utf-8")
    assert baskets(tmp_path / "a.txt") == bag(*wanted)


@pytest.mark.parametrize("digits", [1, 8, 9, 18])
@pytest.mark.parametrize("signs", [[1], [1, -1]])
def test_fimi_integers(wanted, tmp_path, digits, signs):
    chance = random.Random(digits)
    number = {n: chance.randrange(10 ** chance.randint(1, digits)) for n in NAMES}
    wanted = [[number[name] * chance.choice(signs) for name in basket] for basket in wanted]
    lines = (chance.choice([" ", "\t", "  "]).join(map(str, basket)) for basket in wanted)
    (tmp_path / "a.dat").write_text(" \n\n".join(lines))
    assert baskets(tmp_path / "a.dat") == bag(*wanted)


def typed_layouts(lists):
    yield arrow(long_rows(lists)), LONG
    yield pa.table({"sku": lists}), {"item": "sku"}
    yield arrow(wide_rows(lists, True, False)), {"layout": "wide"}
    yield arrow(wide_rows(lists, 1.0, 0.0)), {"layout": "wide"}


def test_frames(wanted):
    assert baskets(map(set, wanted)) == baskets(pd.Series(wanted)) == bag(*wanted)
    for table, options in typed_layouts(wanted):
        for given in (
            table,
            table.to_reader(7),
            ds.dataset(table),
            table.to_pandas(),
            table.to_pandas(types_mapper=pd.ArrowDtype),
            table.to_pandas(strings_to_categorical=True),
            pl.from_arrow(table),
            pl.from_arrow(table).lazy(),
        ):
            assert baskets(given, **options) == bag(*wanted), type(given)
    assert baskets(duckdb.from_arrow(arrow(long_rows(wanted))), **LONG) == bag(*wanted)


def test_parquet_folders(wanted, tmp_path):
    for number, (table, options) in enumerate(typed_layouts(wanted)):
        folder = tmp_path / str(number)
        folder.mkdir()
        pq.write_table(table[:50], folder / "first.parquet", row_group_size=16)
        pq.write_table(table[50:], folder / "second.parquet", use_dictionary=False)
        (folder / "_SUCCESS").touch()
        assert baskets(folder, **options) == baskets(f"{folder}/*", **options) == bag(*wanted)


@pytest.mark.parametrize("wanted", [0], indirect=True)
def test_databases(wanted, location):
    for number, (table, options) in enumerate(typed_layouts(wanted)):
        if options.get("layout"):  # DuckDB takes NULL and null for one name
            table = table.drop_columns("null")
            wanted = [set(basket) - {"null"} for basket in wanted]
        with connect(location) as database:
            database.create_table(f"t{number}", table.schema)
            database.insert(f"t{number}", table.to_reader())
        assert baskets(f"t{number}", db=location, **options) == bag(*wanted)
        assert baskets(f"select * from t{number};", db=location, **options) == bag(*wanted)


def test_sqlite(wanted, tmp_path):
    path = tmp_path / "shop #1?.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("create table lines (order_id integer, sku text)")
        connection.executemany("insert into lines values (?, ?)", long_rows(wanted)[1:])
    assert baskets("lines", db=path, **LONG) == bag(*wanted)
    url = f"sqlite:///{path.rename(tmp_path / 'shop.db')}"
    assert baskets("select * from lines", db=url, **LONG) == bag(*wanted)
