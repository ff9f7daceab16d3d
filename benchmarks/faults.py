"""Kills runs, stops their server and fills their disk; resumes one; and polls during publishes.

The cases are kill, stop, disk, resume and poll. --scale 0.1 does a tenth of each.
"""

import random
import shutil
import tempfile
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import sqlmine
from benchmarks.harness.answers import digest_arrow
from sqlmine.engines import connect
from sqlmine.store.relations import KINDS
from tests.cluster import SERVER_USER, Cluster
from tests.jobs.faults import Subject, fill_disk, kill_while_mining, small_disk, stop_server
from tests.jobs.support import write_jobs

ALGORITHMS = ("lcm", "sam")


def run(bench):
    seed = int(bench.settings.get("seed", 1))
    with Cluster(jit="off") as cluster, tempfile.TemporaryDirectory() as top:
        Path(top).chmod(0o755)  # the server has a tablespace in it
        for case in (kill, stop, disk, poll):
            if bench.wants(case.__name__):
                print(f"\n### {case.__doc__}\n", flush=True)
                try:
                    case(bench, cluster, Path(top), seed)
                except AssertionError as fault:
                    bench.faults.append(f"{case.__name__}: {fault!r}")
    if bench.wants("resume"):
        resume(bench)


def kill(bench, cluster, top, seed):
    """SIGKILL at random moments"""
    cases = []
    for algorithm, kind in product(ALGORITHMS, ("duckdb", "postgres")):
        folder = _folder(top, f"kill_{kind}_{algorithm}")
        location = _database(cluster, folder.name) if kind == "postgres" else _file(folder)
        cases.append((folder, location, algorithm, bench.scaled(50), seed))
    with ProcessPoolExecutor(len(cases), get_context("spawn")) as pool:
        for case, seen in zip(cases, pool.map(_kill_often, cases), strict=True):
            _report(case[0], seen)


def _kill_often(case):
    *subject, kills, seed = case
    subject, rng, seen = Subject(*subject), random.Random(f"{seed}{case[0].name}"), Counter()
    while seen.total() < kills:
        if result := subject.kill(rng):  # a run that ended before its kill does not count
            seen[f"killed, the {result} result"] += 1
    return seen


def stop(bench, cluster, top, seed):
    """PostgreSQL stopped as in a crash, at random moments"""
    rng = random.Random(seed)
    for algorithm in ALGORITHMS:
        folder = _folder(top, f"stop_postgres_{algorithm}")
        subject = Subject(folder, _database(cluster, folder.name), algorithm)
        _report(folder, _tally(stop_server(subject, cluster, rng) for _ in range(bench.scaled(5))))


def disk(bench, cluster, top, seed):
    """A disk with 0 to 1 MB free, under the results, the scratch files and the export"""
    rng = random.Random(seed)
    with small_disk(top / "disk") as small:
        if not small:
            print("Not run: mounting a tmpfs needs a privilege.")
            return
        for algorithm, kind in product(ALGORITHMS, ("duckdb", "postgres")):
            folder = _folder(small, f"disk_{kind}_{algorithm}")
            with _on_disk(cluster, folder, kind) as location:
                subject = Subject(folder, location, algorithm, logs=top)
                spare = [0, *(2 ** rng.randint(12, 20) for _ in range(bench.scaled(3)))]
                _report(folder, _tally(fill_disk(subject, small, free) for free in spare))


@contextmanager
def _on_disk(cluster, folder, kind):
    if kind == "duckdb":
        yield _file(folder)
        return
    space = _folder(folder.parent, f"{folder.name}_space")
    if SERVER_USER:
        shutil.chown(space, SERVER_USER)
    with connect(cluster.url) as server:
        server.execute(f"CREATE TABLESPACE {space.name} LOCATION '{space}'")
        try:
            yield _database(cluster, folder.name, f"TABLESPACE {space.name}")
        finally:
            server.execute(f"DROP DATABASE {folder.name} WITH (FORCE)")
            server.execute(f"DROP TABLESPACE {space.name}")


def poll(bench, cluster, top, seed):
    """A reader polls PostgreSQL during publishes"""
    rng, url = np.random.default_rng(seed), _database(cluster, "poll")
    versions = [pa.table(np.nonzero(rng.random((500, 24)) < 0.4), ["id", "sku"]) for _ in range(2)]
    options = {"basket": "id", "item": "sku", "min_count": 15, "min_confidence": 0.5, "name": "a"}
    sizes = {"duckdb": [], "postgres": []}
    file = _file(_folder(top, "poll"))
    columns = ", ".join(
        f"(SELECT ARRAY[min(run_id), max(run_id), count(*)] FROM a_{kind})"
        for kind in (*KINDS, "itemsets_diff")
    )
    seen, errors, finished = Counter(), [], threading.Event()

    def publish(number):
        runs = [sqlmine.mine(versions[number % 2], out=out, **options).run for out in (url, file)]
        with connect(url) as server:
            [(size,)] = server.fetch(
                "SELECT sum(pg_total_relation_size(oid)) FROM pg_class "
                "WHERE relname ~ '^sqlmine_.*_\\d+$' AND relkind = 'r'"
            )
        sizes["postgres"].append(int(size))
        sizes["duckdb"].append(Path(file).stat().st_size)
        return runs[0]

    def read():
        try:
            with connect(url) as reader:
                while not finished.wait(0.005):
                    seen[tuple(map(tuple, reader.fetch(f"SELECT {columns}")[0]))] += 1
        except Exception as error:
            errors.append(error)

    runs = {run.run_id: run for run in map(publish, range(2))}
    reader = threading.Thread(target=read)
    reader.start()
    try:
        runs |= {run.run_id: run for run in map(publish, range(bench.scaled(50)))}
    finally:
        finished.set()
        reader.join()
    assert not errors, errors
    for relations in seen:
        run = runs[relations[0][0]]
        counts = dict(zip(KINDS, (rows for *_, rows in relations), strict=False))
        assert {id for *ids, _ in relations for id in ids} == {run.run_id}, relations
        assert all(getattr(run, kind, rows) == rows for kind, rows in counts.items()), relations
    print(f"- {seen.total():,} reads saw {len(seen)} whole results, and none failed.")
    for kind, size in sizes.items():
        early, late = max(size[:12]), max(size[-12:])
        print(f"- {kind}: at most {early:,} bytes in the first 12 runs, {late:,} in the last 12.")
        assert late <= 1.25 * early, f"{kind} has grown"


def resume(bench):
    bench = replace(bench, repeat=1)  # a repeat would be skipped
    baskets = bench.scaled(400_000)
    source = bench.generated(
        f"even-512-{baskets}-1.parquet", lambda path: _write_even(path, baskets)
    )
    job = {"source": source, "item": "items", "work_dir": "work"}
    # The search dominates: every pair is frequent, and only the triples that chance favours.
    job["min_count"] = round(baskets * 0.002 + 3 * (baskets * 0.002) ** 0.5)
    title = "Resuming a run that was killed at 80% of its mining"
    with bench.folder() as folder, bench.table(title, "resumed", "fresh") as table:

        def measured():
            measure = bench.command("run", jobs, "--json")
            result = sqlmine.open("a", folder / "results.duckdb")
            answer = digest_arrow(result.itemsets())
            sqlmine.drop("a", folder / "results.duckdb")
            return measure.answering(answer), result.run

        jobs = write_jobs(folder, a=job)
        fresh, run = measured()
        kill_while_mining(jobs, 0.8)
        note = f"{run.itemsets:,} itemsets; {run.phase_seconds['mining']} s of mining when fresh"
        table.add(f"{baskets:,} baskets", measured()[0], fresh, note=note)


def _write_even(path, baskets):
    """Each of 512 items is in an eighth of the baskets."""
    rng = np.random.default_rng(1)
    schema = pa.schema({"items": pa.list_(pa.int16())})
    with pq.ParquetWriter(path, schema) as writer:
        for start in range(0, baskets, 50_000):
            held = rng.integers(8, size=(min(50_000, baskets - start), 512), dtype=np.uint8) == 0
            offsets = np.concatenate([[0], np.cumsum(held.sum(axis=1))]).astype(np.int32)
            lists = pa.ListArray.from_arrays(offsets, np.nonzero(held)[1].astype(np.int16))
            writer.write_table(pa.table([lists], schema=schema))


def _folder(parent, name):
    (parent / name).mkdir()
    return parent / name


def _file(folder):
    return str(folder / "results.duckdb")


def _database(cluster, name, settings=""):
    with connect(cluster.url) as server:
        server.execute(f"CREATE DATABASE {name} {settings}")
    return cluster.url.removesuffix("postgres") + name


def _tally(outcomes):
    return Counter(f"exit {status}, the {result} result" for status, result in outcomes)


def _report(folder, seen):
    outcomes = "; ".join(f"{times} × {what}" for what, times in sorted(seen.items()))
    print(f"- {folder.name.replace('_', ' ')}: {outcomes}. Each next run succeeded.", flush=True)
