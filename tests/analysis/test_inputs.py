"""No export or report replaces what its result was mined from."""

import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import sqlmine

ROWS = "id,sku\n1,a\n1,b\n2,a\n"
COLUMNS = {"basket": "id", "item": "sku", "min_count": 1, "out": "results.duckdb", "name": "r"}


@pytest.fixture(autouse=True)
def sales(in_empty_folder):
    Path("data [1]/2026").mkdir(parents=True)
    Path("in").mkdir()
    Path("sales.csv").write_text(ROWS)
    for link in (
        "data [1]/2026/part.csv",
        "in/it's.csv",
        "link.html",
        "two  spaces.csv",
        os.fsdecode(b"caf\xe9.csv"),
    ):
        Path(link).symlink_to(Path("sales.csv").absolute())
    Path("hard.csv").hardlink_to("sales.csv")


@pytest.mark.parametrize(
    "source",
    [
        "sales.csv",
        "data [1]",
        "data [1]/*/*.csv",
        "s*.csv",
        "SELECT * FROM sales.csv",
        'FROM "sales.csv"',
        "FROM 'in/it''s.csv' WHERE sku <> '/'",
        "SELECT * FROM read_csv(['in/*'])",
        "SELECT * -- don't\nFROM (SELECT 1), 'data [[]1]/2026/*.csv'",
        "FROM 'two  spaces.csv'",
        os.fsdecode(b"caf\xe9.csv"),
    ],
)
def test_a_source_is_never_replaced(source, monkeypatch, tmp_path):
    sqlmine.mine(source, **COLUMNS)
    monkeypatch.chdir("in")
    for stale in (False, True):
        for out in ("../sales.csv", "it's.csv", tmp_path / "hard.csv"):
            with pytest.raises(sqlmine.InputError, match="is an input"):
                sqlmine.export("r", out, db="../results.duckdb")
        with pytest.raises(sqlmine.InputError, match="is an input"):
            sqlmine.report("r", "../link.html", db="../results.duckdb")
        assert Path("../sales.csv").read_text() == ROWS, stale
        os.utime("../sales.csv")  # it has changed since the run


def test_penalties_and_job_files_are_never_replaced():
    Path("p.csv").write_text("item,penalty\na,0.5\n")
    Path("jobs.toml").write_text("[jobs.r]")
    result = sqlmine.mine([["a"]], min_count=1, penalties="p.csv")
    for out in ("p.csv", "jobs.toml"):
        with pytest.raises(sqlmine.InputError, match="Pass another out"):
            sqlmine.export(result, out, format="csv")


def test_an_export_replaces_its_own_output_unless_that_was_mined():
    result = sqlmine.mine("in", **COLUMNS)
    for _ in range(2):
        for name in ("out.csv", "out.parquet", "out.txt"):
            assert sqlmine.export(result, f"in/{name}") == 3
        for what in ("items", "itemset_items", "groups"):
            sqlmine.export(result, "in/other.csv", what=what)
        sqlmine.report(result, "in/page.html")
    for source in ("in/out.parquet", "in/*.parquet"):
        again = sqlmine.mine(source, item="items", min_count=1)
        with pytest.raises(sqlmine.InputError, match="is an input"):
            sqlmine.export(again, "in/out.parquet")


def test_refusing_an_open_database_leaves_it_locked():
    intruder = [sys.executable, "-c", "import duckdb; duckdb.connect('open.csv.db')"]
    with duckdb.connect("open.csv.db"):
        with pytest.raises(sqlmine.InputError, match="is a database"):
            sqlmine.export(sqlmine.mine([["a"]], min_count=1), "open.csv.db", format="csv")
        assert b"lock" in subprocess.run(intruder, capture_output=True).stderr
