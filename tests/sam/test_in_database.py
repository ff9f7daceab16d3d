"""What happens in the database: reading, plans, work tables and the documented example."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pytest

from sqlmine.engines import connect, work_database
from sqlmine.errors import InputError, LimitError
from sqlmine.mined import Intake
from sqlmine.miners.sam.work import Work, open_work
from tests.sam.support import PAPER, as_lists, by_group, found, opened, store

LINES = {"basket": "id", "item": "sku", "min_count": 1}


@pytest.mark.parametrize("merge", ["sort", "hash"])
def test_the_merge_is_the_join_that_was_asked_for(location, merge, monkeypatch):
    plans, store_rows = [], Work.store

    def explaining(work, name, select):
        if name == "merge":
            plans.append(str(work.database.fetch(f"EXPLAIN {select}")).lower().replace("_", " "))
        return store_rows(work, name, select)

    monkeypatch.setattr(Work, "store", explaining)
    found(location, as_lists(PAPER), min_count=1, merge=merge)
    assert plans
    for plan in plans:
        joins = set(re.findall(r"(asof|merge|hash|loop) (?:full )?join", plan))
        sorting = "merge" if location.startswith("postgres") else "asof"
        assert joins == {sorting if merge == "sort" else "hash"}


def test_the_manual_shows_the_real_tables(location, monkeypatch):
    first, store_rows = {}, Work.store

    def noting(work, name, select):
        table = store_rows(work, name, select)
        if name not in first:
            first[name] = work.download(f"SELECT * FROM {table}").to_pylist()
        return table

    monkeypatch.setattr(Work, "store", noting)
    found(location, as_lists(PAPER), min_count=3, merge="hash")
    by_rank = {row["rank"]: row["item"] for row in first["encode/items"]}
    letters = {row["item"]: by_rank[row["rank"]] for row in first["lists/alphabet"]}

    def spelled(mask):
        return " ".join(letter for bit, letter in sorted(letters.items()) if mask & bit)

    page = (Path(__file__).parents[2] / "docs" / "sam.md").read_text()
    for heading, step in [("array", "reduce"), ("split", "split"), ("merge", "merge")]:
        section = page.split(f"### The {heading}\n")[1].split("\n#")[0]
        shown = [re.split(r" *\| *", line.strip("| ")) for line in re.findall(r"\|.*", section)]
        real = [
            [spelled(row["prefix"]) or "-", spelled(mask) or "-", str(mask), str(row["weight"])]
            for row in first[step]
            for mask in [row.get("suffix", row.get("items"))]
        ]
        assert sorted(shown[2:]) == sorted(real)


@pytest.mark.parametrize("max_itemsets", [3, 1000])
def test_no_work_table_outlives_a_run(location, max_itemsets, monkeypatch):
    left, drop_all = [], Work.drop_all

    def noting(work):
        drop_all(work)
        tables = "SELECT * FROM information_schema.tables WHERE table_name LIKE 'sqlmine%'"
        left.append(work.database.fetch(tables))

    monkeypatch.setattr(Work, "drop_all", noting)
    try:
        assert len(found(location, as_lists(PAPER), min_count=3, max_itemsets=max_itemsets)) == 10
    except LimitError:
        assert max_itemsets == 3
    assert left == [[]]


def test_what_is_dropped_and_merged_is_counted(location):
    ids = ["1", "1", "1", "1", "2", None, "3", "3", "3"]
    rows = pa.table({"id": ids, "sku": ["a", "a", "B", None, None, "a", "a", "x", "x"]})
    groups, catalog = by_group(location, rows, exclude_item="x", **LINES)
    assert groups == {(): {("a",): 2, ("B",): 1, ("B", "a"): 1}}
    assert catalog.baskets.tolist() == [3]
    assert catalog.intake == Intake(rows=9, null_baskets=1, null_items=2, repeated_items=1)


def test_empty_lists_are_baskets(location):
    rows = pa.table({"items": [[1, 1, None], [], None]})
    for place in (location, None):
        _, catalog = by_group(place, rows, min_count=1)
        assert catalog.baskets.tolist() == [3]
        assert catalog.intake == Intake(rows=3, null_items=1, repeated_items=1)


def test_small_groups_are_skipped_and_top_k_raises_each_threshold(location):
    rows = as_lists([*PAPER, "xy"], store=[1] * 10 + [2])
    groups, catalog = by_group(location, rows, group_by="store", min_group_size=2, top_k=3)
    assert groups == {(1,): {("b",): 8, ("d",): 8, ("b", "d"): 6}}
    assert (catalog.skipped.tolist(), catalog.min_count.tolist()) == ([False, True], [6, 1])


@pytest.mark.parametrize(
    ("weights", "message"), [([1, 2], "weights 1 and 2"), ([1, None], "NULL"), ([-1, -1], "-1")]
)
def test_bad_weights_are_refused(location, weights, message):
    with pytest.raises(InputError, match=message):
        found(location, pa.table({"id": [1, 1], "sku": [1, 2], "w": weights}), weight="w", **LINES)


def test_penalties_come_from_anywhere(location, tmp_path):
    listed = pa.table({"item": ["e", "a"], "penalty": [0.25, 0.5]})
    (tmp_path / "penalties.csv").write_text("Item,Penalty\n e,0.25\na,50%\n")
    table = store(location, as_lists(PAPER))
    for given in (
        listed,
        tmp_path / "penalties.csv",
        store(location, listed),
        f"SELECT CAST(item AS char(4)) AS item, penalty FROM {store(location, listed)}",
        {"e": "25%", "a": 0.5},
    ):
        itemsets = found(location, table, penalties=given, min_count=3, max_size=1)
        assert [itemsets[item,] for item in "eac"] == [(3, 4.75), (4, 7), (5, 5)]
    with pytest.raises(InputError, match="penalty of 'e' must be"):
        found(location, table, penalties={"e": 2}, min_count=3)


def test_insertions_alone_are_refused_at_the_start(location):
    rows = as_lists([[item] for item in range(60)])
    refusal = pytest.raises(LimitError, match="--min-exact-count or --min-weight")
    with refusal, opened(location, rows, penalty=0.9, min_count=1):
        pass


def test_a_query_is_passed_on_as_it_was_written(location):
    connect(location).close()
    query = "SELECT 1 AS id, '{rows}' AS sku  -- if closed\n UNION ALL SELECT 1, 'b'"
    assert found(location, query, min_size=2, **LINES) == {("b", "{rows}"): 1}


def test_a_hash_table_that_outgrows_the_limit_spills(workspace):
    with work_database(workspace) as database, open_work(database, workspace) as work:
        database.execute("SET memory_limit = '80MiB'; SET threads = 1")
        keys = work.store("keys", "SELECT 0 AS p, hash(i) % 1500000 AS b FROM range(6000000) t(i)")
        groups = f"SELECT count(*) AS n FROM {keys} GROUP BY p, b"
        assert work.numbers(f"SELECT sum(n) FROM ({groups})") == [6_000_000]


@pytest.mark.parametrize(
    "items",
    [
        pa.array([UUID(int=n).bytes for n in (1, 2**127, 2**128 - 1)], pa.uuid()),
        pa.array(map(Decimal, ["-2.50", "9.00", "10.25"]), pa.decimal128(9, 2)),
        pa.array([date(1999, 12, 31), date(2000, 1, 1), date(2024, 2, 29)]),
        pa.array([7, 100, 9_000_000_000]),
        pa.array(["O'Neil", "salt, {fine}", "é"]),
    ],
    ids=lambda items: str(items.type),
)
def test_items_and_keys_keep_their_type_and_order(location, items):
    first, excluded, last = items.to_pylist()
    rows = pa.table({"shop": items.take([1] * 3), "id": items.take([2] * 3), "sku": items[::-1]})
    constraints = {"require_item": str(last), "exclude_item": str(excluded)}
    groups, catalog = by_group(location, rows, group_by="shop", **constraints, **LINES)
    assert groups == {(excluded,): {(last,): 1, (first, last): 1}}
    assert catalog.items.type == items.type
