"""What is refused before Spark starts."""

import sys

import pytest

from tests.commands import SALES, sqlmine, start

SPARK = ["--spark", "local[1]"]
RUN_AND_LOOK = """
import sys, sqlmine
assert sqlmine.mine([[1, 2]], min_count=1).itemsets().num_rows == 3
sqlmine.to_spark
assert not {"pyspark", "py4j"} & sys.modules.keys()
"""


@pytest.fixture(autouse=True)
def _without_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (SPARK, "pip install 'sqlmine[spark]'"),
        ([*SPARK, "--top-k", 5], "--top-k moves its threshold"),
        ([*SPARK, "--penalty", 0.5], "--spark needs --algorithm lcm"),
        ([*SPARK, "--db", "shop.duckdb"], "through Spark's driver"),
        ([*SPARK, "--out-parquet", "new", "--name", "x"], "a folder and no database"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(flags, message, tmp_path):
    assert message in sqlmine("mine", *SALES, "--min-count", 5, *flags, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_run_on_one_machine_imports_no_pyspark():
    process = start(python=("-c", RUN_AND_LOOK))
    _, errors = process.communicate()
    assert process.returncode == 0, errors
