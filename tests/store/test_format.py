"""Results that earlier releases stored stay usable. Never remake a file here; add one."""

import gzip
from pathlib import Path

import pytest

import sqlmine
from sqlmine import InputError
from sqlmine.engines import is_url
from sqlmine.store.relations import KINDS
from tests.store.helpers import execute, fetch, publish, shown_runs, statuses


@pytest.fixture
def format_1(location):
    """What version 0.1.0 stored for `publish(location, 2)`, `publish(location, 3, "ab")` and, as
    `stores` in the schema `mining`, the baskets {1, 2} and {1} of the store x with a penalty."""
    file = Path(__file__).with_name("format_1.sql.gz" if is_url(location) else "format_1.duckdb.gz")
    content = gzip.decompress(file.read_bytes())
    if is_url(location):
        execute(location, content.decode())
    else:
        Path(location).write_bytes(content)
    return location


def test_format_1_is_read_whole_and_left_unchanged(format_1):
    result = sqlmine.open("shop", format_1)
    assert (result.run.format_version, result.run.run_id, result.run.baskets) == (1, 2, 3)
    assert sorted(result.itemsets()["items"].to_pylist()) == [["a"], ["a", "b"], ["b"]]
    assert result.rules()["confidence"].to_pylist() == [1, 1]
    assert sqlmine.open("shop", format_1, run_id=1).itemsets()["count"].to_pylist() == [2] * 7
    assert sqlmine.diff("shop", format_1).counts()["itemsets"]["gone"] == 4
    assert sqlmine.runs(db=format_1)["read_as"].to_pylist() == [None, None]
    grouped = sqlmine.open("stores", format_1, "mining")
    weighted = grouped.sql("SELECT store, items, weighted_count FROM itemsets ORDER BY items")
    assert [tuple(row.values()) for row in weighted.to_pylist()] == [
        ("x", [1], 2),
        ("x", [1, 2], 1.5),
        ("x", [2], 1.5),
    ]
    with pytest.raises(InputError, match="read_as"):
        fetch(format_1, "SELECT read_as FROM sqlmine_runs")


def test_format_1_has_the_relations_and_columns_of_today(format_1):
    today = publish(format_1, schema="today")
    for run_id in (1, 2):
        old = sqlmine.open("shop", format_1, run_id=run_id)
        for query in (f'SELECT * FROM "{kind}"' for kind in KINDS):
            assert old.sql(query).schema == today.sql(query).schema
        assert old.sql("SELECT * FROM run").schema.names == list(today.run.plain())


def test_format_1_can_be_replaced_and_dropped(format_1):
    execute(format_1, "CREATE VIEW my_runs AS SELECT * FROM sqlmine_runs")
    execute(format_1, "CREATE VIEW my_rules AS SELECT * FROM shop_rules")
    if is_url(format_1):
        execute(format_1, "CREATE PUBLICATION everything FOR ALL TABLES")
    for run_id in (3, 4, 5):
        publish(format_1)
        assert shown_runs(format_1) == {run_id}
        assert fetch(format_1, "SELECT count(*), min(run_id) FROM my_rules") == [(9, run_id)]
    assert fetch(format_1, "SELECT count(*) FROM my_runs") == [(5,)]
    runs = "SELECT format_version, large_baskets FROM sqlmine_runs ORDER BY run_id"
    assert fetch(format_1, runs) == [(1, None)] * 2 + [(2, 0)] * 3
    execute(format_1, "DROP VIEW my_rules")
    sqlmine.drop("shop", format_1)
    assert statuses(format_1) == ["done"] * 5


def test_format_1_gets_the_views_of_today_with_any_run_beside_it(format_1):
    query = "SELECT DISTINCT item, pairs.lift, cosine FROM {0}pairs pairs, {0}rules ORDER BY 1"
    before = sqlmine.open("shop", format_1).sql(query.format(""))
    assert before.to_pydict() == {"item": ["a", "b"], "lift": [1, 1], "cosine": [1, 1]}
    execute(format_1, "CREATE VIEW my_rules AS SELECT * FROM shop_rules")
    publish(format_1, name="other")
    assert sqlmine.open("shop", format_1).sql(query.format("")) == before
    assert fetch(format_1, query.format("shop_")) == [("a", 1, 1), ("b", 1, 1)]
    assert len(fetch(format_1, "SELECT * FROM my_rules, shop_itemsets_text")) == 2 * 3
    assert {publish(format_1).run.run_id} == shown_runs(format_1)


def test_a_store_that_lacks_a_relation_and_a_column_opens_and_is_replaced(location):
    """As one of today will, once a later version has more."""
    store = [publish(location, min_confidence=None) for _ in range(2)][-1].run.store
    whole = {kind: sqlmine.open("shop", location).sql(f"SELECT * FROM {kind}") for kind in KINDS}
    execute(
        location,
        f"""DROP VIEW shop_rules; DROP VIEW shop_groups;
        ALTER TABLE sqlmine_groups_{store} DROP COLUMN skipped;
        DROP VIEW shop_rules_diff; DROP TABLE sqlmine_rules_{store}""",
    )
    old = sqlmine.open("shop", location)
    assert old.sql("SELECT * FROM rules") == whole["rules"]
    assert old.sql("SELECT baskets, skipped FROM groups").to_pylist() == [
        {"baskets": 1, "skipped": None}
    ]
    assert {publish(location, keep=0).run.run_id} == shown_runs(location)


def test_a_newer_format_is_refused(location):
    first = publish(location)
    execute(location, "UPDATE sqlmine_runs SET format_version = format_version + 1")
    for use in (sqlmine.open, sqlmine.runs, sqlmine.drop, lambda _, db: publish(db)):
        with pytest.raises(InputError, match=r"format_version 3.*Upgrade"):
            use("shop", location)
    assert shown_runs(location) == {first.run.run_id}


def test_new_files_are_in_a_format_that_duckdb_1_opens(tmp_path):
    publish(file := str(tmp_path / "test.duckdb"))
    version = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE path IS NOT NULL"
    assert fetch(file, version) == [("v1.0.0+",)]
