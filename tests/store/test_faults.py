"""Other processes, killed processes and full disks."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path

import duckdb
import pytest

import sqlmine
from sqlmine import BusyError
from sqlmine.cli import main
from sqlmine.store import locks, result_lock
from tests.store.helpers import ROOT, execute, other_process, publish, shown_runs, statuses

# Stops with its new rows written and not committed.
STALLS_WHILE_PUBLISHING = """
import sys
from sqlmine.store import Run
from tests.store.helpers import publish
Run.finish = lambda *_: (print(flush=True), input())
publish(sys.argv[1], 9)
"""
READS = "import duckdb, sys; file = duckdb.connect(sys.argv[1], True); print(flush=True); input()"
FILLS_THE_DISK = """
import resource, sys
from sqlmine.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(locks, "READER_SECONDS", 0)
    monkeypatch.setattr(result_lock, "_SECONDS_AFTER_MINING", 0)


def meanwhile(action):
    """A source that acts while it is being read, when its run holds the name."""
    yield from [["a", "b"]] * 200_000
    action()


def test_a_killed_run_leaves_the_old_result_and_no_lock(location, tmp_path, monkeypatch):
    first = publish(location)
    with other_process(STALLS_WHILE_PUBLISHING, location), pytest.raises(BusyError, match="wait="):
        publish(location)
    monkeypatch.setattr(result_lock, "_SECONDS_AFTER_A_KILL", 60)  # a busy server is slow
    assert shown_runs(location) == {first.run.run_id}
    assert {publish(location).run.run_id} == shown_runs(location)
    assert statuses(location) == ["done", "interrupted", "done"]
    assert {file.name for file in tmp_path.iterdir()} <= {"test.duckdb"}


def test_a_second_run_of_a_name_is_refused_or_waits_and_other_names_go_ahead(location):
    waiter = threading.Thread(target=publish, args=[location, 7], kwargs={"wait": "1m"})

    def others():
        with pytest.raises(BusyError, match="'shop'"):
            publish(location)
        with pytest.raises(BusyError):
            sqlmine.drop("shop", location)
        publish(location, name="other")
        waiter.start()

    sqlmine.mine(meanwhile(others), min_count=1, out=location, name="shop")
    waiter.join()
    assert sqlmine.open("shop", location).run.baskets == 7
    assert statuses(location) == ["done"] * 3


def test_a_reader_of_the_file_is_noticed_before_mining(tmp_path):
    publish(file := str(tmp_path / "test.duckdb"))
    with other_process(READS, file) as reader:
        with pytest.raises(BusyError, match=f"PID {reader.pid}"):
            sqlmine.mine(meanwhile(pytest.fail), min_count=1, out=file, name="shop")
        with pytest.raises(BusyError):
            sqlmine.mine("shop_itemsets", db=file, item="items", min_count=1)
        assert sqlmine.open("shop", file).itemsets().num_rows == 7


def test_work_that_finds_the_file_busy_is_kept_and_can_be_published(tmp_path):
    first = publish(file := str(tmp_path / "test.duckdb"))
    reader = other_process(READS, file)
    with pytest.raises(BusyError, match="sqlmine publish shop --db") as busy:
        options = {"min_count": 1, "min_confidence": 1, "out": file, "name": "shop"}
        sqlmine.mine(meanwhile(reader.__enter__), **options)
    reader.__exit__(None, None, None)
    [kept] = tmp_path.glob("*.unpublished.duckdb")
    assert str(kept) in str(busy.value)
    assert shown_runs(file) == {first.run.run_id}

    assert main(["publish", "shop", "--db", file]) == 0
    result = sqlmine.open("shop", file)
    assert shown_runs(file) == {result.run.run_id}
    assert result.rules()["count"].to_pylist() == [200_000] * 2
    assert statuses(file) == ["done", "failed", "done"]
    assert list(tmp_path.iterdir()) == [Path(file)]
    assert main(["publish", "shop", "--db", file]) == 2


def test_a_full_disk_leaves_the_old_result(tmp_path, no_bytecode):
    first = publish(file := str(tmp_path / "test.duckdb"))
    (source := tmp_path / "wide.dat").write_text(" ".join(f"item{n}" for n in range(18)))
    room = str(Path(file).stat().st_size + 100_000)
    arguments = ["mine", source, "--min-count", "1", "--out", file, "--name", "shop"]
    command = [sys.executable, "-c", FILLS_THE_DISK, room, *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "disk is full" in done.stderr) == (1, True), done.stderr
    assert shown_runs(file) == {first.run.run_id}
    assert {publish(file).run.run_id} == shown_runs(file)
    assert statuses(file) == ["done", "failed", "done"]


def test_an_interrupted_first_run_leaves_no_file(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sqlmine.mine(meanwhile(interrupt), min_count=1, out=tmp_path / "test.duckdb")
    assert not list(tmp_path.iterdir())


def test_long_items_are_published_inside_the_memory_limit(tmp_path):
    (source := tmp_path / "long.dat").write_text(" ".join(f"{n:0>99}x" for n in range(40)))
    options = ["--min-count", "1", "--min-size", "36", "--memory-limit", "512MB", "--json"]
    command = [sys.executable, "-m", "sqlmine", "mine", source, "--out", tmp_path / "db", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert summary["itemsets"] == 102_091
    assert (summary["peak_memory"] or 0) <= 512 * 2**20


def can_write(file):
    """Whether another process can open the file for writing."""
    opens = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    return not subprocess.run([sys.executable, "-c", opens, file], capture_output=True).returncode


@pytest.mark.parametrize("how", ["connect", "read_only", "attach", "attach read_only", "link"])
def test_the_callers_lock_on_the_file_outlasts_every_use(tmp_path, how):
    file = tmp_path / "test.duckdb"
    execute(str(file), "CREATE TABLE lines AS SELECT 1 AS id, 'a' AS sku")
    publish(file)
    publish(file)
    (link := tmp_path / "link.duckdb").symlink_to(file)
    columns = {"db": file, "basket": "id", "item": "sku"}
    uses = [
        lambda: sqlmine.mine("lines", min_count=1, **columns),
        lambda: sqlmine.mine("lines", min_count=1, out=tmp_path / "other.duckdb", **columns),
        lambda: sqlmine.count("lines", [["a"]], **columns),
        lambda: publish(file),
        lambda: sqlmine.open("shop", file).itemsets(),
        lambda: sqlmine.diff("shop", file).itemsets(),
        lambda: sqlmine.runs(db=file),
    ]
    mistakes = [
        lambda: sqlmine.mine("lines", min_count=1, **columns | {"item": "typo"}),
        lambda: sqlmine.mine(file, min_count=1),
        lambda: sqlmine.export("shop", file, format="csv", db=file),
    ]
    path = ":memory:" if "attach" in how else link if how == "link" else file
    with duckdb.connect(path, read_only=how == "read_only") as theirs:
        if "attach" in how:
            theirs.execute(f"ATTACH '{file}' (READ_ONLY {'read_only' in how})")
        for use in uses:
            with nullcontext() if how in ("connect", "link") else suppress(BusyError):
                use()
        for mistake in mistakes:
            with pytest.raises(sqlmine.SqlmineError):
                mistake()
        assert not can_write(file)
    assert can_write(file)


def test_a_failed_run_never_cuts_a_file(tmp_path, monkeypatch):
    execute(file := str(tmp_path / "test.duckdb"), "CREATE TABLE lines AS SELECT 1 id, 'a' sku")
    monkeypatch.setattr(os, "truncate", pytest.fail)
    with Path(file).open("ab") as beyond_the_last_block:
        beyond_the_last_block.write(bytes(2**20))
    with pytest.raises(sqlmine.InputError, match="typo"):
        sqlmine.mine("lines", db=file, basket="id", item="typo", min_count=1, name="shop")
    assert statuses(file) == ["failed"]


@pytest.mark.parametrize("waiter", ["run", "run of a table", "reader"])
def test_others_wait_for_a_run_that_has_the_file_however_slow_it_is(tmp_path, waiter):
    first = publish(file := str(tmp_path / "test.duckdb"), name="other")
    wait = {
        "run": lambda: publish(file, name="other"),
        "run of a table": lambda: sqlmine.mine(
            "other_itemsets", db=file, item="items", min_count=1
        ),
        "reader": lambda: sqlmine.open("other", file),
    }[waiter]
    with ThreadPoolExecutor() as pool, other_process(STALLS_WHILE_PUBLISHING, file):
        waiting = pool.submit(wait)
        with pytest.raises(TimeoutError):
            waiting.result(0.5)
    assert waiting.result().run.run_id == first.run.run_id + (waiter != "reader")
