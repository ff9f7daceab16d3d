"""The benchmark harness must notice a wrong answer and a job that does not end."""

import threading
from pathlib import Path

import pyarrow as pa

from benchmarks import matrix
from benchmarks.harness import Bench, Measure, fastest
from benchmarks.harness.answers import digest_arrow, digest_lists
from benchmarks.harness.peers import race
from benchmarks.harness.table import saved


def allocate(clock, megabytes):
    with clock:
        return len(b"x" * (megabytes << 20)) >> 20


def hang(clock):
    threading.Event().wait()


def race_with_a_hanging_rival(clock):
    return race(clock, [lambda: 7, threading.Event().wait], int)


def test_a_stopped_step_keeps_the_steps_before_it():
    bench = Bench(Path(), [], scale=1, repeat=1, timeout=60, settings={})
    first, second = bench.series(2, race_with_a_hanging_rival)
    assert (first.answer, second.failure) == (7, "timeout")
    assert fastest(first, second) == first


def test_a_partial_run_replaces_only_its_rows(tmp_path):
    bench = Bench(Path(), [], scale=1, repeat=1, timeout=60, settings={}, results=tmp_path)
    for rows in ({"a": 1, "b": 2}, {"a": 3}):
        with bench.table("A title", "ours", "peer") as table:
            for case, seconds in rows.items():
                table.add(case, Measure(seconds), None)
    assert saved(tmp_path, "A title") == {"a": {"ours": Measure(3)}, "b": {"ours": Measure(2)}}


def test_the_matrix_finds_the_same_by_command_and_api_at_both_sizes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("benchmarks.harness.bench.GENERATED", tmp_path)
    # The first job may have to compile the kernels.
    bench = Bench(Path(), ["to DuckDB"], scale=0.01, repeat=1, timeout=900, settings={})
    matrix.run(bench)
    assert not bench.faults
    assert "| agree | 2,047 and 2,047 rows |" in capsys.readouterr().out


def test_jobs_run_apart_and_are_stopped():
    bench = Bench(Path(), [], scale=1, repeat=1, timeout=60, settings={})
    measure = bench.call(allocate, 200)
    assert measure.answer == 200
    assert measure.peak > 200 << 20
    assert bench.call(hang, timeout=0.2).failure == "timeout"


def test_table_compares_answers_and_times(capsys):
    bench = Bench(Path(), [], scale=1, repeat=1, timeout=60, settings={})
    with bench.table("title", "ours", "peer") as table:
        table.add("same", Measure(1, answer=7), Measure(2, answer=7), expected=7)
        table.add("stopped", Measure(1, answer=7), Measure(8, failure="timeout"))
        assert not bench.faults
        table.add("wrong", Measure(1, answer=7), None, expected=8)
    assert len(bench.faults) == 1
    assert "> 4.00" in capsys.readouterr().out.splitlines()[-1]


def test_digests_agree_and_tell_itemsets_apart():
    def digest(items):
        from_arrow = digest_arrow(pa.table({"items": items, "count": [3, 2]}))
        assert from_arrow == digest_lists(list(zip(items, [3, 2], strict=True)))
        return from_arrow

    assert digest([[1], [1, 2]]) == (2, 5, 3, 4 * 2 * 3 + 13 * 5 * 2)
    assert digest([["a"], ["a", "b"]]) != digest([["b"], ["a", "b"]])
