"""PostgreSQL as it is set up elsewhere: poolers, encodings, several hosts and old versions."""

import psycopg
import pytest
from sqlalchemy.engine import make_url

import sqlmine
from sqlmine import InputError
from sqlmine.engines import connect
from sqlmine.engines.postgres import opening
from tests.cluster import pgbouncer, pgbouncer_binary, reserve_port
from tests.commands import missing
from tests.store.helpers import execute, fetch, publish

LINES = {"basket": "id", "item": "sku", "min_count": 1}


@pytest.fixture
def behind_pooler(postgres_url):
    if not pgbouncer_binary():
        missing("PgBouncer is not installed.")
    return make_url(postgres_url)


def test_a_pooler_in_session_mode_works_after_temporary_tables(behind_pooler):
    with pgbouncer(behind_pooler, pool_mode="session") as url:
        with psycopg.connect(url) as earlier_client:
            earlier_client.execute("CREATE TEMPORARY TABLE t AS SELECT 1 AS id, 'a' AS sku")
            earlier_client.execute("CREATE TABLE lines AS SELECT * FROM t")
        for _ in range(2):
            assert sqlmine.mine("lines", db=url, algorithm="sam", **LINES).items().num_rows == 1


def test_a_full_pool_in_session_mode_works(behind_pooler):
    with pgbouncer(behind_pooler, pool_mode="session", default_pool_size=1) as url:
        assert fetch(url, "SELECT 1") == [(1,)]


@pytest.mark.parametrize("mode", ["transaction", "statement"])
@pytest.mark.parametrize("round_robin", [0, 1])
def test_a_pooler_that_shares_sessions_is_refused_and_keeps_no_setting(
    behind_pooler, mode, round_robin
):
    with pgbouncer(behind_pooler, pool_mode=mode, server_round_robin=round_robin) as url:
        with pytest.raises(InputError, match="session mode"):
            publish(url)
        with psycopg.connect(url, autocommit=True) as next_client:
            assert next_client.execute("SHOW extra_float_digits").fetchall() == [("1",)]


@pytest.mark.parametrize(
    "hosts", ["{down},{up}/{name}", "/{name}?host={down}&host={up}", "/{name}?host={down},{up}"]
)
def test_the_first_of_several_hosts_that_answers_is_used(postgres_url, hosts):
    url, (port, holder) = make_url(postgres_url), reserve_port()
    place = hosts.format(down=f"127.0.0.1:{port}", up=f"{url.host}:{url.port}", name=url.database)
    with holder:
        result = publish(f"postgresql://{url.username}:{url.password}@{place}")
    assert url.password not in str(result.summary())
    assert fetch(postgres_url, "SELECT count(*) FROM shop_itemsets") == [(7,)]


def test_a_server_that_is_too_old_is_refused_at_once(postgres_url, monkeypatch):
    monkeypatch.setattr(opening, "_OLDEST_VERSION", 99)
    with pytest.raises(InputError, match=r"runs PostgreSQL \d+, and sqlmine needs 99"):
        connect(postgres_url)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "WIN1252"])
def test_options_that_are_not_ascii_are_recorded_in_any_encoding(postgres_in, encoding):
    publish(url := postgres_in(encoding), items=["thé", "œuf"], exclude_item="thé", name="café")
    result = sqlmine.open("café", url)
    assert result.run.options["exclude_item"] == ["thé"]
    assert result.items()["item"].to_pylist() == ["œuf"]


@pytest.mark.parametrize("encoding", ["UTF8", "SQL_ASCII", "WIN1252"])
def test_text_is_ordered_by_code_point_in_any_encoding(postgres_in, encoding):
    words = sorted(["écrou", "œuf", "Zinc", "axe", "€"])
    execute(url := postgres_in(encoding), f"CREATE TABLE t AS SELECT unnest(ARRAY{words}) AS sku")
    with connect(url) as database:
        ordered = database.fetch(f"SELECT sku FROM t ORDER BY {database.text_order('sku')}")
    assert [word for (word,) in ordered] == words


def test_both_miners_order_items_alike_on_a_win1252_server(postgres_in):
    url = postgres_in("WIN1252")
    execute(url, "CREATE TABLE lines AS SELECT 1 AS id, unnest(ARRAY['œuf', 'écrou']) AS sku")
    for algorithm in ("lcm", "sam"):
        result = sqlmine.mine("lines", db=url, algorithm=algorithm, min_size=2, **LINES)
        assert result.itemsets()["items"].to_pylist() == [["écrou", "œuf"]]
    assert sqlmine.diff("lines", url).itemsets().num_rows == 0
