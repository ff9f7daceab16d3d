"""--where skips folders and row groups, and never changes the answer by that."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

import sqlmine
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source
from tests.warehouse.sales import LONG, MINE, found, mined, naive, sales

PARAMS = {"since": "2026-01-06", "n": 30, "text": "7"}
# With whether it must save reading.
CONDITIONS = {
    "day >= $since": True,
    "day = $since": True,
    "day > $since::date - INTERVAL 2 DAY AND qty IS NOT NULL": True,
    "DATE '2026-01-03' > day OR month(day) = 2": True,
    "NOT (day < '2026-01-04' OR order_id >= 50)": True,
    "day NOT IN ('2026-01-02', '2026-01-03')": True,
    "day < current_date - 100000": True,
    "order_id BETWEEN 8 AND $n": True,
    "order_id NOT BETWEEN 8 AND $n": False,
    "order_id IN (3, 40)": True,
    "order_id = $text": True,
    "order_id < 7.5 OR order_id > 55.5": True,
    "seen > '2026-01-08 00:00:00.0005+00'": True,
    "seen::date = $since": True,
    "seen >= now()": True,
    "cost <= 1.25": True,
    "code = '7'": True,
    "code > 9": False,  # as numbers, which are not in the order of their text
    "code >= 'A' COLLATE NOCASE": False,
    "code LIKE '1%'": False,
    "price > 1000": False,  # NaN is, and statistics leave it out
    "NOT price < 1000": False,
    "qty IS NULL": False,
    "coalesce(qty, 0) = 0": False,
    "qty <> 5": False,
    "NOT qty = 5": False,
    "user = 'ann' OR day = $since": False,
    "order_id % 7 = 0": False,
    "order_id > (SELECT 50)": False,
}


@pytest.fixture(scope="module")
def table():
    draw, start = random.Random(1), datetime(2026, 1, 1, microsecond=900, tzinfo=UTC)
    return pa.Table.from_pylist(
        [
            {
                "order_id": n,
                "sku": "a",
                "day": (start + timedelta(hours=4 * n)).date(),
                "seen": start + timedelta(days=n // 6),
                "cost": Decimal(n * 25).scaleb(-2),
                "code": str(n),
                "price": draw.choice([1.0, 1.0, float("nan")]),
                "qty": draw.choice([5, 5, None]),
                "user": draw.choice(["ann", "bob"]),
            }
            for n in range(60)
        ]
    )


@pytest.fixture(scope="module", params=["parquet", "delta"])
def stored(request, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sales")
    if request.param == "delta":
        write_deltalake(folder, table, partition_by=["day"])
    else:
        pq.write_to_dataset(table, folder, partition_cols=["day"], row_group_size=3)
    return folder


def kept(source, where):
    with (
        Workspace(Options.parse({**LONG, "min_count": 1, "where": where})) as workspace,
        open_source(source, workspace, PARAMS) as opened,
    ):
        return sorted(opened.reader().read_all()["basket_0"].to_pylist())


def test_the_rows_are_those_of_the_unpruned_table(stored, table, monkeypatch):
    from sqlmine.sources.formats import row_groups

    is_delta = (stored / "_delta_log").exists()
    if not is_delta:  # a folder's name is text
        table = table.set_column(2, "day", table["day"].cast(pa.string()))
    read, batches = [], row_groups._Reader.batches
    monkeypatch.setattr(
        row_groups._Reader, "batches", lambda self, at: read.append(at) or batches(self, at)
    )
    for where, saves in CONDITIONS.items():
        read.clear()
        assert kept(stored, where) == kept(table, where), where
        assert len(read) < (10 if is_delta else 20) or not saves, where


def test_files_in_other_folders_are_not_opened(tmp_path):
    pq.write_to_dataset(table := sales(), tmp_path / "s", partition_cols=["day"])
    for path in tmp_path.glob("s/day=2026-01-0[1-8]/*"):
        path.write_bytes(path.read_bytes()[:40])
    result = sqlmine.mine("s", **MINE, where="day >= '2026-01-09' AND sku <> 'sku 1'")
    assert found(result) == naive(table, lambda r: r["day"].day >= 9 and r["sku"] != "sku 1")
    assert "2 of 10 files" in result.run.read_as


def test_a_stored_column_outranks_the_folder_of_its_name(tmp_path):
    table = sales()
    for at, day in enumerate(["2026-01-09", "1999-01-01"]):
        (tmp_path / f"s/day={day}").mkdir(parents=True)
        pq.write_table(table[300 * at : 300 * at + 300], f"s/day={day}/a.parquet")
    expected = naive(table, lambda row: row["day"] >= date(2026, 1, 5))
    assert mined("s", where="day >= '2026-01-05'") == expected
    (tmp_path / "s/day=1999-01-01").rename("s/day=old")
    assert len(sqlmine.mine("s", **MINE, group_by="day").groups()) == 10


def test_skipped_row_groups_count_as_left_out():
    pq.write_table(sales(), "s.parquet", row_group_size=50)
    result = sqlmine.mine("s.parquet", **MINE, where="order_id < 30")
    assert result.run.skipped_rows == {"--where": 510}
