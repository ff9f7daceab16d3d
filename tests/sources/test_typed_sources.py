"""Types, batch sizes and option items of sources that are not text."""

import datetime
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sqlmine.errors import InputError
from sqlmine.sources import read_columns
from sqlmine.sources.batches import BATCH_BYTES
from sqlmine.sources.items import typed_items
from tests.sources.reading import LONG, bag, baskets, opened, rows


@pytest.mark.parametrize(
    "kind",
    [
        pa.large_list(pa.large_string()),
        pa.list_(pa.string_view(), 2),
        pa.list_view(pa.string()),
        pa.large_list_view(pa.string()),
        pa.list_(pa.dictionary(pa.int8(), pa.string())),
    ],
)
def test_every_list_becomes_a_plain_one(kind):
    lists = pa.array([["x", "y"], [" a", None], None, ["b", "b"]], kind)[1:]
    with opened(lists) as source:
        assert source.schema == pa.schema({"item": pa.list_(pa.string())})
    assert [row["item"] for row in rows(lists)] == [[" a", None], [], ["b", "b"]]


@pytest.mark.parametrize(
    ("value", "kind", "typed"),
    [
        (7, pa.int16(), " 7"),
        (2**63, pa.uint64(), str(2**63)),
        (1.5, pa.float64(), "1.5"),
        (True, pa.bool_(), "true"),
        (Decimal("1.10"), pa.decimal128(5, 2), "1.1"),
        (datetime.date(2024, 1, 5), pa.date32(), "2024-01-05"),
        (datetime.time(1, 2), pa.time64("us"), "01:02"),
        (UUID(int=5), pa.uuid(), str(UUID(int=5))),
        (b"x", pa.binary(), "x"),
        (" e\u0301", pa.string(), " e\u0301"),
    ],
)
def test_items_keep_their_type(tmp_path, value, kind, typed):
    items = pa.array([value], kind)
    pq.write_table(pa.table({"order_id": [1], "sku": items}), tmp_path / "a.parquet")
    assert baskets(tmp_path / "a.parquet", **LONG) == bag([value])
    with opened(tmp_path / "a.parquet", **LONG) as source:
        assert source.typed_items([typed, value]) == pa.concat_arrays([items, items])


def test_option_items_of_text_files_are_cleaned():
    items = typed_items([" e\u0301 ", 7], pa.string(), from_text=True)
    assert items.to_pylist() == ["é", "7"]
    assert typed_items([" 7"], pa.int64(), from_text=True).to_pylist() == [7]
    with pytest.raises(InputError, match="007"):
        typed_items(["007"], pa.int64(), from_text=True)


@pytest.mark.parametrize("value", ["milk", 1.5, "300", None])
def test_impossible_option_items(value):
    with pytest.raises(InputError, match="--exclude-item"):
        typed_items([value], pa.int8(), option="exclude_item")


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("shape", ["numbers", "lists", "long text"])
def test_batches_are_bounded(tmp_path, stored, shape):
    numbers = pa.array(np.arange(3_000_000) % 1000)
    items = {
        "numbers": lambda: numbers,
        "lists": lambda: pa.FixedSizeListArray.from_arrays(numbers, 1000),
        "long text": lambda: pa.array(["x" * 1000] * 30_000, pa.string_view()),
    }[shape]()
    given = pa.table({"order_id": numbers[: len(items)], "sku": items})
    if stored:
        pq.write_table(given, given := tmp_path / "a.parquet", row_group_size=len(items))
    with opened(given, **LONG) as source:
        sizes = [(len(batch), batch.nbytes) for batch in source.batches()]
    assert sum(length for length, _ in sizes) == source.rows == len(items)
    assert max(size for _, size in sizes) <= 1.1 * BATCH_BYTES
    assert len(sizes) < 20


@pytest.mark.parametrize(
    "writing", [{}, {"use_dictionary": False, "column_encoding": {"sku": "DELTA_BYTE_ARRAY"}}]
)
def test_distinct_text_builds_no_dictionary(tmp_path, writing):
    numbers = pa.array(np.arange(600_000))
    table = pa.table({"order_id": numbers, "sku": numbers.cast(pa.string())})
    pq.write_table(table, tmp_path / "a.parquet", **writing)
    with opened(tmp_path / "a.parquet", **LONG) as source:
        assert {batch["item"].type for batch in source.batches()} == {pa.string()}


def test_hive_partitions_and_widened_types(tmp_path):
    for folder, kind in [("5", pa.int8()), ("__HIVE_DEFAULT_PARTITION__", pa.int64())]:
        (path := tmp_path / "[all]" / f"store={folder}").mkdir(parents=True)
        pq.write_table(pa.table({"order_id": [1], "sku": pa.array([3], kind)}), path / "0.parquet")
    for given in (tmp_path / "[all]", tmp_path / "[all]" / "**" / "*.parquet"):
        assert rows(given, group_by="store", **LONG) == [
            {"group_0": 5, "basket_0": 1, "item": 3},
            {"group_0": None, "basket_0": 1, "item": 3},
        ]
    pq.write_table(pa.table({"order_id": [1], "sku": ["3"]}), path / "1.parquet")
    with pytest.raises(InputError, match="one type in all files"):
        rows(tmp_path / "[all]", **LONG)


def test_a_pandas_index_is_a_key_and_never_an_item(tmp_path):
    frame = pd.DataFrame({"a": [True, False], 5: [True, True]}, pd.Index([8, 9], name="order_id"))
    frame.rename(columns=str).to_parquet(tmp_path / "a.parquet")
    for given in (frame, frame.astype(pd.SparseDtype(bool)), tmp_path / "a.parquet"):
        assert baskets(given, layout="wide") == bag(["a", "5"], ["5"])
        assert rows(given, layout="wide", basket="order_id")[1] == {"basket_0": 9, "item": ["5"]}


def test_iterables():
    assert baskets([[], None, (1, None), np.array([2]), iter([3])]) == bag([], [], [1], [2], [3])
    assert baskets([]) == bag()
    assert baskets([[UUID(int=1)]]) == bag([UUID(int=1)])


def test_pandas_objects():
    cells = [np.nan, frozenset("a"), pd.array(["b", None]), ("c",), pd.NA]
    assert baskets(pd.DataFrame({"sku": cells})) == bag([], ["a"], ["b"], ["c"], [])
    months = pd.PeriodIndex(["2024-01", None], freq="M")
    frame = pd.DataFrame({"age": pd.cut([30, 99], [20, 40]), "month": months})
    assert baskets(frame, layout="wide") == bag(["age=(20, 40]", "month=2024-01"], [])


def test_text_that_starts_past_two_gigabytes():
    offsets, untouched = np.array([0, 2**31, 2**31 + 1]), np.zeros(2**31 + 1, np.uint8)
    texts = pa.LargeStringArray.from_buffers(2, pa.py_buffer(offsets), pa.py_buffer(untouched))
    assert baskets(pa.table({"order_id": [1], "sku": texts[1:]}), **LONG) == bag(["\0"])


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (["ab", "c"], {}, "not a str"),
        ([[1], ["a"]], {}, "one type"),
        ([[1] * 2**18, ["a"]], {}, "one type"),
        ([[[1]]], {}, "nested"),
        ([[1]], LONG, "no columns"),
        (pl.DataFrame({"order_id": [1], "sku": [object()]}), LONG, "Python objects"),
        (5, {}, "no source"),
        (np.eye(2), {}, "one-hot"),
        (pd.DataFrame({"order_id": [1, 2], "sku": ["a", ["b"]]}), LONG, "one type"),
        (pa.table({"order_id": [1], "sku": [pa.MonthDayNano([0, 1, 0])]}), LONG, "intervals"),
        (pa.table({"order_id": [1], "sku": [1]}), {**LONG, "skip_lines": 1}, "no text file"),
        (pa.table({"sku": [[1]], "n": [0.5]}), {"item": "sku", "weight": "n"}, "whole number"),
        (pa.table({"a": [1], "b": [1]}), {}, "--layout wide"),
    ],
)
def test_refusals(given, options, message):
    with pytest.raises(InputError, match=message):
        rows(given, **options)


@pytest.mark.parametrize("role", ["item", "list", "key", "group"])
def test_long_repeated_text_is_decoded_a_few_megabytes_at_a_time(role, tmp_path):
    """Parquet stores such text once, and keeps no statistics of it."""
    numbers = np.arange(20_000, dtype=np.int32)
    long = pa.DictionaryArray.from_arrays(numbers % 3, [letter * 5000 for letter in "abc"])
    table = {"order_id": numbers, "sku": numbers, "store": numbers} | {
        "item": {"sku": long},
        "list": {"sku": pa.ListArray.from_arrays(np.arange(len(long) + 1), long)},
        "key": {"order_id": long},
        "group": {"store": long},
    }[role]
    pq.write_table(pa.table(table), tmp_path / "a.parquet", store_schema=False)
    for given in (tmp_path / "a.parquet", pa.table(table)):
        with opened(given, **LONG, group_by="store") as source:
            sizes = [(len(batch), batch.get_total_buffer_size()) for batch in source.reader()]
        assert sum(length for length, _ in sizes) == len(numbers)
        assert max(size for _, size in sizes) < 2 * BATCH_BYTES
        assert len(sizes) < 50


def test_side_tables(tmp_path, workspace):
    (tmp_path / "a.csv").write_text("Penalty;Item\n0.5; 007\n")
    table = read_columns(tmp_path / "a.csv", ["item", "penalty"], workspace)
    assert table.to_pylist() == [{"item": "007", "penalty": "0.5"}]


def test_files_need_no_heavy_library(tmp_path):
    pq.write_table(pa.table({"order_id": [1], "sku": ["a"]}), tmp_path / "a.parquet")
    (tmp_path / "a.csv").write_text("order_id,sku\n1, é\n2,\n")
    (tmp_path / "a.dat").write_text("1 2\n")
    script = f"""
import sys, pyarrow.parquet as pq
from tests.sources.reading import LONG, baskets
folder = {str(tmp_path)!r}
table = pq.ParquetFile(folder + "/a.parquet").read()
for given in (folder + "/a.parquet", folder + "/a.csv", table):
    assert baskets(given, **LONG)
assert baskets(folder + "/a.dat")
print({{"pandas", "duckdb", "sqlalchemy", "numba"}} & sys.modules.keys())
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True) == "set()\n"
