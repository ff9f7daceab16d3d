"""The reading options give the same baskets for files, frames and databases."""

import csv
import datetime
import random
import sqlite3
import zipfile
from contextlib import closing

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sqlmine.engines import connect
from sqlmine.errors import InputError
from sqlmine.sources.formats import text as text_format
from tests.sources.reading import LONG, bag, baskets, opened, rows, skipped, suggested

NAMES = ["007", "7", "salt, fine", "café", "O'Neil", "whole milk"]
_chance = random.Random(0)
WANTED = [[], *(_chance.sample(NAMES, _chance.randint(1, 4)) for _ in range(40))]
IDS = list(range(100, 100 + len(WANTED)))
PAIRS = [(key, item) for key, each in zip(IDS, WANTED, strict=True) for item in each or [None]]
PADDED = {f"c{at}": [(each[at:] or [None])[0] for each in WANTED] for at in range(4)}


def flags(present, absent):
    return {name: [present(name) if name in each else absent for each in WANTED] for name in NAMES}


LAYOUTS = {
    "long": (
        {
            "order_id": [k for k, _ in PAIRS] + [1],
            "sku": [i for _, i in PAIRS] + ["7"],
            "qty": [10] * len(PAIRS) + [9],
        },
        {**LONG, "where": "qty > 9"},
    ),
    "joined": (
        {"id": IDS, "sku": [" | ".join(each) for each in WANTED]},
        {"item": "sku", "item_separator": "|"},
    ),
    "joined with a key": (
        {"order_id": IDS, "sku": ["::".join(each) for each in WANTED]},
        {**LONG, "item_separator": "::"},
    ),
    "guessed separator": (
        {"id": IDS, "sku": [";".join(each).replace(",", "") for each in WANTED]},
        {"item": "sku"},
    ),
    "brackets": ({"order_id": IDS, "sku": list(map(repr, WANTED))}, LONG),
    "padded": ({"id": IDS, **PADDED}, {"layout": "baskets", "basket": "id"}),
    "padded, ignoring": ({**PADDED, "id": IDS}, {"layout": "baskets", "ignore_column": "id"}),
    "quantities": (
        {"id": IDS, **flags(lambda name: len(name) / 2, None)},
        {"layout": "onehot", "ignore_column": 1},
    ),
    "own names": ({"id": IDS, **flags(str.upper, "0")}, {"layout": "onehot", "basket": "id"}),
    "yes and no": ({"id": IDS, **flags(lambda _: "Yes", "no")}, {"layout": "wide", "basket": "id"}),
}


def as_files_and_frames(table, folder):
    lines = [table.column_names, *zip(*table.to_pydict().values(), strict=True)]
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(lines)
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    book.save(folder / "a.xlsx")
    pq.write_table(table, folder / "a.parquet")
    yield from (folder / name for name in ("a.csv", "a.xlsx", "a.parquet"))
    yield from (table, table.to_pandas(), pl.from_arrow(table))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_in_every_format(layout, location, tmp_path):
    columns, options = LAYOUTS[layout]
    table = pa.table(columns)
    wanted = bag(*WANTED)
    if layout == "guessed separator":
        wanted = bag(*([item.replace(",", "") for item in each] for each in WANTED))
    with connect(location) as database:
        database.create_table("t", table.schema)
        database.insert("t", table.to_reader())
    assert baskets("t", db=location, **options) == wanted
    for given in as_files_and_frames(table, tmp_path) if location.endswith("duckdb") else ():
        assert baskets(given, **options) == wanted, given


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (LAYOUTS["joined with a key"][0], LONG),
        (LAYOUTS["padded"][0], {"layout": "baskets"}),
        (LAYOUTS["padded, ignoring"][0], {"layout": "baskets"}),
        (LAYOUTS["quantities"][0], {"layout": "wide", "basket": "id"}),
        (LAYOUTS["quantities"][0], {"layout": "onehot"}),
        (LAYOUTS["yes and no"][0], {"layout": "wide"}),
    ],
)
def test_signs_refuse_in_every_format_and_their_advice_is_right(
    columns, options, location, tmp_path
):
    table = pa.table(columns)
    with connect(location) as database:
        database.create_table("t", table.schema)
        database.insert("t", table.to_reader())
    others = as_files_and_frames(table, tmp_path) if location.endswith("duckdb") else ()
    for given, place in [("t", {"db": location}), *((each, {}) for each in others)]:
        with pytest.raises(InputError) as refusal:
            baskets(given, **place, **options)
        assert baskets(given, **place, **suggested(refusal.value)) == bag(*WANTED), given


def in_every_format(columns, location, folder):
    """Each source that holds these columns, with the options that say where it is."""
    table = pa.table(columns)
    with connect(location) as database:
        database.create_table("t", table.schema)
        database.insert("t", table.to_reader())
    yield "t", {"db": location}
    for given in as_files_and_frames(table, folder) if location.endswith("duckdb") else ():
        yield given, {}


def test_customers_and_values(location, tmp_path):
    columns = {
        "order_id": [1, 1, 2, 3],
        "sku": ["a", "b", "a", "c"],
        "who": ["ann", "ann", None, "Ann"],
        "real": [1.5, None, float("nan"), -2.0],
        "text": [" 1.5", "", "NaN", "-2E0"],
        "word": ["1", "1,5", "2", "3"],
        "endless": ["1", "inf", "2", "3"],
    }
    for given, place in in_every_format(columns, location, tmp_path):
        options = {**LONG, **place, "associations": True, "customer": "who"}
        for value in ("real", "text"):
            found = [(row["customer"], row["value"]) for row in rows(given, value=value, **options)]
            assert found == [("ann", 1.5), ("ann", None), (None, None), ("Ann", -2)], given
        for more, message in [
            ({"value": "word"}, "1,5"),
            ({"value": "endless"}, "inf"),
            ({"value": "real", "item_separator": ";"}, "one item a row"),
            ({"time": "order_id", "window": "2s"}, "--customer as --basket"),
        ]:
            with pytest.raises(InputError, match=message):
                rows(given, **options, **more)
        options |= {"basket": "who", "time": "order_id", "window": "2s", "step": "1s"}
        events = rows(given, value="real", **options)
        assert [row["value"] for row in events if row["customer"] == "Ann"] == [-2, -2]


SALES = """order_id,sku,Unit Qty,price,day
1,007,10,9.5,2024-01-05 10:00
1,7,9,10,2024-02-01
9007199254740993,tea,-1,1,2023-12-31
9007199254740992,jam,,1,2024-01-31
"""


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ("unit_qty > 9", ["007"]),
        ('"Unit Qty" between 0 and $n', ["7"]),
        ("unit_qty > $text", ["007"]),
        ("unit_qty > price", ["007"]),
        ("unit_qty * price < 0 or unit_qty is null", ["tea", "jam"]),
        ("coalesce(unit_qty, 0) = 0 -- none", ["jam"]),
        ("sku = '007'", ["007"]),
        ("sku in ('7', $sku)", ["7", "tea"]),
        ("sku not like '0%' and sku < 'k'", ["7", "jam"]),
        ("order_id = 9007199254740993", ["tea"]),
        ("day >= '2024-01-05' and day < $end", ["007", "jam"]),
        ("year(day) = 2023", ["tea"]),
        ("sku in (select 'tea')", ["tea"]),
        ("false", []),
    ],
)
def test_where_on_text(tmp_path, where, items):
    (tmp_path / "a.csv").write_text(SALES)
    params = {"n": 9, "text": "9", "sku": "tea", "end": datetime.date(2024, 2, 1)}
    with opened(tmp_path / "a.csv", params, where=where, **LONG) as source:
        assert [item for batch in source.batches() for item in batch["item"].to_pylist()] == items
        assert source.reading.skipped_rows == {"--where": 4 - len(items)}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("qty >", "no SQL condition"),
        ("amount > 0", "amount"),
        ("sku > 0", "tea"),
        ("count(*) > 1", "aggregate"),
    ],
)
def test_conditions_that_cannot_be_applied(tmp_path, where, message):
    (tmp_path / "a.csv").write_text(SALES)
    with pytest.raises(InputError, match=f"--where.*{message}"):
        rows(tmp_path / "a.csv", where=where, **LONG)


@pytest.mark.parametrize(
    ("name", "text", "options", "wanted", "counts"),
    [
        (
            "a.csv",
            "Sales\n\norder_id,sku,n\n1,a,1\n\n,,\n ,, \norder_id,sku,n\n2,,1\nTotal,,2\n",
            LONG,
            [["a"], []],
            {"title": 1, "blank": 4, "repeated header": 1, "total": 1},
        ),
        (
            "a.csv",
            'say "\nx\na,b\n\n,\nb\n',
            {"layout": "baskets", "skip_lines": 2},
            [["a", "b"], ["b"]],
            {"--skip-lines": 2, "blank": 2},
        ),
        ("a.dat", "#made today\n1 2\n\n2\n", {}, [[1, 2], [2]], {"comment": 1, "blank": 1}),
        ("a.jsonl", "[1, 2]\n\n[2]\n", {}, [[1, 2], [2]], {"blank": 1}),
        ("a.txt", "# made today\n#a b\n", {}, [["#a", "b"]], {"comment": 1}),
        ("a.dat", "1 2\n2\n", {"where": "len(items) > 1"}, [[1, 2]], {"--where": 1}),
        (
            "a.dat",
            "9 2 a b\n8 1 a\n",
            {"layout": "baskets", "ignore_column": [1, 2]},
            [["a", "b"], ["a"]],
            {},
        ),
        (
            "a.csv",
            '1¦"a¦b"\n1¦c\n',
            {"delimiter": "¦", "header": False, "basket": 1, "item": 2},
            [["a¦b", "c"]],
            {},
        ),
        (
            "a.csv",
            "n,s,a,b\n2,x,tea,jam\n1,y,tea\n1,x,,\n",
            {"layout": "baskets", "weight": "n", "ignore_column": "s", "where": "s = 'x'"},
            [["tea", "jam"]] * 2 + [[]],
            {"--where": 1},
        ),
        (
            "a.arff",
            "@relation r\n@attribute a string\n@attribute n numeric\n@data\n"
            "x,2\n% c\n\nx,2.0\ntotal,3\n",
            {},
            [["a=x", "n=2"]] * 2 + [["a=total", "n=3"]],
            {},
        ),
    ],
)
def test_skipped_rows_are_counted(tmp_path, name, text, options, wanted, counts):
    (tmp_path / name).write_text(text, "utf-8")
    assert baskets(tmp_path / name, **options) == bag(*wanted)
    assert skipped(tmp_path / name, **options) == counts


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b\nb\nTotal,3\n", {"layout": "baskets"}),
        ("id,a,b\nx,1,1\ny,0,1\nTotal,1,2\n", {"layout": "onehot", "basket": "id"}),
        ("order_id,sku\n1,a\n1,b\n2,b\nTotal,3\n", LONG),
        ("order_id,sku,n\n-,,-\n1,a,1\n1,b,2\n2,b,1\n", LONG),
        ("order_id,sku\n---,---\nx,a\nx,b\ny,b\n", LONG),
        ("order_id,sku,n\n,,kg\n1,a,1\n1,b,2\n2,b,1\n3,c,0\n", {**LONG, "where": "n > 0"}),
        ("a,b,,check\nb,,,\n", {"layout": "baskets"}),
        ("My shop\na,b\nb\n", {"layout": "baskets"}),
        ("transactions\na b\nb\n", {"delimiter": "space"}),
    ],
)
def test_a_row_that_may_be_no_data_is_refused_with_its_cure(tmp_path, text, options):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError) as refusal:
        rows(tmp_path / "a.csv", **options)
    assert baskets(tmp_path / "a.csv", **suggested(refusal.value)) == bag(["a", "b"], ["b"])


def test_a_first_row_with_a_word_among_numbers_is_data(tmp_path):
    (path := tmp_path / "a.csv").write_text("order_id,sku,n\n1,c,NA\n1,a,1\n2,b,2\n2,a,1\n")
    assert baskets(path, **LONG) == bag(["a", "c"], ["a", "b"])


def test_none_is_no_name_of_a_column_to_ignore():
    table = pa.table({"None": [1, 0], "tea": [1, 1]})
    assert baskets(table, layout="onehot", ignore_column="none") == bag(["None", "tea"], ["tea"])


@pytest.mark.parametrize("layout", ["onehot", "baskets"])
def test_columns_of_items_are_streamed(layout):
    batch = pa.record_batch({"a": [1, 1] * 100, "b": [None, 2] * 100})
    batches = iter([batch] * 3)
    with opened(pa.RecordBatchReader.from_batches(batch.schema, batches), layout=layout) as source:
        assert next(batches, None) is not None
        assert sum(map(len, source.batches())) == 400


def test_the_reading_is_described(tmp_path):
    (tmp_path / "a.csv").write_text("order_id;sku\n1;tea\n2;bun\n1;jam\n")
    with opened(tmp_path / "a.csv", **LONG) as source:
        list(source.batches())
    assert source.reading.description == "text separated by ';' with a header, one item a row"
    assert source.reading.example == ["tea", "jam"]


def test_a_column_that_mixes_numbers_and_text_is_text(tmp_path):
    keys = [7] * 30_000 + [7.0, "C7", None]
    frame = pd.DataFrame({"order_id": keys, "sku": ["a"] * 30_000 + [5, "b", "c"]})
    assert baskets(frame, **LONG) == bag(["a", "5"], ["b"])
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection, connection:
        connection.execute("create table t (order_id, sku decimal(3, 1))")
        connection.executemany("insert into t values (?, ?)", [(1, 2.0)] * 30_000 + [("x", 2.5)])
    for given in ("t", "select * from t -- all"):
        assert baskets(given, db=tmp_path / "a.db", **LONG) == bag([2.0], [2.5])


def test_cells_of_workbooks(tmp_path):
    path = tmp_path / "a.xlsx"
    frame = pd.DataFrame(
        {"order_id": [1, 1, 2, 2], "sku": ["milk_x000D_\n", "b", "b", "c"], "n": "=1+1"}
    )
    frame.set_index(["order_id", "sku"]).to_excel(path)
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts["xl/styles.xml"] = parts["xl/styles.xml"].replace(b"</fills>", b"<fill/></fills>")
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)
    assert baskets(path, **LONG) == bag(["milk", "b"], ["b", "c"])
    with pytest.raises(InputError, match="formulas"):
        baskets(path, basket="order_id", item="n")


def test_int96_times_do_not_wrap_round(tmp_path):
    last = datetime.datetime(9999, 12, 31)
    table = pa.table({"order_id": [1], "sku": [last]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert baskets(tmp_path / "a.parquet", **LONG) == bag([last])


@pytest.mark.parametrize("layout", ["long", "baskets", "json"])
def test_options_hold_across_blocks(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(text_format, "BLOCK_SIZE", 50)
    monkeypatch.setattr(text_format, "FIRST_BLOCK_SIZE", 300)
    head, line, options = {
        "long": ("order_id::sku\n", "{0}::{1}\n{0}::x\n", LONG),
        "baskets": ("order_id,a\n", "{},{},,x\n", {"layout": "baskets", "basket": "order_id"}),
        "json": ("", '{{"order_id": {}, "sku": ["{}", "x"]}}\n', {"item": "sku"}),
    }[layout]
    lines = (line.format(n, "abc"[n % 3]) + "\n" * 200 * (n == 250) for n in range(300))
    (path := tmp_path / "a.txt").write_text(head + "".join(lines))
    options = {**options, "where": "order_id % 2 = 0"}
    assert baskets(path, **options) == bag(*(["abc"[n % 3], "x"] for n in range(0, 300, 2)))
    assert skipped(path, **options) == {"blank": 200, "--where": 300 if layout == "long" else 150}
