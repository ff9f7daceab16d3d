"""A job through the API and through the command line, each reduced to the same answer."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import sqlmine
from benchmarks.harness import Bench, Clock, Measure
from benchmarks.matrix.features import COUNTED_ITEMS, RELATED_TO
from benchmarks.matrix.inputs import Job

_PAIRS = [list(pair) for pair in itertools.combinations(range(COUNTED_ITEMS), 2)]
_ARGUMENTS = {
    "mine": ["--json"],
    "estimate": ["--json"],
    "count": ["--json", *(f"--itemset={a},{b}" for a, b in _PAIRS)],
    "related": ["--json", *RELATED_TO],
    "diff": ["--what=itemsets"],
}


def by_api(clock: Clock, jobs: list[Job], limit: str) -> Iterator:
    """A step of a series for each job."""
    _call(jobs[0], limit)  # warms the process
    for job in jobs:
        yield _answer(job, clock.best(partial(_call, job, limit)))


def by_command(bench: Bench, job: Job, limit: str) -> Measure:
    if name := job.options.get("name"):  # or it would replace the API's result in a server
        job = replace(job, options={**job.options, "name": f"{name}_by_command"})
    command, options = job.feature.command, {**job.options, "memory_limit": limit}
    flags = [f"--{k.replace('_', '-')}={v}" for k, v in options.items() if v is not None]
    with bench.folder() as folder:
        arguments = [command, job.source, *_ARGUMENTS.get(command, []), *flags]
        measure = bench.command(*arguments, cwd=folder)
        return measure if measure.failure else measure.answering(_printed(job, measure, folder))


def _call(job: Job, limit: str):
    source, options = job.source, {**job.options, "memory_limit": limit}
    match job.feature.command:
        case "mine":
            result = sqlmine.mine(source, **options)
            if "out" not in options:
                getattr(result, _relation(job))()  # as Arrow, since the peer also delivers its rows
            return result
        case "count":
            return sqlmine.count(source, _PAIRS, **options)
        case "related":
            return sqlmine.related(source, RELATED_TO, **options)
        case "diff":
            changes = "SELECT change, count(*) AS count FROM itemsets GROUP BY change"
            return sqlmine.diff(source, **options).sql(changes)
        case command:
            return getattr(sqlmine, command)(source, **options)


def _answer(job: Job, output) -> tuple | None:
    match job.feature.command:
        case "mine":
            totals = "count(*) AS n, sum(count)::bigint AS total, min(count) AS least"
            [row] = output.sql(f"SELECT {totals} FROM {_relation(job)}").to_pylist()
            return tuple(row.values())
        case "count" | "related" | "diff":
            return (sum(output["count"].to_pylist()),)
        case "export":
            return (output,)
    return None


def _printed(job: Job, measure: Measure, folder: Path) -> tuple | None:
    match job.feature.command:
        case "mine":
            out = job.options.get("out", "results.duckdb")
            place = out if "://" in out else str(folder / out)
            return _answer(job, sqlmine.open(job.options["name"], place))
        case "count" | "related":
            return (sum(row["count"] for row in measure.summary),)
        case "diff":
            counts = re.findall(r"([\d,]+) (?:new|gone|rising|falling)[,.]", measure.output)
            return (sum(int(count.replace(",", "")) for count in counts),)
        case "export":
            path = folder / job.options["out"]
            if path.suffix == ".parquet":
                import pyarrow.parquet as pq

                return (pq.read_metadata(path).num_rows,)
            return (path.read_bytes().count(b"\n") - (path.suffix == ".csv"),)
    return None


def _relation(job: Job) -> str:
    return "rules" if "min_confidence" in job.options else "itemsets"
