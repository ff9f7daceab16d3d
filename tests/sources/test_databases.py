"""Tables and queries in DuckDB, PostgreSQL and SQLite."""

import secrets
import sqlite3
from contextlib import closing
from uuid import UUID

import pytest
from sqlalchemy.engine import make_url

import sqlmine
from sqlmine.engines import connect
from sqlmine.errors import InputError
from tests.sources.reading import LONG, bag, baskets, opened, rows

SHOP = """
create table "Order Lines" ("Order_ID" int, sku text, "select" numeric(4, 1), n float8);
insert into "Order Lines" values (1, 'a', 2, 1), (1, ':b $c', 2, 1), (2, 'a', 1, 1.5);
"""


@pytest.fixture(params=["duckdb", "postgres", "sqlite"])
def shop(request, tmp_path):
    if request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
            connection.executescript(SHOP)
        return f"sqlite:///{tmp_path}/shop.db"
    is_server = request.param == "postgres"
    location = request.getfixturevalue("postgres_url") if is_server else f"{tmp_path}/shop.duckdb"
    with connect(location) as database:
        database.execute(SHOP)
    return location


def test_tables_and_queries(shop):
    for given in (
        "Order Lines",
        "order lines",
        '"Order Lines"',
        'SELECT * FROM "Order Lines" -- all',
        '-- all\nwith t as (select * from "Order Lines") select * from t; -- done',
    ):
        assert baskets(given, db=shop, weight="select", **LONG) == bag(*[["a", ":b $c"]] * 2, ["a"])


def test_parameters_are_values(shop):
    query = """select * from "Order Lines" where sku in ($sku, ':b $c') and sku like '%'"""
    assert baskets(query, {"sku": "a", "c": 1}, db=shop, **LONG) == bag(["a", ":b $c"], ["a"])
    assert baskets(query, {"sku": "') or ('' = '"}, db=shop, **LONG) == bag([":b $c"])


def test_refusals(shop):
    for given, options, message in [
        ("Order Line", LONG, "Did you mean 'Order Lines'"),
        ("Order Lines", {**LONG, "item": "skus"}, "Did you mean 'sku'"),
        ("Order Lines", {**LONG, "weight": "n"}, r"whole number.*1\.5"),
        ("select nothing_here", LONG, "nothing_here"),
        ('select 1; drop table "Order Lines"', LONG, "single SELECT|one statement"),
    ]:
        with pytest.raises(InputError, match=message):
            rows(given, db=shop, **options)
    assert len(rows("Order Lines", db=shop, **LONG)) == 3


def test_a_file_is_not_taken_for_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("order_id,sku\n1,007\n")
    connect("a.duckdb").close()
    with pytest.raises(InputError, match="--out"):
        rows("a.csv", db="a.duckdb", **LONG)


def test_a_select_over_files_needs_no_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "from shop.csv").write_text("order_id,sku\n1,a\n2,b\n")
    assert baskets("from shop.csv", **LONG) == bag(["a"], ["b"])
    assert baskets("from 'from shop.csv' where sku = $sku", {"sku": "b"}, **LONG) == bag(["b"])


@pytest.mark.parametrize("file", ["no.csv", "no.parquet", "no/*.jsonl"])
def test_a_missing_file_in_a_select_is_bad_input(tmp_path, monkeypatch, file):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="Check the path"):
        rows(f"select * from '{file}'", **LONG)


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(InputError, match="no SQLite file"):
        rows("t", db=f"sqlite:///{tmp_path}/a.db", **LONG)
    assert not (tmp_path / "a.db").exists()


def test_the_query_gives_the_same_columns(location):
    with connect(location) as database:
        database.execute(
            f"""create schema "My.Shop"; create view "My.Shop".t as
            select 1 as item, '{UUID(int=1)}'::uuid as "{{sku}}", 'x' as store, 2.0 as n"""
        )
    options = {"basket": "item", "item": "{sku}", "group_by": "store", "weight": "n"}
    with opened('"My.Shop".t', db=location, **options) as source:
        database, sql, values = source.query.database, source.query.sql, source.query.values
        assert database.describe(sql, values).names == source.schema.names
        assert database.fetch(sql, values) == [("x", 1, UUID(int=1), 2)]
        assert [batch["item"].to_pylist() for batch in source.batches()] == [[UUID(int=1)]]
        assert source.name == "t"


def test_a_read_only_role_reads_one_snapshot(postgres_url):
    role, password = "reader_" + secrets.token_hex(4), secrets.token_hex(8)
    url = make_url(postgres_url).set(username=role, password=password).render_as_string(False)
    with connect(postgres_url) as owner:
        owner.execute(
            f"""create table t as select n as order_id, n as sku from generate_series(1, 400000) n;
            create role {role} login password '{password}'; grant select on t to {role};
            alter role {role} set default_transaction_read_only = on"""
        )
        try:
            with opened("t", db=url, **LONG) as source:
                batches = source.batches()
                read = len(next(batches))
                owner.execute("delete from t where order_id > 399000")
                assert read < read + sum(map(len, batches)) == 400_000
                assert password not in source.identity
        finally:
            owner.execute(f"drop owned by {role}; drop role {role}")


@pytest.mark.parametrize("skus", [["7"] * 30_000 + ["007"], ["1.1", "1.10"], ["T", "true"]])
@pytest.mark.parametrize(
    "query",
    [
        "from 'é.csv'",
        "select order_id, a.sku from read_csv('é.csv', header = true) as a(order_id) -- é",
        "with é as (from read_csv_auto($file) a) select * from é;",
    ],
)
def test_a_guessed_csv_type_never_changes_an_item(tmp_path, monkeypatch, skus, query):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "é.csv").write_text("order_id,sku\n" + "".join(f"1,{sku}\n" for sku in skus))
    with pytest.raises(InputError, match="CSV column 'sku'") as refusal:
        baskets(query, {"file": "é.csv"}, **LONG)
    cure = str(refusal.value).split("write ")[1].split(" in the query")[0]
    with opened(f"from {cure}", {"file": "é.csv"}, **LONG) as source:
        assert [sku for batch in source.batches() for sku in batch["item"].to_pylist()] == skus


def test_harmless_guesses_of_csv_types_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("order_id,sku,price,unused\n1,7,1.50,1.1\n1,8,0.20,1.10\n")
    assert baskets("from 'a.csv' where price > 1", **LONG) == bag([7])
    with pytest.raises(InputError, match="CSV column 'price'"):
        baskets("select order_id, price as sku from 'a.csv'", **LONG)


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
@pytest.mark.parametrize(("item", "basket"), [("sku", "id"), ("skus", None)])
def test_padding_of_char_columns_is_no_part_of_a_value(postgres_url, algorithm, item, basket):
    with connect(postgres_url) as database:
        database.execute(
            "create table t (store char(4), id char(4), sku char(4), skus char(4)[]);"
            "insert into t values ('n', '1', 'a', '{a}'), ('n', '2', 'b', '{b}')"
        )
    options = {"item": item, "basket": basket, "group_by": "store", "exclude_item": "b"}
    result = sqlmine.mine("t", db=postgres_url, algorithm=algorithm, min_count=1, **options)
    found = result.sql("select store, items from itemsets")
    assert found.to_pylist() == [{"store": "n", "items": ["a"]}]
