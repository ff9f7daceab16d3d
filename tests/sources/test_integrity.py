"""Files that change, are cut or hold deleted rows are refused, and open databases stay locked."""

import bz2
import os
import secrets
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from sqlalchemy.engine import make_url

import sqlmine
from sqlmine.engines import connect
from sqlmine.errors import InputError, RunError
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source, read_columns
from tests.sources.reading import LONG, bag, baskets, opened, rows

TABLE = pa.table({"order_id": range(1000), "sku": range(1000)})
CSV = "order_id,sku\n" + "".join(f"{n},{n * 7919}\n" for n in range(100_000))


@pytest.mark.parametrize("select", [False, True])
@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl"])
def test_a_file_that_changes_while_it_is_read(tmp_path, name, select):
    def write(count):
        duckdb.from_arrow(TABLE[:count]).query("t", f"COPY t TO '{tmp_path / name}'")

    write(1000)
    given = f"FROM '{tmp_path}/*{name}'"
    with opened(given if select else tmp_path / name, **LONG) as source:
        write(10)
        for step in (lambda: list(source.batches()), source.verify):
            with pytest.raises(RunError, match="changed while it was read"):
                step()


@pytest.mark.parametrize("suffix", ["gz", "zst"])
@pytest.mark.parametrize("source", ["{}", "FROM '{}'", "FROM read_csv($file, all_varchar = true)"])
def test_a_compressed_file_that_is_cut(tmp_path, suffix, source):
    path = tmp_path / f"a.csv.{suffix}"
    with pa.output_stream(path) as file:
        file.write(CSV.encode())
    os.truncate(path, path.stat().st_size * 3 // 4)
    with pytest.raises(InputError, match="Cannot read"):
        rows(source.format(path), {"file": str(path)}, **LONG)


def test_an_empty_compressed_part_has_no_rows(tmp_path):
    (tmp_path / "a.csv.bz2").write_bytes(bz2.compress(b""))
    (tmp_path / "b.csv.bz2").write_bytes(bz2.compress(b"order_id,sku\n1,a\n"))
    assert baskets(tmp_path, **LONG) == bag(["a"])


def test_page_checksums_are_verified(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(TABLE, path, compression="none", use_dictionary=False, write_page_checksum=True)
    content = bytearray(path.read_bytes())
    content[1000] ^= 1
    path.write_bytes(content)
    for given in (path, f"FROM '{path}'"):
        with pytest.raises(InputError, match="checksum"):
            rows(given, **LONG)


@pytest.mark.parametrize("marker", ["_delta_log/0.json", "metadata/v1.metadata.json", ".hoodie/x"])
def test_lake_tables_by_any_route(tmp_path, marker):
    table = tmp_path / "lake" / "t [1]"
    for path in (part := table / "data" / "day=1" / "a.parquet", table / marker):
        path.parent.mkdir(parents=True)
        pq.write_table(TABLE, path)
    (tmp_path / "link").symlink_to(part.parent)
    globs = [f"{tmp_path}/lake/*/data/*/*.parquet", f"{tmp_path}/link/*.parquet"]
    selects = [f"FROM '{globs[0]}'", f"FROM read_parquet(['{globs[1]}'])"]
    for given in (table.parent, part.parent, part, ds.dataset(part), *globs, *selects):
        with pytest.raises(InputError, match="deleted rows"):
            rows(given, **LONG)


@pytest.mark.parametrize("library", [duckdb, sqlite3])
def test_a_database_that_this_process_has_open_stays_locked(tmp_path, library):
    path = tmp_path / "a.db"
    is_locked = (
        f"import fcntl; fcntl.lockf(open({str(path)!r}, 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    )
    with closing(library.connect(str(path))) as connection:
        connection.execute("create table t as select 1 as order_id, 2 as sku")
        connection.execute("begin")
        connection.execute("select * from t").fetchall()
        assert baskets("t", db=path, **LONG) == bag([2])
        for given in (path, tmp_path, f"{tmp_path}/*"):
            with suppress(InputError):
                rows(given, **LONG)
        other = subprocess.run([sys.executable, "-S", "-c", is_locked], capture_output=True)
        assert b"BlockingIOError" in other.stderr


def test_relative_paths_start_from_the_workspace(tmp_path):
    (tmp_path / "from a.csv").write_text("order_id,sku\n1,a\n")
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.execute("create table t as select 1 as order_id, 'a' as sku")
    sources = [("from a.csv", None), ("*.csv", None), ("FROM 'from a.csv'", None)]
    for given, db in [*sources, ("t", "a.db"), ("t", "sqlite:///a.db")]:
        options = Options.parse({**LONG, "db": db, "min_count": 1})
        with Workspace(options, folder=tmp_path) as space, open_source(given, space) as source:
            assert [batch["item"].to_pylist() for batch in source.batches()] == [["a"]]
            assert read_columns("from a.csv", ["sku"], space).to_pylist() == [{"sku": "a"}]


def test_text_compares_by_code_point_whatever_its_collation(database, location):
    blind = "nocase"
    if location.startswith("postgres"):
        settings = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        database.execute(f"create collation nocase ({settings})")
    database.execute(
        f"create table t (order_id int, sku text collate {blind});"
        "insert into t values (1, 'Tea'), (2, 'tea'), (3, 'tea');"
        "create view lists as select array[sku] as sku from t"
    )
    for given, options, item in [
        ("t", LONG, "item"),
        ("lists", {"item": "sku"}, "unnest(item)"),
        ("t", {"layout": "wide", "basket": "order_id"}, "unnest(item)"),
    ]:
        with opened(given, db=location, **options) as source:
            items = f"select {item} as x from ({source.query.sql}) as s"
            counts = f"select count(*) from ({items}) as i group by x order by x"
            assert source.query.database.fetch(counts) == [(1,), (2,)]


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [("timetz", "10:00:00+01", "10:00:00+02"), ("interval", "1 day", "2 days")],
)
def test_types_that_arrow_cannot_carry_are_text(database, location, algorithm, kind, one, other):
    database.execute(
        f"create table t (order_id int, sku {kind});"
        f"insert into t values (1, '{one}'), (2, '{one}'), (2, '{other}')"
    )
    result = sqlmine.mine("t", db=location, algorithm=algorithm, min_count=1, max_size=1, **LONG)
    found = {row["items"][0]: row["count"] for row in result.itemsets().to_pylist()}
    assert found == {one: 2, other: 1}


def test_a_grant_on_the_used_columns_is_enough(postgres_url):
    role, password = "reader_" + secrets.token_hex(4), secrets.token_hex(8)
    url = make_url(postgres_url).set(username=role, password=password).render_as_string(False)
    with connect(postgres_url) as owner:
        owner.execute(
            f"""create table t as select 1 as order_id, 'a' as sku, 2 as n, 'x' as card;
            create role {role} login password '{password}';
            grant select (order_id, sku, n) on t to {role}"""
        )
        try:
            assert baskets("t", db=url, where="n > 0", **LONG) == bag(["a"])
        finally:
            owner.execute(f"drop owned by {role}; drop role {role}")


def test_sam_refuses_a_key_that_lies_in_the_null_group_and_another(database, location):
    database.execute(
        "create table t (order_id int, sku text, store text);"
        "insert into t values (1, 'a', 'n'), (2, 'a', null)"
    )
    options = {"db": location, "group_by": "store", "algorithm": "sam", **LONG}
    with opened("t", **options) as source:
        assert len(list(source.batches())) == 1
        assert source.reading.example is None
    database.execute("insert into t values (1, 'b', null)")
    with pytest.raises(InputError, match="cut it in two"), opened("t", **options):
        pass
