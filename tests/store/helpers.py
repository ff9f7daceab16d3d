"""Runs whose every relation tells which run it came from."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import sqlmine
from sqlmine.engines import connect

ROOT = Path(__file__).parents[2]
KINDS = ("itemsets", "itemset_items", "items", "rules", "groups")


def publish(location, copies=1, items="abc", name="shop", **options):
    """One basket, `copies` times."""
    options = {"min_count": 1, "min_confidence": 0.5, **options}
    return sqlmine.mine([list(items)] * copies, out=location, name=name, **options)


def fetch(location, query):
    with connect(location) as database:
        return database.fetch(query)


def execute(location, statements):
    with connect(location) as database:
        database.execute(statements)


def seen_runs(database, name="shop"):
    """The runs that the relations show, with None for one that is empty."""
    queries = (f"SELECT min(run_id), max(run_id) FROM {name}_{kind}" for kind in KINDS)
    return {run for query in queries for run in database.fetch(query)[0]}


def shown_runs(location, name="shop"):
    with connect(location) as database:
        return seen_runs(database, name)


def statuses(location):
    return sqlmine.runs(db=location)["status"].to_pylist()[::-1]


@contextmanager
def other_process(code, *arguments):
    """Runs code until it prints a line, and kills it afterwards."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()
