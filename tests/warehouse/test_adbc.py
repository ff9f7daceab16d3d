"""ADBC sources, through the drivers for SQLite, DuckDB and PostgreSQL."""

from importlib import import_module
from pathlib import Path

import pytest

import sqlmine
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source
from tests import commands
from tests.warehouse.sales import FLAGS, LONG, found, logged, mined, naive, sales

SALES = sales().drop_columns("day")


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def db(request):
    driver = request.param
    uri = request.getfixturevalue("postgres_url") if driver == "postgresql" else "shop.db"
    with import_module(f"adbc_driver_{driver}.dbapi").connect(uri) as connection:
        with connection.cursor() as cursor:
            cursor.adbc_ingest("sales", SALES)
        connection.commit()
    return f"adbc:{driver}:{uri}"


def test_a_table_and_a_select(db):
    commands.sqlmine("mine", "sales", "--db", db, "--out", "results.duckdb", *FLAGS)
    assert found(sqlmine.open("sales")) == naive(SALES)
    out = {"db": db, "out": "results.duckdb", "name": "other"}
    assert mined("sales", **out, where="order_id < 50") == naive(SALES[:150])
    select = "SELECT '$n' AS other, sku, CAST(order_id AS numeric) AS order_id FROM sales"
    assert mined(f"{select} WHERE order_id < 50;", **out) == naive(SALES[:150])
    with (
        Workspace(Options.parse({"db": db, "min_count": 1, **LONG})) as workspace,
        open_source(f"{select} WHERE order_id IN ($n, $n + $m)", workspace, {"m": 1, "n": 4}) as s,
    ):
        assert s.reader().read_all()["item"] == SALES["sku"][12:18]
    with pytest.raises(sqlmine.SqlmineError, match="absent"):
        mined("absent", **out)
    assert "Pass --out" in commands.sqlmine("mine", "sales", "--db", db, *FLAGS, status=2).stderr


@pytest.mark.parametrize(
    ("db", "status", "message"),
    [
        ("adbc:sqlite", 2, "adbc:DRIVER:URI"),
        ("adbc:sqlite:absent.db", 2, "There is no file"),
        ("adbc:nothing:me:hunter2@account/db", 2, "no ADBC driver 'nothing'"),
        ("adbc:postgresql:postgresql://me:hunter2@/shop?host={folder}", 1, "Check --db"),
    ],
)
def test_a_failure_is_one_message_without_the_password(db, status, message, tmp_path):
    db = db.format(folder=tmp_path)
    arguments = ["sales", "--db", db, "--out", "results.duckdb", "--name", "x", *FLAGS]
    stderr = commands.sqlmine("mine", *arguments, status=status).stderr
    assert message in stderr
    assert "hunter2" not in stderr + logged()
    assert not Path("absent.db").exists()
