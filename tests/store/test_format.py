"""Results that earlier releases stored stay usable. Never remake a file here; add one."""

import gzip
from pathlib import Path

import pytest

import sqlmine
from sqlmine import InputError
from tests.store.helpers import execute, fetch, publish, shown_runs


@pytest.fixture
def format_1(tmp_path):
    """Made by `publish(file, 2)` and then `publish(file, 3, "ab")`."""
    packed = Path(__file__).with_name("format_1.duckdb.gz").read_bytes()
    (file := tmp_path / "old.duckdb").write_bytes(gzip.decompress(packed))
    return str(file)


def test_format_1_can_be_read(format_1):
    result = sqlmine.open("shop", format_1)
    assert (result.run.format_version, result.run.run_id, result.run.baskets) == (1, 2, 3)
    assert sorted(result.itemsets()["items"].to_pylist()) == [["a"], ["a", "b"], ["b"]]
    assert result.rules()["confidence"].to_pylist() == [1, 1]
    assert sqlmine.open("shop", format_1, run_id=1).itemsets()["count"].to_pylist() == [2] * 7
    gone = "SELECT count(*) FROM shop_itemsets_diff WHERE change = 'gone'"
    assert fetch(format_1, gone) == [(4,)]


def test_format_1_can_be_replaced_and_dropped(format_1):
    publish(format_1)
    assert shown_runs(format_1) == {3}
    sqlmine.drop("shop", format_1)
    assert fetch(format_1, "SHOW TABLES") == [("sqlmine_runs",)]


def test_a_newer_format_is_refused(location):
    first = publish(location)
    execute(location, "UPDATE sqlmine_runs SET format_version = format_version + 1")
    for use in (sqlmine.open, sqlmine.runs, sqlmine.drop, lambda _, db: publish(db)):
        with pytest.raises(InputError, match=r"format_version 2.*Upgrade"):
            use("shop", location)
    assert shown_runs(location) == {first.run.run_id}


def test_new_files_are_in_a_format_that_duckdb_1_opens(tmp_path):
    publish(file := str(tmp_path / "test.duckdb"))
    version = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE path IS NOT NULL"
    assert fetch(file, version) == [("v1.0.0+",)]
