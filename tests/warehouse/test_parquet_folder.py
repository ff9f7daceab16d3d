"""--out-parquet without Spark."""

import io
import json
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import sqlmine
from sqlmine.store import parquet_folder
from tests import commands
from tests.warehouse.sales import FLAGS, MINE, found, naive, sales

SALES = sales()


def test_the_folder_holds_what_a_database_would(monkeypatch):
    monkeypatch.setattr(parquet_folder, "_FILE_BYTES", 1)
    options = {**MINE, "group_by": "day", "min_confidence": 0.5, "where": "order_id > 0"}
    result = sqlmine.mine(SALES, **options, out_parquet="new [1]/a")
    expected = sqlmine.mine(SALES, **options, out="results.duckdb")
    folder = Path(result.location)
    assert sorted(each.name for each in folder.iterdir()) == [
        *("groups", "items", "itemsets", "rules", "run.json")
    ]
    for kind in expected.relations:
        query = f"SELECT COLUMNS(lambda c: c NOT LIKE '%_id') FROM {kind} ORDER BY ALL"
        assert result.sql(query).to_pylist() == expected.sql(query).to_pylist()
    assert pq.read_table(folder / "rules").column_names == expected.rules().column_names
    run = json.loads((folder / "run.json").read_text())
    assert run["itemsets"] == len(pq.read_table(folder / "itemsets")) > 100
    assert (run["status"], run["skipped_rows"]) == ("done", {"--where": 3})

    next((folder / "rules").iterdir()).unlink()
    with pytest.raises(sqlmine.RunError, match="moved or changed"):
        result.rules()


def test_a_folder_in_an_object_store(bucket):
    result = sqlmine.mine(SALES, **MINE, out_parquet=bucket / "out/")
    parts = [f"out/{kind}/part-00000.parquet" for kind in ("groups", "items", "itemsets")]
    assert bucket.keys() == [*parts, "out/run.json"]
    assert found(result) == naive(SALES)
    assert len(pq.read_table(io.BytesIO(bucket.get(parts[2])))) == len(naive(SALES))
    for taken in ("out", "out/run.json"):
        with pytest.raises(sqlmine.InputError, match="not an empty folder"):
            sqlmine.mine(SALES, **MINE, out_parquet=bucket / taken)
    assert bucket.keys() == [*parts, "out/run.json"]


@pytest.mark.parametrize("remote", [False, True])
def test_a_failed_run_leaves_no_file(remote, request, monkeypatch):
    bucket = request.getfixturevalue("bucket") if remote else None
    out = bucket / "out" if bucket else "out"
    with pytest.raises(sqlmine.LimitError):
        sqlmine.mine(SALES, **MINE, out_parquet=out, min_baskets=1000)
    monkeypatch.setattr(sqlmine.store.Run, "finish", lambda *_: 1 / 0)  # after the last relation
    with pytest.raises(ZeroDivisionError):
        sqlmine.mine(SALES, **MINE, out_parquet=out)
    assert not (bucket.keys() if bucket else list(Path("out").iterdir()))


def test_a_source_database_gets_nothing_and_a_job_is_checked(tmp_path):
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute("CREATE TABLE t AS SELECT 1 AS order_id, 'a' AS sku")
    before = Path("shop.duckdb").read_bytes()
    Path("jobs.toml").write_text(
        '[jobs.a]\nsource = "t"\ndb = "shop.duckdb"\nbasket = "order_id"\nitem = "sku"\n'
        'min_count = 1\nout_parquet = "out"\nexports = ["a.csv"]'
    )
    commands.sqlmine("run", "jobs.toml", "--check")
    commands.sqlmine("run", "jobs.toml")
    assert pq.read_table("out/itemsets")["items"].to_pylist() == [["a"]]
    assert "not an empty" in commands.sqlmine("run", "jobs.toml", "--check", status=2).stderr
    assert Path("shop.duckdb").read_bytes() == before


def test_the_command_does_not_import_duckdb():
    pq.write_table(SALES, "s.parquet")
    script = (
        "import sys; from sqlmine.cli import main; sys.exit(main(sys.argv[1:]) or "
        "[name for name in ('duckdb', 'pandas') if name in sys.modules] or 0)"
    )
    process = commands.start(
        "mine", "s.parquet", *FLAGS, "--out-parquet", "o", python=("-c", script)
    )
    _, errors = process.communicate()
    assert process.returncode == 0, errors
