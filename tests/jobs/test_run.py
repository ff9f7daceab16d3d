import json
import os
import random
import weakref
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sqlalchemy.engine import make_url

import sqlmine
from sqlmine.cli import main
from sqlmine.engines import connect
from sqlmine.jobs import JobsFailed
from tests import naive
from tests.jobs.support import found, load, statuses, write_jobs

LINES = {"id": [1, 1, 2, 2, 3], "sku": list("ababc"), "tag": ["x"] * 4 + ["it's"]}
COLUMNS = {"basket": "id", "item": "sku", "min_count": 1}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "b.dat").write_text("1 2\n1 2\n1 3\n")
    pq.write_table(pa.table(LINES), tmp_path / "lines.parquet")
    return tmp_path


def run_one(path, **arguments):
    [outcome] = sqlmine.run(path, **arguments)
    return outcome


def test_jobs_share_defaults_and_paths_start_at_the_file(folder, capsys):
    exports = ["all.parquet", {"out": "rules.csv", "what": "rules"}]
    path = write_jobs(
        folder,
        {"source": "b.dat", "min_count": 2},
        first={"min-confidence": 1, "exports": exports},
        second={"source": "SELECT * FROM 'lines.parquet'", **COLUMNS, "name": "other"},
    )
    before = Path.cwd()
    assert main(["run", path]) == 0
    printed = capsys.readouterr()
    assert "first: done as run 1 (baskets 3, itemsets 3, rules 1)" in printed.out
    assert all(line[:4].isdigit() and "\x1b" not in line for line in printed.err.splitlines())
    assert Path.cwd() == before
    assert pq.read_table(folder / "all.parquet").num_rows == 3
    assert len((folder / "rules.csv").read_text().splitlines()) == 2
    assert found(sqlmine.open("other", folder / "results.duckdb")) == naive.itemsets(
        ["ab", "ab", "c"]
    )


def test_a_failed_job_does_not_stop_the_others(folder, capsys):
    path = write_jobs(
        folder,
        {"source": "b.dat", "min_count": 1},
        lost={"source": "missing.dat"},
        large={"max_itemsets": 1},
        sound={},
    )
    assert main(["run", path, "--json", "-q"]) == 1
    outcomes = json.loads(capsys.readouterr().out)
    assert [(each["status"], each["exit_status"]) for each in outcomes] == [
        ("failed", 2),
        ("failed", 3),
        ("done", 0),
    ]
    assert main(["run", path, "large", "sound"]) == 3
    with pytest.raises(JobsFailed, match="Job lost failed") as failure:
        sqlmine.run(path, ["lost", "sound"])
    assert [each.status for each in failure.value.outcomes] == ["failed", "skipped"]
    assert statuses("large", folder / "results.duckdb") == ["failed"] * 2


def test_a_failed_job_frees_its_memory_before_the_next(folder, monkeypatch):
    arrays = []

    def fail(*_):
        assert not any(array() is not None for array in arrays)
        held = np.ones(8)
        arrays.append(weakref.ref(held))
        raise MemoryError

    monkeypatch.setattr("sqlmine.jobs.mining._resume", fail)
    with pytest.raises(JobsFailed) as failure:
        sqlmine.run(write_jobs(folder, {"source": "b.dat", "min_count": 1}, one={}, two={}))
    assert [type(each.error) for each in failure.value.outcomes] == [MemoryError] * 2


JOB = '[jobs.a]\nsource = "b.dat"\nmin_count = 1\n'
QUERY = "[jobs.a]\nmin_count = 1\nbasket = 'id'\nitem = 'sku'\nsource = \"FROM 'lines.parquet' "


@pytest.mark.parametrize("check", [[], ["--check"]])
@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (JOB + "min_suport = 0.1", [], "Did you mean 'min_support'?"),
        (JOB + "min-count = 2", [], "sets min_count twice"),
        (JOB + "min_support = 1%", [], "not valid TOML"),
        (JOB + "target = 'shut'", [], "one of all, closed"),
        (JOB + "out = '${SQLMINE_NOT_SET}'", [], "SQLMINE_NOT_SET is not set"),
        (JOB + "out = 'none/r.duckdb'", [], "Cannot write"),
        (JOB + "exports = [{ ou = 'x.csv' }]", [], "Did you mean 'out'?"),
        (JOB + "exports = [{ out = 'x.csv', what = 'rules' }]", [], "Mine it with min_confidence"),
        (JOB + "exports = ['x.pdf']", [], "tells no format"),
        (JOB + "exports = ['none/x.csv']", [], "Cannot write none/x.csv"),
        (JOB + "require_item = 'tea'", [], "require_item = 'tea'"),
        (JOB, ["b"], "no job 'b'"),
        (JOB, ["--param", "day"], "NAME=VALUE"),
        (JOB.replace("jobs", "job"), [], "Did you mean 'jobs'?"),
        (JOB.replace("[jobs.a]", "[[jobs]]"), [], "must be a table"),
        (JOB.replace("[jobs.a]", ""), [], "below [defaults]"),
        (JOB.replace("b.dat", "c.dat"), [], "c.dat"),
        ("[defaults]\nbaskets = 'x'\n" + JOB, [], "Did you mean 'basket'?"),
        ("[jobs.a]\nmin_count = 1", [], "needs a source"),
        ("", [], "has no jobs"),
        (QUERY.replace("'sku'", "'skew'") + '"', [], "skew"),
        (QUERY + 'WHERE tag = $tag"', [], "--param tag=VALUE"),
        (QUERY + 'WHERE tag = $tag"', ["--param", "tga=x"], "Did you mean 'tag'?"),
        (QUERY + "WHERE tag = '$tag'\"", ["--param", "tag=x"], "without quotes"),
        (QUERY + "WHERE tag = '${HOME}'\"", [], "Nothing is pasted into a query"),
    ],
)
def test_a_bad_job_gets_one_message_and_writes_nothing(
    folder, capsys, text, arguments, message, check
):
    (folder / "jobs.toml").write_text(text)
    assert main(["run", str(folder / "jobs.toml"), "-q", *arguments, *check]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert len(list(folder.iterdir())) == 3


def test_the_working_directory_stays_and_no_path_starts_there(
    folder, tmp_path_factory, monkeypatch
):
    monkeypatch.chdir(elsewhere := tmp_path_factory.mktemp("elsewhere"))
    pq.write_table(pa.table({"id": [1], "sku": ["decoy"]}), "lines.parquet")
    (folder / "p.csv").write_text("item,penalty\n2,0.5\n")
    seen = set()

    class Watch(sqlmine.Progress):
        def phase(self, name, total=None):
            seen.add(Path.cwd())

    path = write_jobs(
        folder,
        {"min_count": 1, "work_dir": "work"},
        file={"source": "b.dat", "penalties": "p.csv", "exports": ["all.csv"]},
        glob={"source": "l*.parquet", **COLUMNS},
        query={"source": "FROM 'lines.parquet'", **COLUMNS},
    )
    file, glob, query = (each.result for each in sqlmine.run(path, progress=Watch()))
    assert found(glob) == found(query) == naive.itemsets(["ab", "ab", "c"])
    assert file.run.source == str(folder / "b.dat")
    assert query.run.source == f"{folder}: ( FROM 'lines.parquet' )"
    assert seen == {elsewhere} and os.listdir() == ["lines.parquet"]  # noqa: PTH208
    assert (folder / "all.csv").exists() and (folder / "work").is_dir()


def test_a_variable_is_recorded_by_its_name(folder, monkeypatch):
    source = "FROM 'lines.parquet' WHERE id <> CAST($key AS int)"
    job = {"source": source, "params": {"key": "${KEY}"}, "basket": "${ID}", "max_size": "${SIZE}"}
    path = write_jobs(folder, a=COLUMNS | job)
    monkeypatch.setenv("ID", "id")
    monkeypatch.setenv("SIZE", "2")
    for key in ("987654321", "3"):
        monkeypatch.setenv("KEY", key)
        outcome = run_one(path)
        options = outcome.result.run.options
        assert outcome.status == "done"
        assert (options["params"], options["basket"]) == ({"key": "${KEY}"}, "${ID}")
        assert options["max_size"] == 2
    monkeypatch.setenv("KEY", "hunter2")
    with pytest.raises(JobsFailed, match=r"\$\{KEY\}") as failure:
        run_one(path)
    told = f"{failure.value} {sqlmine.runs('a', folder / 'results.duckdb').to_pylist()}"
    assert "hunter2" not in told and "987654321" not in told


@pytest.mark.parametrize("out", ["b.dat", "p.csv", "lines.parquet", "jobs.toml"])
def test_an_export_over_an_input_is_refused_before_mining(folder, out):
    (folder / "p.csv").write_text("item,penalty\n2,0.5\n")
    exports = [{"out": out, "format": "csv"}]
    first = {"source": "b.dat", "min_count": 1, "penalties": "p.csv", "exports": exports}
    path = write_jobs(folder, first=first, other={"source": "FROM 'lines.parquet'", **COLUMNS})
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(JobsFailed, match="Pass another out"):
        sqlmine.run(path, "first")
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize(
    "job",
    [
        {"source": "lines", "db": "db.duckdb"},
        {"source": """FROM "lines" WHERE tag IS DISTINCT FROM ''""", "db": "db.duckdb"},
        {"source": "data", "exports": ["data/_exports/all.csv"]},
    ],
)
def test_exports_near_an_input_are_written_again(folder, job):
    load(str(folder / "db.duckdb"), "lines", pa.table(LINES))
    (folder / "lines").mkdir()
    (folder / "data" / "_exports").mkdir(parents=True)
    (folder / "lines.parquet").move_into(folder / "data")
    path = write_jobs(folder, a={"exports": ["lines/all.csv"], **COLUMNS, **job})
    assert [run_one(path, fresh=True).status for _ in range(2)] == ["done"] * 2


def test_a_job_exports_recommendations(folder):
    (folder / "past.dat").write_text("1 2\n1 2\n1 3\n")
    (folder / "carts.dat").write_text("1\n3\n")
    offers = {"what": "recommendations", "top": 1}
    exports = [
        {"out": "own.parquet", **offers},
        {"out": "o.parquet", "source": "carts.dat", **offers},
    ]
    job = {"source": "past.dat", "min_count": 1, "min_confidence": 0.3, "exports": exports}
    assert run_one(write_jobs(folder, a=job)).exports == ["own.parquet", "o.parquet"]
    assert pq.read_table(folder / "own.parquet")["item"].to_pylist() == [3, 3, 2]
    assert pq.read_table(folder / "o.parquet")["item"].to_pylist() == [2, 1]
    for export, message in [
        ({"out": "carts.dat", "format": "csv", "source": "carts.dat", **offers}, "another out"),
        ({"out": "o.txt", **offers}, "parquet"),
        ({"out": "o.csv", "top": 1}, "Only an export"),
    ]:
        with pytest.raises(JobsFailed, match=message):
            sqlmine.run(write_jobs(folder, a=job | {"exports": [export]}), check=True)


def test_a_job_may_mine_what_another_exports(folder):
    first = {"source": "b.dat", "exports": ["all.parquet"]}
    path = write_jobs(
        folder, {"min_count": 1}, a=first, b={"source": "all.parquet", "item": "items"}
    )
    for status in ("done", "skipped"):
        assert [each.status for each in sqlmine.run(path)] == [status] * 2


def test_a_file_saved_on_windows_is_read(folder):
    (folder / "jobs.toml").write_bytes(JOB.replace("\n", "\r\n").encode("utf-8-sig"))
    assert run_one(folder / "jobs.toml").status == "done"


def test_check_mines_and_records_nothing(tmp_path, location):
    load(location, "lines", pa.table(LINES))
    path = write_jobs(tmp_path, a={"db": location, "source": "lines", **COLUMNS})
    assert run_one(path, check=True).status == "checked"
    with pytest.raises(sqlmine.InputError, match="No run is recorded"):
        sqlmine.runs(None, location)
    load(location, "a_rules", pa.table(LINES))
    with pytest.raises(JobsFailed, match="did not create"):
        run_one(path, check=True)


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_parameters_are_values(tmp_path, location, algorithm):
    load(location, "lines", pa.table(LINES))
    source = "SELECT * FROM lines WHERE tag = $tag AND id >= $id AND DATE '2024-03-01' >= $day"
    job = {"db": location, "source": source, "algorithm": algorithm, **COLUMNS}
    path = write_jobs(tmp_path, {"params": {"tag": "x", "id": 2}}, a=job)
    assert found(run_one(path, params={"day": "2024-02-29"}).result) == naive.itemsets(["ab"])
    assert main(["run", path, "--param", "tag=it's", "--param=id=1", "--param=day=2024-01-01"]) == 0
    result = sqlmine.open("a", location)
    assert found(result) == {("c",): 1}
    assert result.run.options["params"] == {"tag": "it's", "id": "1", "day": "2024-01-01"}


def test_a_password_comes_from_the_environment_and_goes_nowhere(
    folder, postgres_url, monkeypatch, capsys
):
    url, secret = make_url(postgres_url), "s3cr@t/:%#word"
    role = f"{url.database}_job"
    with connect(postgres_url) as database:
        database.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{secret}'")
        database.execute(f"GRANT ALL ON SCHEMA public TO {role}")
    out = f"postgresql://{role}:${{SECRET}}@{url.host}:{url.port}/{url.database}"
    path = write_jobs(folder, a={"source": "b.dat", "min_count": 1, "out": out})
    monkeypatch.setenv("SECRET", secret)
    assert main(["run", path, "--json"]) == 0
    monkeypatch.setenv("SECRET", secret + "?")
    assert main(["run", path, "--json"]) == 1
    assert "s3cr" not in str([capsys.readouterr(), sqlmine.runs("a", postgres_url).to_pylist()])


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_only_a_change_of_content_is_mined(tmp_path, location, algorithm):
    rows = [(1, "a"), (1, "b"), (2, "a"), (2, "c"), (3, None)]
    path = write_jobs(
        tmp_path, a={"db": location, "source": "lines", "algorithm": algorithm, **COLUMNS}
    )

    def status(rows):
        load(location, "lines", pa.table(list(zip(*rows, strict=True)), ["id", "sku"]))
        return run_one(path).status

    assert [status(rows), status(rows[::-1])] == ["done", "skipped"]
    for changed in (
        [(1, "a"), (2, "b"), (2, "a"), (1, "c"), (3, None)],  # two items trade baskets
        [*rows[:4], (3, "")],
        [*rows[:4], (3, "NULL")],
        [*rows[:4], (3, "NULL"), (3, "NULL"), (3, "NULL")],
    ):
        assert status(changed) == "done"
    assert statuses("a", location) == ["done", "skipped"] + ["done"] * 4


def test_files_count_by_their_rows_and_not_their_order_dates_or_encoding(tmp_path):
    rng = random.Random(1)
    baskets = [rng.sample([*"abcd", None, "a long name"], rng.randrange(4)) for _ in range(60)]
    (tmp_path / "in").mkdir()
    path = write_jobs(tmp_path, a={"source": "in", "item": "sku", "min_count": 2})

    def status(*parts, **writing):
        for number, part in enumerate(parts):
            file = tmp_path / "in" / f"{number}.parquet"
            pq.write_table(pa.table({"sku": part}), file, **writing)
            os.utime(file, (0, 0))
        return run_one(path).status

    assert status(baskets) == "done"
    mirrored = [basket[::-1] for basket in baskets]
    assert status(mirrored[30:], mirrored[:30], use_dictionary=False) == "skipped"
    assert status([*baskets[30:], ["a"], ["b", "c"]], baskets[:30]) == "done"
    assert status([*baskets[30:], ["a", "b"], ["c"]], baskets[:30]) == "done"
    assert status([*baskets[30:], ["a", "b"], ["c"], []], baskets[:30]) == "done"


def test_what_else_a_skip_depends_on(folder, monkeypatch):
    job = {"source": "b.dat", "min_count": 1, "exports": ["all.csv"]}

    def status(fresh=False, **options):
        return run_one(write_jobs(folder, a=job | options), fresh=fresh).status

    assert status() == "done"
    (folder / "all.csv").unlink()
    assert status(threads=1, memory_limit="600MB") == "skipped"
    assert (folder / "all.csv").exists()
    assert status(fresh=True) == "done"
    with connect(str(folder / "results.duckdb")) as database:
        database.execute("DROP VIEW a_items")
    assert status() == "done"
    monkeypatch.setattr(sqlmine, "__version__", "next")
    assert status() == "done"
    assert status(min_confidence=0.5) == "done"
    for penalties, expected in [("2,0.5\n3,1", "done"), ("3,1\n2,.5", "skipped"), ("3,1", "done")]:
        (folder / "p.csv").write_text(f"item,penalty\n{penalties}\n")
        assert status(penalties="p.csv") == expected
