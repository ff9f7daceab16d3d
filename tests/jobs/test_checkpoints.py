import os
import random
import time

import pytest

import sqlmine
from sqlmine.jobs import checkpoints
from sqlmine.miners.lcm import top_k
from sqlmine.miners.lcm.miner import Lcm
from tests import naive
from tests.jobs.support import found, statuses, write_jobs

RNG = random.Random(5)
BASKETS = [RNG.sample(range(40), 6) for _ in range(150)]


class Job:
    """Counts the items that each run searches, and can stop a run after some steps."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.stop_after, self.searched = folder, None, 0
        self.write(BASKETS)
        real = Lcm.mine_in_steps

        def watched(*arguments):
            self.searched = 0
            for step, items in enumerate(real(*arguments)):
                if step == self.stop_after:
                    raise KeyboardInterrupt
                self.searched += len(items)
                yield items

        monkeypatch.setattr(Lcm, "mine_in_steps", watched)
        monkeypatch.setattr(checkpoints, "LEAST_SECONDS_APART", 0)
        monkeypatch.setattr(checkpoints, "_MOST_TIME_SAVING", float("inf"))

    def write(self, baskets):
        (self.folder / "b.dat").write_text("".join(f"{' '.join(map(str, b))}\n" for b in baskets))

    def run(self, stop_after=None, fresh=False, **options):
        self.stop_after = stop_after
        job = {"source": "b.dat", "min_count": 2, "work_dir": "work", "threads": 1, **options}
        return found(sqlmine.run(write_jobs(self.folder, a=job), fresh=fresh)[0].result)

    def interrupt(self, steps=6, **options):
        with pytest.raises(KeyboardInterrupt):
            self.run(steps, **options)
        return self.files

    @property
    def files(self):
        return [path for path in (self.folder / "work").rglob("*") if path.is_file()]


@pytest.fixture
def job(tmp_path, monkeypatch):
    return Job(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "search", [{}, {"target": "closed"}, {"target": "maximal"}, {"top_k": 90}, {"min_size": 2}]
)
def test_a_run_goes_on_where_others_stopped(job, search, monkeypatch):
    # Top-k works in steps only in the second search, which too many ties make necessary.
    monkeypatch.setattr(top_k, "_CUBES_PER_ITEMSET", -(2**16))
    job.interrupt(3, **search)
    done = job.searched
    files = job.interrupt(3, **search, threads=2)
    done += job.searched
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    assert files[0].parent.stat().st_mode & 0o777 == 0o700
    job.write(BASKETS[::-1])
    assert job.run(**search) == naive.itemsets(BASKETS, min_count=2, **search)
    assert 0 < job.searched == 40 - done < 40
    assert not job.files
    assert statuses("a", job.folder / "results.duckdb")[-1] == "done"


def test_top_k_that_searched_once_is_not_listed_twice(job, monkeypatch):
    def stop(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr("sqlmine.store.destination.PendingRun.publish", stop)
        assert job.interrupt(None, top_k=90)
    assert job.run(top_k=90) == naive.itemsets(BASKETS, min_count=2, top_k=90)


def test_one_changed_row_starts_afresh(job):
    job.interrupt()
    changed = [BASKETS[0][:3] + BASKETS[1][3:], BASKETS[1][:3] + BASKETS[0][3:], *BASKETS[2:]]
    job.write(changed)
    assert job.run() == naive.itemsets(changed, min_count=2)
    assert (job.searched, job.files) == (40, [])


@pytest.mark.parametrize("change", [{"max_size": 2}, {"fresh": True}])
def test_other_options_start_afresh(job, change):
    job.interrupt()
    job.run(**change)
    assert (job.searched, job.files) == (40, [])


def test_mine_uses_no_checkpoint(job):
    job.interrupt()
    job.stop_after = None
    place = {"out": job.folder / "results.duckdb", "work_dir": job.folder / "work", "name": "a"}
    sqlmine.mine(job.folder / "b.dat", min_count=2, **place)
    assert job.searched == 40


def test_a_damaged_checkpoint_is_mined_again(job):
    cut, flipped, *_ = job.interrupt()
    cut.write_bytes(cut.read_bytes()[:-100])
    content = bytearray(flipped.read_bytes())
    content[-40] ^= 1
    flipped.write_bytes(content)
    assert job.run() == naive.itemsets(BASKETS, min_count=2)
    assert job.searched == 24


def test_a_folder_that_others_can_write_in_is_not_trusted(job):
    job.interrupt()[0].parent.chmod(0o777)
    assert job.run() == naive.itemsets(BASKETS, min_count=2)
    assert job.searched == 40


def test_checkpoints_outlast_other_jobs_but_expire(job):
    old, *recent = job.interrupt()
    os.utime(old, (time.time() - checkpoints.LIFETIME_SECONDS - 1,) * 2)
    job.run(name="another")
    assert sorted(job.files) == sorted(recent)
