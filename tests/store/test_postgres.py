"""Readers, roles and failures on a server."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy.engine import make_url

import sqlmine
from sqlmine import RunError
from sqlmine.engines import connect
from sqlmine.store import publish as publishing
from tests.store.helpers import execute, fetch, publish, seen_runs, shown_runs, statuses


@pytest.fixture
def new_role(postgres_url):
    """Makes a role with no privileges, and gives its name and URL."""
    roles = []
    execute(postgres_url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")

    def create(clauses=""):
        name, password = f"Analyst_{secrets.token_hex(4)}", secrets.token_hex(8)
        execute(postgres_url, f"""CREATE ROLE "{name}" LOGIN PASSWORD '{password}' {clauses}""")
        roles.append(f'"{name}"')
        url = make_url(postgres_url).set(username=name, password=password)
        return roles[-1], url.render_as_string(hide_password=False)

    yield create
    execute(postgres_url, "DROP OWNED BY {0} CASCADE; DROP ROLE {0}".format(", ".join(roles)))


@pytest.fixture
def analyst(new_role):
    return new_role()


def test_an_old_snapshot_sees_one_whole_run(postgres_url):
    first = publish(postgres_url)
    with connect(postgres_url) as reader:
        with reader.transaction(snapshot=True):
            reader.fetch("SELECT 1")
            for _ in range(2):
                publish(postgres_url, keep=0)
                assert seen_runs(reader) == {first.run.run_id}
        with reader.transaction(snapshot=True):
            reader.fetch("SELECT 1")
            reshaped = publish(postgres_url, items=[1, 2], keep=0)
            assert seen_runs(reader) == {reshaped.run.run_id}


def test_a_polling_reader_never_fails_and_never_sees_a_mix(postgres_url):
    publish(postgres_url)
    stop = threading.Event()

    def poll():
        seen = []
        with connect(postgres_url) as reader:
            while not stop.wait(0.005):
                with reader.transaction(snapshot=True):
                    # In another order than the publisher locks them.
                    reader.fetch("SELECT count(*) FROM shop_groups")
                    seen.append(seen_runs(reader))
        return seen

    with ThreadPoolExecutor() as pool:
        polling = pool.submit(poll)
        try:
            for number in range(12):
                publish(postgres_url, items="abc" if number % 6 < 3 else [1, 2], keep=0)
        finally:
            stop.set()
    assert all(len(runs) == 1 and None not in runs for runs in polling.result())
    assert len(set.union(*polling.result())) > 1


def test_grants_outlast_runs_and_changes_of_shape(postgres_url, analyst):
    role, url = analyst
    execute(postgres_url, f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {role}")
    publish(postgres_url)
    execute(postgres_url, f"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM {role}")
    execute(postgres_url, f"GRANT SELECT ON shop_itemsets, sqlmine_runs TO {role}")
    execute(postgres_url, f"GRANT SELECT (item) ON shop_items TO {role}")
    execute(postgres_url, f"ALTER ROLE {role} SET default_transaction_read_only = on")
    for items in ("xy", [1, 2]):
        publish(postgres_url, items=items)
        assert sqlmine.open("shop", url).itemsets().num_rows == 3
        assert len(fetch(url, "SELECT item FROM shop_items")) == 2
        for hidden in ("SELECT count FROM shop_items", "SELECT * FROM shop_rules"):
            with pytest.raises(RunError, match="privilege"):
                fetch(url, hidden)


def test_a_plain_role_needs_only_its_schema(postgres_url, analyst):
    role, url = analyst
    with pytest.raises(RunError, match="privilege"):
        publish(url)
    execute(postgres_url, f"CREATE SCHEMA mining; GRANT USAGE, CREATE ON SCHEMA mining TO {role}")
    publish(url, schema="mining")
    assert publish(url, 2, schema="mining").groups()["baskets"].to_pylist() == [2]
    publish(postgres_url, schema="mining", name="theirs")
    with pytest.raises(RunError, match="privilege"):
        publish(url, schema="mining", name="theirs")


def test_a_read_only_role_can_be_mined_from(postgres_url, analyst):
    role, url = analyst
    execute(postgres_url, "CREATE TABLE lines AS SELECT 1 AS id, 1.50::numeric AS sku")
    execute(postgres_url, f"GRANT SELECT ON lines TO {role}")
    execute(postgres_url, f"ALTER ROLE {role} SET default_transaction_read_only = on")
    options = {"db": url, "basket": "id", "item": "sku", "min_count": 1}
    with pytest.raises(RunError, match=r"read-only.*out"):
        sqlmine.mine("lines", **options)
    sqlmine.mine("lines", out=postgres_url, **options)
    assert fetch(postgres_url, "SELECT items::text FROM lines_itemsets") == [("{1.5}",)]
    [(recorded,)] = fetch(postgres_url, "SELECT r::text FROM sqlmine_runs r")
    for each in (url, postgres_url):
        assert f":{make_url(each).password}@" not in recorded


def test_a_lost_connection_is_explained_and_recorded(postgres_url, monkeypatch):
    first = publish(postgres_url)

    def cut_off(log, *_):
        log.database.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(publishing, "_expire", cut_off)
    with pytest.raises(RunError, match="Lost the connection"):
        publish(postgres_url)
    assert shown_runs(postgres_url) == {first.run.run_id}
    assert statuses(postgres_url) == ["done", "failed"]


def test_large_results_are_indexed_unless_an_item_is_too_long(postgres_url, monkeypatch):
    monkeypatch.setattr(publishing, "_LEAST_INDEXED_ROWS", 20)
    indexes = "SELECT count(*) FROM pg_indexes WHERE indexdef ~ 'USING gin'"
    publish(postgres_url)
    assert fetch(postgres_url, indexes) == [(0,)]
    publish(postgres_url, items="abcdef")
    assert fetch(postgres_url, indexes) == [(2,)]
    long_item = secrets.token_hex(5000)
    publish(postgres_url, items=[*"abcde", long_item])
    assert fetch(postgres_url, f"SELECT count FROM shop_items WHERE item = '{long_item}'") == [(1,)]
    for _ in range(3):
        publish(postgres_url, items="abcdef")
    assert fetch(postgres_url, indexes) == [(2,)]


@pytest.mark.parametrize("who", ["member", "superuser"])
@pytest.mark.parametrize("change", [{"penalty": 0.5, "min_confidence": None}, {"items": [1, 2]}])
def test_a_result_stays_with_its_owner_whoever_replaces_it(postgres_url, new_role, who, change):
    (owner, owner_url), (reader, reader_url) = new_role(), new_role()
    other_url = new_role(f"IN ROLE {owner}")[1] if who == "member" else postgres_url
    execute(postgres_url, f"GRANT CREATE ON SCHEMA public TO {owner}")
    publish(owner_url)
    views = ", ".join(f"shop_{kind}" for kind in ("itemsets", "itemsets_diff"))
    execute(owner_url, f"GRANT SELECT ON {views} TO {reader}")
    for url in (other_url, owner_url, other_url):
        run = publish(url, **change).run
        for each in (owner_url, reader_url):
            assert fetch(each, "SELECT DISTINCT run_id FROM shop_itemsets") == [(run.run_id,)]
            assert fetch(each, "SELECT 1 FROM shop_itemsets_diff WHERE change = 'gone'") == []
    sqlmine.drop("shop", owner_url)


def test_results_can_be_replaced_under_a_publication(postgres_url):
    execute(postgres_url, "CREATE PUBLICATION everything FOR ALL TABLES")
    for copies in range(1, 5):
        assert {publish(postgres_url, copies).run.run_id} == shown_runs(postgres_url)
    assert fetch(postgres_url, "SELECT DISTINCT run_id FROM sqlmine_items_1 ORDER BY 1") == [
        (3,),
        (4,),
    ]


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_a_rerun_needs_two_connections(postgres_url, new_role, algorithm):
    role, url = new_role("CONNECTION LIMIT 2")
    execute(postgres_url, f"GRANT CREATE ON SCHEMA public TO {role}")
    execute(url, "CREATE TABLE lines AS SELECT 1 AS id, unnest(ARRAY['a', 'b']) AS sku")
    options = {"db": url, "basket": "id", "item": "sku", "min_count": 1, "algorithm": algorithm}
    sqlmine.mine("lines", **options)
    execute(url, "DELETE FROM lines WHERE sku = 'b'")
    sqlmine.mine("lines", **options)
    assert fetch(url, "SELECT new_count FROM lines_itemsets_diff") == [(0,), (0,)]
    with connect(url), connect(url), pytest.raises(RunError, match="two connections"):
        publish(url)


def test_a_role_that_may_not_migrate_the_log_still_publishes(postgres_url, analyst):
    role, url = analyst
    publish(postgres_url)
    execute(postgres_url, "ALTER TABLE sqlmine_runs DROP read_as, DROP large_baskets")
    execute(postgres_url, f"GRANT CREATE ON SCHEMA public TO {role}")
    execute(postgres_url, f"GRANT SELECT, INSERT, UPDATE ON sqlmine_runs TO {role}")
    publish(url, name="theirs")
    assert sqlmine.open("theirs", url).run.large_baskets is None
    assert publish(postgres_url).run.run_id == 3
    assert sqlmine.open("shop", postgres_url).run.large_baskets == 0
