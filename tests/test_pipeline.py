"""What holds for a whole run, whichever miner and database it takes."""

import gc
import json
import random
import subprocess
import sys
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlmine
from sqlmine.miners.lcm import output
from tests import naive
from tests.jobs.support import found, load


@pytest.fixture(params=["lcm", "sam in duckdb", "sam in postgres"])
def placed(request, tmp_path):
    """Puts a table where its miner should find it, and gives the arguments that name both."""

    def place(table):
        if request.param == "lcm":
            return {"source": table}
        location = str(tmp_path / "shop.duckdb")
        if "postgres" in request.param:
            location = request.getfixturevalue("postgres_url")
        load(location, "lines", table)
        return {"source": "lines", "db": location, "algorithm": "sam"}

    return place


@pytest.mark.parametrize("lists", [False, True])
def test_large_baskets_are_left_out(placed, lists):
    rng = random.Random(lists)
    baskets = [rng.choices("abcdefg", k=rng.randint(1, 9)) for _ in range(60)]
    weights = [rng.choice([0, 1, 3]) for _ in baskets]
    rows = [
        {"id": key, "sku": sku, "times": weights[key]}
        for key, basket in enumerate(baskets)
        for sku in ([basket] if lists else basket)
    ]
    options = placed(pa.Table.from_pylist(rows)) | {"item": "sku", "weight": "times"}
    options |= {"basket": None if lists else "id", "max_basket_size": 3}
    result = sqlmine.mine(**options, min_support=0.1, exclude_item="g")
    kept = [w * (len(set(b) - {"g"}) <= 3) for b, w in zip(baskets, weights, strict=True)]
    assert found(result) == naive.itemsets(baskets, kept, min_support=0.1, exclude_item="g")
    assert result.run.baskets == sum(kept) < sum(weights)

    options.pop("algorithm", None)
    kept = [w * (len(set(b)) <= 3) for b, w in zip(baskets, weights, strict=True)]
    [row] = sqlmine.count(**options, itemsets=[["a"]]).to_pylist()
    count = naive.count(baskets, "a", kept)
    assert (row["count"], row["support"]) == (count, count / sum(kept))


def test_items_that_are_named_in_vain_are_remarked_on(placed):
    options = placed(pa.table({"sku": [["tea", "milk", "bag"]] * 2 + [["jam"]]}))
    options |= {"item": "sku", "min_count": 2, "min_confidence": 0.5}
    with warnings.catch_warnings(action="error"):
        sqlmine.mine(**options, require_item="tea", exclude_item=["bag", "jam"], consequent="milk")
    for option in ("require_item", "exclude_item", "consequent"):
        with pytest.warns(UserWarning, match=f"{option}.*'Milk' is not in the data.*mean 'milk'"):
            sqlmine.mine(**options, **{option: "Milk"})


@pytest.mark.parametrize("target", ["all", "maximal"])
def test_a_hopeless_threshold_is_refused_early_with_one_that_works(target, monkeypatch):
    rng, listed = random.Random(0), []
    baskets = [[item for item in range(60) if rng.random() < 0.5] for _ in range(400)]
    expand = output.Cubes.expand
    monkeypatch.setattr(output, "_LEAST_TO_LOOK_AHEAD", 0)
    monkeypatch.setattr(
        output.Cubes, "expand", lambda cubes: listed.append(cubes.itemsets.sum()) or expand(cubes)
    )
    options = {"target": target, "max_itemsets": 1_000_000}
    with pytest.raises(sqlmine.LimitError, match=r"min_count=\d+") as refusal:
        sqlmine.mine(baskets, min_count=8, **options)
    assert sum(listed) < 200_000
    advised = int(str(refusal.value).partition("min_count=")[2].split()[0])
    assert sqlmine.mine(baskets, min_count=advised, **options).run.itemsets > 1000


def test_a_second_run_keeps_to_the_memory_limit(tmp_path):
    """Long names, rules, and a threshold that leaves many items and rules behind."""
    rng = np.random.default_rng(0)
    names = pa.array([f"{number:058}" for number in range(20_000)])
    items = np.minimum(rng.zipf(1.25, 3_000_000), 10**6) * 7919 % len(names)
    table = pa.table({"id": rng.integers(300_000, size=len(items)), "sku": names.take(items)})
    pq.write_table(table, tmp_path / "sales.parquet")
    command = [sys.executable, "-m", "sqlmine", "mine", "sales.parquet", "--basket=id"]
    command += ["--item=sku", "--min-confidence=0.3", "--memory-limit=512MB", "--json"]
    for count in (100, 130):
        done = subprocess.run(
            [*command, f"--min-count={count}"], cwd=tmp_path, capture_output=True, check=True
        )
    assert json.loads(done.stdout)["peak_memory"] < 512 * 2**20
    gone = "SELECT count(*) AS rows, count(new_count) AS counted FROM rules WHERE change = 'gone'"
    [row] = sqlmine.diff("sales", tmp_path / "results.duckdb").sql(gone).to_pylist()
    assert row["rows"] == row["counted"] > 1000


@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 40},
        {"min_count": 40, "target": "closed", "min_confidence": 0.5},
        {"min_count": 40, "target": "maximal"},
        {"min_count": 40, "associations": True},
        {"min_count": 40, "algorithm": "sam"},
        {"top_k": 5000},
    ],
    ids=str,
)
def test_a_dropped_result_frees_its_memory_without_the_garbage_collector(options):
    held = np.random.default_rng(0).random((1000, 18)) < 0.5
    baskets = pa.table({"items": [np.flatnonzero(row) for row in held]})
    gc.collect()
    gc.disable()
    try:
        before = pa.total_allocated_bytes()
        size = sqlmine.mine(baskets, item="items", **options).itemsets().nbytes
        assert pa.total_allocated_bytes() - before < size / 10
    finally:
        gc.enable()
