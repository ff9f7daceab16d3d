import csv
import io
import json
import resource
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sqlmine
from sqlmine.runtime.scratch import new_locked_file
from tests import commands
from tests.analysis.conftest import AWKWARD, mine_groups


def test_parquet_and_csv_hold_every_row(location):
    groups = {"@home": [AWKWARD] * 2 + [["x"]], None: [AWKWARD[:2]]}
    result = mine_groups(groups, min_count=1, min_confidence=0.5, out=location)
    assert {"itemset_items", "rules", "pairs", "itemsets_text"} < set(result.relations)
    for what in result.relations:
        stored = result.sql(f"SELECT * FROM {what}").to_pylist()
        assert sqlmine.export(result, "out.parquet", what=what) == len(stored)
        assert sorted(pq.read_table("out.parquet").to_pylist(), key=str) == sorted(stored, key=str)

        sqlmine.export(result, "out.csv", what=what)
        with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        assert len(rows) == len(stored)
        assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "@"))]
        for name in (
            {"items", "antecedent", "consequent"} & rows[0].keys() if "text" not in what else ()
        ):
            assert sorted(json.loads(row[name]) for row in rows) == sorted(r[name] for r in stored)


def fimi(result, **options):
    file = io.BytesIO()
    sqlmine.export(result, file, format="fimi", **options)
    return sorted(file.getvalue().decode().splitlines())


def test_fimi_text():
    numbers = sqlmine.mine([[7, 9_000_000_000], [7]], min_count=1, min_confidence=1)
    assert fimi(numbers) == ["7 (2)", "7 9000000000 (1)", "9000000000 (1)"]
    assert fimi(numbers, what="rules") == ["9000000000 => 7 (1, 1, 1)"]
    names = sqlmine.mine([["whole milk", "tea", "a\nb"]], min_count=1, target="closed")
    assert fimi(names) == ['"a\\nb" tea "whole milk" (1)']
    groups = mine_groups({1: [["a"]], 2: [["b"]]}, min_count=1)
    assert fimi(groups, group={"store": "2"}) == ["b (1)"]
    with pytest.raises(sqlmine.InputError, match=r'group=\{"store": VALUE'):
        fimi(groups)


@pytest.mark.parametrize("name", ["long.csv", "long.parquet", "long.txt"])
def test_many_batches_of_long_rows_are_written_whole(name):
    items = [f"{number} " + "x" * 600 for number in range(13)]
    assert sqlmine.export(sqlmine.mine([items], min_count=1), name) == 8191
    if name.endswith("parquet"):
        assert pq.read_metadata(name).num_rows == 8191
    else:
        assert len(set(Path(name).read_bytes().splitlines())) == 8191 + name.endswith("csv")


def test_an_empty_result_keeps_its_columns():
    result = sqlmine.mine([["a"]], min_count=2)
    assert [sqlmine.export(result, name) for name in ("a.parquet", "a.csv", "a.txt")] == [0, 0, 0]
    assert "items" in pq.read_table("a.parquet").column_names
    assert '"items"' in Path("a.csv").read_text("utf-8")


@pytest.mark.parametrize("name", ["old.csv", "old.parquet"])
def test_a_failed_export_leaves_the_old_file(name, no_bytecode):
    commands.sqlmine("mine", *commands.SALES, "--min-count", 2)
    Path(name).write_text("old")
    Path(name).chmod(0o640)
    small_files = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))  # noqa: E731
    process = commands.start("export", "sales", "--out", name, preexec_fn=small_files)
    assert f"Could not write {name}" in process.communicate()[1]
    assert (process.returncode, Path(name).read_text()) == (1, "old")
    assert {path.name for path in Path().iterdir()} == {name, "results.duckdb"}
    commands.sqlmine("export", "sales", "--out", name)
    assert Path(name).stat().st_size > 5000
    assert Path(name).stat().st_mode & 0o777 == 0o640


def test_only_a_dead_writers_draft_is_swept():
    with new_locked_file(Path()) as live:
        new_locked_file(Path()).close()  # as by a killed export
        sqlmine.export(sqlmine.mine([["a"]], min_count=1), "other.csv")
    assert {path.name for path in Path().iterdir()} == {live.name, "other.csv"}


def test_refusals():
    commands.sqlmine("mine", *commands.SALES, "--min-count", 200)
    for arguments, message in [
        (["--what", "rules"], "Mine it with --min-confidence"),
        (["--what", "runs"], "--what must be"),
        (["--out", "a.xlsx"], "tells no format"),
        (["--out", "absent/a.csv"], "Cannot write absent/a.csv"),
        (["--out", ".", "--format", "csv"], "not a regular file"),
        (["--out", "results.duckdb", "--format", "csv"], "is a database"),
        (["--db", "absent.duckdb"], "absent.duckdb"),
    ]:
        assert message in commands.sqlmine("export", "sales", *arguments, status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["results.duckdb"]
