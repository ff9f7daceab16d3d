"""What both databases promise."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

from sqlmine import InputError
from sqlmine.engines import Steps, connect, literal, quote

AWKWARD = [
    "\ufeffx",
    "salt, fine",
    "O'Neil",
    "NULL",
    "{x}",
    "",
    " ",
    'a"b\\',
    "\\.",
    "a\r\nb",
    "é😀",
]
VALUES = {
    pa.string(): AWKWARD,
    pa.int16(): [-5, 7],
    pa.int64(): [-(2**63), 2**63 - 1],
    pa.float64(): [0.1, 1e-300, float("inf"), -float("inf")],
    pa.bool_(): [True, False],
    pa.binary(): [b"", b"\x00\xff\\"],
    pa.uuid(): [UUID(int=1), UUID(int=2**128 - 2)],
    pa.decimal128(12, 2): [Decimal("1.10"), Decimal("-0.01")],
    pa.decimal128(38, 10): [Decimal(text) for text in ("0", "100", "1.5", "1.5e-9", "1e27")],
    pa.date32(): [date(2024, 2, 29), date(1, 1, 1)],
    pa.time64("us"): [time(23, 59, 1, 5)],
    pa.timestamp("us"): [datetime(2024, 1, 1, 1, 2, 3, 4)],
    pa.timestamp("us", "UTC"): [datetime(2024, 7, 1, tzinfo=UTC)],
}


def test_values_and_lists_of_them_come_back_unchanged(database):
    database.execute("SET timezone = 'Asia/Kolkata'")
    for number, (kind, values) in enumerate(VALUES.items()):
        scalars = pa.array([values[0], *values, None], kind)
        lists = pa.ListArray.from_arrays(
            [0, 1, 1, None, 1, len(scalars) - 1, len(scalars)], scalars
        )
        for column in (scalars[1:], lists[1:], lists[1:2], scalars[:0]):
            table = pa.table({"Select": column})
            with database.transaction():
                database.create_table(f"t{number}", table.schema)
                database.insert(f"t{number}", table.to_reader())
                back = database.stream(f"SELECT * FROM t{number}").read_all()
                assert back.schema == database.describe(f"SELECT * FROM t{number};")
                database.execute(f"DROP TABLE t{number}")
            assert back.to_pylist() == table.to_pylist()
            assert back.schema == table.schema or pa.types.is_timestamp(kind)


def test_many_rows_arrive_in_several_batches(database):
    query = "SELECT i, repeat('x', 20) AS x FROM generate_series(1, 200000) AS t(i) ORDER BY i"
    batches = list(database.stream(query))
    assert len(batches) > 1
    assert pa.Table.from_batches(batches)["i"].to_pylist() == list(range(1, 200001))


def test_a_stream_can_be_abandoned(database):
    database.stream("SELECT * FROM generate_series(1, 600000)").read_next_batch()
    assert database.fetch("SELECT 1") == [(1,)]


def test_values_are_bound_only_outside_quotes_and_comments(database):
    query = """SELECT $a AS "$a", '$a;' AS b, 5 % 3 AS c, 1-$n AS d -- it's $missing\n; -- end"""
    values = {"a": "'; DROP TABLE t; --$n\\", "n": -1, "unused": 0}
    expected = {"$a": values["a"], "b": "$a;", "c": 2, "d": 2}
    assert database.stream(query, values).read_all().to_pylist() == [expected]
    assert database.fetch("SELECT $n; " + query, values) == [tuple(expected.values())]


def test_names_and_constants_stay_text(database):
    for text in filter(None, AWKWARD):
        table = database.stream(f"SELECT {literal(text)} AS {quote(text)}").read_all()
        assert table.to_pylist() == [{text: text}]


def test_a_failed_load_raises_its_own_error_and_stores_nothing(database):
    table = pa.table({"x": [1]})

    def batches():
        yield from table.to_batches()
        raise KeyError("in the reader")

    database.create_table("t", table.schema)
    with pytest.raises(KeyError, match="in the reader"), database.transaction():
        database.insert("t", table.to_reader())
        database.insert("t", pa.RecordBatchReader.from_batches(table.schema, batches()))
    assert database.fetch("SELECT count(*) FROM t") == [(0,)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM missing",
        "SELEC 1",
        "SELECT 1; SELECT 2",
        "CREATE TABLE t (x int)",
        "SELECT (CASE WHEN i < 9999 THEN '1' ELSE 'x' END)::int FROM generate_series(1, 9999) t(i)",
    ],
)
def test_a_bad_query_is_an_input_error(database, query):
    with pytest.raises(InputError):
        database.stream(query).read_all()
    assert database.fetch("SELECT 1") == [(1,)]


@pytest.fixture
def hearing_ctrl_c():
    """A shell starts background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def has_begun(location, database):
    """Tells whether a statement, which may still be running, has called `begin_work()`."""
    if database.dialect == "duckdb":
        calls = []
        database.connection.create_function(
            "begin_work", lambda: calls.append(1) or 1, [], "BIGINT", side_effects=True
        )
        yield lambda: bool(calls)
        return
    # A sequence moves for other sessions before any commit.
    database.execute("CREATE SEQUENCE calls")
    database.execute("CREATE FUNCTION begin_work() RETURNS int8 RETURN nextval('calls')")
    with connect(location) as watcher:
        yield lambda: watcher.fetch("SELECT is_called FROM calls") == [(True,)]


@pytest.mark.parametrize("how", ["execute", "stream"])
def test_ctrl_c_stops_a_statement(database, how, has_begun, hearing_ctrl_c):
    numbers = "generate_series(1, 5000)"
    endless = f"""SELECT sum(a * b % c + (SELECT begin_work()))
        FROM {numbers} a(a), {numbers} b(b), {numbers} c(c)"""
    ended = threading.Event()

    def interrupt():
        while not has_begun():
            if ended.wait(0.01):
                return
        os.kill(os.getpid(), signal.SIGINT)

    with ThreadPoolExecutor() as pool:
        pool.submit(interrupt)
        try:
            with pytest.raises(KeyboardInterrupt), database.transaction():
                list(getattr(database, how)(endless))
        finally:
            ended.set()
    assert database.fetch("SELECT 1") == [(1,)]


def test_an_instant_of_the_year_1_arrives_in_any_time_zone(database):
    instant = "TIMESTAMPTZ '0001-01-01 00:00:00+00'"
    for zone in ("America/New_York", "Asia/Kolkata"):
        database.execute(f"SET timezone = '{zone}'")
        row = database.stream(f"SELECT {instant} AS one, ARRAY[{instant}] AS many").read_all()
        seconds = (datetime(1, 1, 1) - datetime(1970, 1, 1)).total_seconds()
        assert row["one"].cast(pa.int64()).to_pylist() == [seconds * 10**6]
        assert row["many"].cast(pa.list_(pa.int64())).to_pylist() == [[seconds * 10**6]]


def test_settings_and_temporary_tables_last_for_their_block(database):
    setting = "SELECT current_setting('{}')::text".format(
        {"duckdb": "preserve_insertion_order", "postgres": "work_mem"}[database.dialect]
    )
    before = database.fetch(setting)
    with database.configured("engines/work_tables", megabytes=7), Steps(database, "sam") as steps:
        assert database.fetch(setting) != before
        table = steps.upload("numbers", n=pa.array([1, 2]))
        assert steps.count(table) == 2
    assert database.fetch(setting) == before
    with pytest.raises(InputError):
        steps.count(table)
