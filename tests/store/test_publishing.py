"""Replacing a result, and all that is refused."""

import json
import os
from dataclasses import replace
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

import sqlmine
from sqlmine import InputError, LimitError
from sqlmine.cli import main
from sqlmine.engines import connect, is_url
from sqlmine.sources import open_source
from sqlmine.store import open_destination
from tests.store.helpers import execute, fetch, publish, shown_runs, statuses

TABLES = "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()"


def unread():
    """A source that must be refused before it is mined."""
    yield from [["a"]] * 200_000
    raise AssertionError("It was mined.")


def test_a_run_replaces_every_relation_and_keeps_the_views_of_users(location):
    publish(location)
    execute(location, "CREATE VIEW mine AS SELECT * FROM shop_itemsets WHERE size = 2")
    second = publish(location, 2, "xy")
    assert shown_runs(location) == {second.run.run_id}
    assert fetch(location, "SELECT items, count FROM mine") == [(["x", "y"], 2)]
    publish(location, min_confidence=None)
    assert fetch(location, "SELECT count(*) FROM shop_rules") == [(0,)]


@pytest.mark.parametrize("keep", [0, 2])
def test_earlier_runs_are_kept_as_asked(location, keep):
    results = [publish(location, copies, keep=keep) for copies in range(1, 5)]
    for copies, result in enumerate(results, 1):
        if copies >= 4 - keep:
            again = sqlmine.open("shop", location, run_id=result.run.run_id)
            assert again.run == result.run
            assert set(result.itemsets()["count"].to_pylist()) == {copies}
            assert again.sql("SELECT * FROM itemset_items").num_rows == 12
        else:
            with pytest.raises(InputError, match="replaced"):
                result.itemsets()


def test_storage_does_not_grow(location):
    def size():
        if not is_url(location):
            return Path(location).stat().st_size
        tables = "pg_class WHERE relname ~ '^sqlmine_.*_[0-9]+$' AND relkind = 'r'"
        return fetch(location, f"SELECT sum(pg_total_relation_size(oid)) FROM {tables}")[0][0]

    sizes = []
    for _ in range(12):
        publish(location, items=range(9))
        sizes.append(size())
    assert max(sizes[6:]) / max(sizes[:6]) < 1.1


def test_a_change_of_shape_is_refused_only_if_it_breaks_a_view(location):
    first = publish(location)
    execute(location, "CREATE VIEW mine AS SELECT sum(baskets) FROM shop_groups")
    execute(location, "CREATE VIEW theirs AS SELECT item FROM shop_items")
    with pytest.raises(InputError, match=r"shop_items.*theirs"):
        publish(location, items=[1, 2])
    with pytest.raises(InputError, match="theirs"):
        sqlmine.drop("shop", location)
    assert shown_runs(location) == {first.run.run_id}
    execute(location, "DROP VIEW theirs")
    second = publish(location, 5, items=[1, 2])
    assert shown_runs(location) == {second.run.run_id}
    assert fetch(location, "SELECT * FROM mine") == [(5,)]
    assert sorted(first.items()["item"].to_pylist()) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "theirs",
    [
        "TABLE shop_rules AS SELECT 1 AS x",
        "VIEW shop_items AS SELECT 1 AS x",
        "TABLE sqlmine_runs AS SELECT 1 AS x",
    ],
)
def test_a_relation_of_the_user_is_never_touched(location, theirs):
    execute(location, f"CREATE {theirs}")
    with pytest.raises(InputError, match="did not create"):
        sqlmine.mine(unread(), min_count=1, out=location, name="shop")
    assert fetch(location, TABLES) == [(theirs.split()[1],)]
    assert fetch(location, f"SELECT * FROM {theirs.split()[1]}") == [(1,)]


def test_two_names_cannot_share_a_relation(location):
    publish(location)
    with pytest.raises(InputError, match="shop_itemset_items"):
        publish(location, name="shop_itemset")


def test_a_view_that_was_dropped_comes_back(location):
    publish(location)
    execute(location, "DROP VIEW shop_rules")
    assert {publish(location).run.run_id} == shown_runs(location)


def test_a_default_name_keeps_to_its_source_and_columns(location, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "sales.csv").write_text("id,sku,brand\n1,x,y\n")
    options = {"basket": "id", "item": "sku", "min_count": 1, "out": location}
    sqlmine.mine(tmp_path / "a/sales.csv", **options)
    sqlmine.mine(tmp_path / "a/sales.csv", **options, target="closed")
    with pytest.raises(InputError, match=r"another source.*name="):
        sqlmine.mine(tmp_path / "b/sales.csv", **options)
    with pytest.raises(InputError, match=r"other columns.*name="):
        sqlmine.mine(tmp_path / "a/sales.csv", **options | {"item": "brand"})
    sqlmine.mine(tmp_path / "b/sales.csv", **options, name="sales")


@pytest.mark.parametrize("column", ["size", "Count", "run_id", "lift", "xmin"])
def test_a_group_column_cannot_be_named_like_a_result_column(column):
    with pytest.raises(InputError, match=column):
        sqlmine.mine(pa.table({column: [1], "i": [[1]]}), item="i", group_by=column, min_count=1)


@pytest.mark.parametrize(
    ("schema", "name"),
    [("Order", "Select"), ("test", "a\"b'; --{x} $name %s"), ("s" * 70, "é" * 40)],
)
def test_any_name_works(location, schema, name):
    table = pa.table({"group": [1], "G" * 70: [2], "i": [["a", "b"]]})
    options = {"item": "i", "group_by": table.column_names[:2], "min_count": 1, "schema": schema}
    for each in (name, name + "2", name):
        result = sqlmine.mine(table, out=location, name=each, **options)
    assert sqlmine.open(name, location, schema).itemsets().num_rows == 3
    assert fetch(location, f"SELECT count(*) FROM {result.relation('itemset_items')}") == [(4,)]
    sqlmine.drop(name, location, schema)
    assert sqlmine.open(name + "2", location, schema).items().num_rows == 2


def test_duckdb_ignores_the_case_of_a_name(tmp_path):
    file = str(tmp_path / "test.duckdb")
    publish(file, name="Shop", keep=0)
    assert {publish(file, name="SHOP", keep=0).run.run_id} == shown_runs(file)


def test_drop_leaves_only_the_log(location, capsys):
    publish(location)
    publish(location)
    assert main(["drop", "shop", "--db", location]) == 0
    assert fetch(location, TABLES) == [("sqlmine_runs",)]
    assert main(["drop", "shop", "--db", location]) == 2
    assert "no result 'shop'" in capsys.readouterr().err
    assert {publish(location).run.run_id} == shown_runs(location)


def test_every_run_is_recorded(location, capsys):
    def interrupted():
        yield from [["a"]] * 200_000
        raise KeyboardInterrupt

    first = publish(location, items=["a", "a", None])
    with pytest.raises(LimitError):
        publish(location, max_itemsets=2)
    with pytest.raises(KeyboardInterrupt):
        sqlmine.mine(interrupted(), min_count=1, out=location, name="shop")
    with pytest.raises(InputError):
        sqlmine.mine("missing.csv", min_count=1, out=location, name="shop")
    assert statuses(location) == ["done", "failed", "interrupted", "failed"]
    assert sqlmine.open("shop", location).run == first.run

    assert main(["runs", "shop", "--db", location, "--json"]) == 0
    missing, _, limited, done = json.loads(capsys.readouterr().out)
    assert "missing.csv" in missing["error"]
    assert "--max-itemsets" in limited["error"]
    assert limited["options"]["max_itemsets"] == 2
    assert (done["rows_read"], done["null_items"], done["repeated_items"]) == (3, 1, 1)
    assert {"mining", "publishing"} <= done["phase_seconds"].keys()
    assert done["peak_memory"] > 0
    assert main(["runs", "shpo", "--db", location]) == 2
    assert "Did you mean 'shop'" in capsys.readouterr().err


def test_the_source_may_be_in_the_destination(location):
    execute(location, "CREATE TABLE lines AS SELECT 1 AS id, 'a' AS sku")
    for _ in range(2):
        sqlmine.mine("lines", db=location, basket="id", item="sku", min_count=1)
    assert fetch(location, "SELECT items FROM lines_itemsets") == [(["a"],)]


def test_the_caller_may_have_the_file_open(tmp_path):
    file = tmp_path / "test.duckdb"
    settings = "SELECT name, value FROM duckdb_settings()"
    with duckdb.connect(file) as theirs:
        theirs.execute("CREATE TABLE lines AS SELECT 1 AS id, 'a' AS sku")
        before = theirs.sql(settings).fetchall()
        options = {"basket": "id", "item": "sku", "min_count": 1, "memory_limit": "512MB"}
        assert sqlmine.mine("lines", db=file, **options).itemsets().num_rows == 1
        sqlmine.mine(theirs.table("lines"), out=file, name="lines", **options)
        assert theirs.sql("SELECT items, run_id FROM lines_itemsets").fetchall() == [(["a"], 2)]
        assert theirs.sql(settings).fetchall() == before


def test_an_empty_file_becomes_a_database_but_no_other_file_does(tmp_path):
    (tmp_path / "empty").touch(0o600)
    publish(tmp_path / "empty")
    assert (tmp_path / "empty").stat().st_mode & 0o777 == 0o600
    for name in ("notes.txt", "sales.csv"):
        (tmp_path / name).write_text("a,b\n1,2\n")
        with pytest.raises(InputError, match="not a DuckDB database"):
            sqlmine.mine(unread(), min_count=1, out=tmp_path / name)
        assert (tmp_path / name).read_text() == "a,b\n1,2\n"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_name_that_is_not_utf8_is_recorded(tmp_path):
    publish(tmp_path / "test.duckdb", items="ab", name=os.fsdecode(b"caf\xe9"))
    assert sqlmine.open("caf?", tmp_path / "test.duckdb").run.itemsets == 3


def test_a_renamed_file_can_be_attached(tmp_path):
    publish(tmp_path / "old.duckdb", schema="mining")
    (tmp_path / "old.duckdb").rename(tmp_path / "new.duckdb")
    with connect(str(tmp_path / "other.duckdb")) as database:
        database.execute(f"ATTACH '{tmp_path / 'new.duckdb'}' AS theirs")
        assert database.fetch("SELECT count(*) FROM theirs.mining.shop_itemset_items") == [(12,)]


def test_no_two_stores_share_a_name_that_a_view_could_mistake(tmp_path):
    """DuckDB 1.0 and 1.1 look for a view's table in the reader's own schema first."""
    places = [("one", None), ("one", "mining"), ("two", None)]
    for file, schema in places:
        publish(tmp_path / file, schema=schema)
    query = "SELECT table_name FROM duckdb_tables() WHERE table_name LIKE 'sqlmine_itemsets%'"
    names = {name for file in ("one", "two") for name in fetch(str(tmp_path / file), query)}
    assert len(names) == len(places)
    [(body,)] = fetch(
        str(tmp_path / "one"),
        "SELECT sql FROM duckdb_views() WHERE schema_name = 'mining' AND view_name = 'shop_items'",
    )
    assert "FROM mining.sqlmine_items_" in body


def test_a_secret_in_a_query_is_neither_stored_nor_logged(location, caplog):
    caplog.set_level("DEBUG", "sqlmine.sql")
    execute(location, "CREATE TABLE lines AS SELECT 1 id, 'a' sku, 'hunter2' AS password, 1 AS pwd")
    caplog.clear()
    options = {"db": location, "basket": "id", "item": "sku", "min_count": 1}
    for _ in range(2):
        sqlmine.mine("SELECT id, sku FROM lines WHERE password = 'hunter2'", **options)
    with pytest.raises(InputError) as refusal:  # the database quotes the text that is no number
        sqlmine.mine("SELECT id, sku FROM lines WHERE pwd = 'hunter2'", name="shop", **options)
    assert statuses(location) == ["done", "done", "failed"]
    assert "hunter2" not in f"{refusal.value} {sqlmine.runs(db=location).to_pylist()} {caplog.text}"


def test_how_a_source_was_read_is_recorded_without_its_example(location, workspace):
    workspace.options = replace(workspace.options, out=location, name="shop")
    with (
        pytest.raises(LimitError),
        open_destination(workspace) as destination,
        open_source([["tea"]], workspace) as source,
    ):
        run = destination.claim(source).run
        source.reading.description, source.reading.example = "lists", ["tea"]
        source.reading.skipped_rows["blank"] += 2
        raise LimitError
    [row] = sqlmine.runs(db=location).to_pylist()
    assert (row["read_as"], json.loads(row["skipped_rows"])) == ("lists", {"blank": 2})
    assert run.example_basket == ["tea"]
    assert "tea" not in str(row)
