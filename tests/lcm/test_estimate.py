import json
import math

import numpy as np
import pyarrow as pa

import sqlmine
from sqlmine.baskets.sampling import sample_baskets
from sqlmine.cli import main
from sqlmine.sources import open_source
from tests import naive
from tests.lcm.support import Cramped, sample


def test_a_small_job_is_counted_to_two_digits(tmp_path, capsys):
    baskets, _ = sample("dense", 0)
    path = tmp_path / "baskets.dat"
    path.write_text("\n".join(" ".join(map(str, basket)) for basket in baskets))
    assert main(["estimate", str(path), "--min-count", "200", "--target", "closed", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["min_count"] for row in rows] == [800, 400, 200, 100]
    for row in rows:
        exact = len(naive.itemsets(baskets, min_count=row["min_count"], target="closed"))
        assert row["estimated_itemsets"] == float(f"{exact:.2g}")


def test_a_search_that_could_never_end_is_estimated():
    """Each basket lacks one item, so an itemset of size s has the count 40 - s."""
    baskets = [[item for item in range(40) if item != missing] for missing in range(40)]
    for row in sqlmine.estimate(baskets, min_count=8).to_pylist():
        exact = sum(math.comb(40, size) for size in range(1, 41 - row["min_count"]))
        assert exact / 3 < row["estimated_itemsets"] < exact * 3


def test_a_sample_holds_whole_baskets():
    keys = np.random.default_rng(0).permutation(np.arange(60_000) // 3)
    table = pa.table({"basket": keys, "item": np.arange(60_000)})
    reader = pa.RecordBatchReader.from_batches(table.schema, table.to_batches(1000))
    with (
        Cramped(None, basket="basket", item="item", min_count=1) as workspace,
        open_source(reader, workspace) as source,
    ):
        sampled, halvings = sample_baskets(source, 100_000, 62, workspace)
        keys = np.concatenate([batch["basket_0"].to_numpy() for batch in sampled.batches()])
    sizes = np.unique(keys, return_counts=True)[1]
    assert halvings == 4 and set(sizes) == {3} and 1000 < len(sizes) < 1500
