import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlmine
from sqlmine.runtime import scratch
from sqlmine.runtime.scratch import Scratch

ROOT = Path(__file__).parents[2]
ROWS = 30_000_000


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    """Baskets of ten rows that lie far apart: the items 0 and 1, and others that are rare."""
    path = tmp_path_factory.mktemp("sales") / "sales.parquet"
    rng = np.random.default_rng(0)
    schema = pa.schema({"basket": pa.int64(), "item": pa.int64()})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for part in range(10):
            keys = rng.permutation(ROWS // 10)
            items = np.full(len(keys), part) if part < 2 else rng.integers(2, 2_000_000, len(keys))
            writer.write_table(pa.table([keys, items], schema=schema))
    return path


def start(sales, folder, *more, **settings):
    command = [sys.executable, "-m", "sqlmine", "mine", sales, "--basket=basket", "--item=item"]
    command += ["--min-support=1%", "--memory-limit=512MB", "--work-dir=work", "--json", *more]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen(command, cwd=folder, env=environment, **pipes, **settings)


def wait_for_spill(process, folder):
    while not any((folder / "work").glob("*/*")):
        assert process.poll() is None
        time.sleep(0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="needs VmHWM")
def test_peak_memory_stays_under_the_limit(sales, tmp_path):
    summary = json.loads(start(sales, tmp_path, "--threads=16").communicate()[0])
    assert (summary["baskets"], summary["itemsets"]) == (ROWS // 10, 3)
    assert summary["peak_memory"] <= 512 * 2**20
    assert not any((tmp_path / "work").iterdir())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_scratch_files_go_after_a_signal(sales, tmp_path, how):
    process = start(sales, tmp_path)
    wait_for_spill(process, tmp_path)
    process.send_signal(how)
    assert "Traceback" not in process.communicate()[1] and process.returncode
    if how == signal.SIGKILL:
        assert any((tmp_path / "work").iterdir())
        sqlmine.mine([[1]], min_count=1, work_dir=tmp_path / "work")
    assert not any((tmp_path / "work").iterdir())


def test_no_room_for_scratch_files_is_explained(sales, tmp_path, no_bytecode):
    sqlmine.mine([[1]], min_count=1, out=tmp_path / "results.duckdb", name="sales")

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, 2**19))

    process = start(sales, tmp_path, "--name=sales", preexec_fn=small_files)
    errors = process.communicate()[1]
    assert process.returncode == 1 and "is full" in errors and "--work-dir" in errors
    assert sqlmine.open("sales", tmp_path / "results.duckdb").itemsets().num_rows == 1
    assert not any((tmp_path / "work").iterdir())


def test_a_live_run_keeps_its_private_folder(tmp_path):
    first = Scratch(str(tmp_path))
    second = Scratch(str(tmp_path))
    assert first.folder.is_dir() and first.folder != second.folder
    assert first.folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("same_host", [(), (0,), (1,)])
def test_another_hosts_folder_stays_though_its_lock_is_not_seen(tmp_path, monkeypatch, same_host):
    ids = [own if at in same_host else "other" for at, own in enumerate(scratch._host_ids())]
    with monkeypatch.context() as other_host:
        other_host.setattr(scratch, "_host_ids", lambda: ids)
        other_host.setattr(scratch.fcntl, "flock", lambda *_: None)
        theirs = Scratch(str(tmp_path))
    Scratch(str(tmp_path)).remove()
    assert theirs.folder.exists() != bool(same_host)
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    Scratch(str(tmp_path)).remove()
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "threshold is missing"),
        ({"min_support": 5}, "from 0 to 1"),
        ({"min_support": 0}, "above 0"),
        ({"min_count": 0.5}, "whole number"),
        ({"min_suport": 0.1}, "Did you mean 'min_support'"),
        ({"min_count": 1, "memory_limit": "100MB"}, "at least 512MB"),
        ({"min_count": 1, "memory_limit": "lots"}, "such as 512MB"),
        ({"min_count": 1, "min_size": 3, "max_size": 2}, "below min_size"),
        ({"top_k": 1, "target": "maximal"}, "also needs"),
    ],
)
def test_impossible_options_are_refused_at_the_start(options, message):
    with pytest.raises(sqlmine.InputError, match=message):
        sqlmine.mine("no such file.dat", **options)
