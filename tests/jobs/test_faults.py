"""A few of the cases of benchmarks/faults.py."""

import random
from itertools import islice

import pytest

from sqlmine.cli import main
from sqlmine.engines import is_url
from sqlmine.store import open_result
from tests import naive
from tests.cluster import Cluster, server_binaries
from tests.jobs.faults import Subject, fill_disk, kill_while_mining, small_disk, stop_server
from tests.jobs.support import found, statuses, write_jobs


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_a_kill_leaves_one_whole_result(tmp_path, location, algorithm):
    # A busy server is slow to notice that a name's holder has died.
    patience = {"wait": "1m"} if is_url(location) else {}
    subject, rng = Subject(tmp_path, location, algorithm, **patience), random.Random(3)
    outcomes = filter(None, (subject.kill(rng) for _ in range(20)))
    assert len(list(islice(outcomes, 2))) == 2  # each kill checks what it left


@pytest.mark.skipif(not server_binaries(), reason="It stops a server of its own.")
def test_a_stopped_server_leaves_one_whole_result(tmp_path):
    with Cluster(fsync="off") as cluster:
        subject = Subject(tmp_path, cluster.url, "lcm")
        assert stop_server(subject, cluster, random.Random(1)) in [
            (1, "old"),
            (1, "new"),
            (0, "new"),
        ]


def test_a_full_disk_leaves_one_whole_result(tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        if not disk:
            pytest.skip("Mounting a tmpfs needs a privilege.")
        (disk / "job").mkdir()
        subject = Subject(disk / "job", str(disk / "job" / "r.duckdb"), "lcm", logs=tmp_path)
        assert fill_disk(subject, disk, 0) == (1, "old")
        fill_disk(subject, disk, 32 * 1024)


def test_another_process_resumes_a_killed_run(tmp_path, capsys):
    rng = random.Random(2)
    baskets = [[f"item{n}" for n in rng.sample(range(60), 5)] for _ in range(200)]
    (tmp_path / "b.txt").write_text("".join(",".join(basket) + "\n" for basket in baskets))
    job = {"source": "b.txt", "layout": "baskets", "min_count": 2, "work_dir": "work"}
    jobs = write_jobs(tmp_path, a=job)
    kill_while_mining(jobs, 0.8, save_every_step=True)
    assert main(["run", jobs]) == 0
    assert "Resuming from a checkpoint" in capsys.readouterr().err
    results = tmp_path / "results.duckdb"
    assert found(open_result("a", results)) == naive.itemsets(baskets, min_count=2)
    assert statuses("a", results) == ["interrupted", "done"]
