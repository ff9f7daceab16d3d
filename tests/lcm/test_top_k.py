"""Top-k keeps the cubes of its search, or else searches again. Both must give the same."""

import numpy as np
import pyarrow as pa
import pytest

from sqlmine.mined import Finished
from sqlmine.miners.lcm import open_lcm, top_k
from sqlmine.sources import open_source
from tests import naive
from tests.lcm.support import Cramped, as_table, found_by_group, sample
from tests.mined import itemsets_by_group


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
@pytest.mark.parametrize("keeping", [True, False])
def test_groups_that_fill_in_different_rounds(target, keeping, monkeypatch):
    if not keeping:
        monkeypatch.setattr(top_k, "_CUBES_PER_ITEMSET", -(2**16))
    stores = [sample(shape, 1)[0][:150] for shape in ("dense", "wide", "hubs", "tiny")]
    rows = [{"store": n, "items": basket} for n, store in enumerate(stores) for basket in store]
    options = {"min_count": 2, "target": target, "top_k": 12, "min_size": 3}
    expected = {(n,): naive.itemsets(store, **options) for n, store in enumerate(stores)}
    groups, _ = found_by_group(
        pa.Table.from_pylist(rows), item="items", group_by="store", threads=2, **options
    )
    assert groups == {key: itemsets for key, itemsets in expected.items() if itemsets}


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
def test_a_run_that_keeps_its_cubes_resumes_one_that_did_not(target, monkeypatch):
    baskets, min_count = sample("sparse", 0)
    options = {"min_count": min_count, "target": target, "top_k": 100}
    batches, finished = [], np.empty(0, np.int32)
    for broken in (True, False):
        monkeypatch.setattr(top_k, "_CUBES_PER_ITEMSET", -(2**16) if broken else 8)
        with (
            Cramped(None, item="items", **options) as workspace,
            open_source(as_table(baskets), workspace) as source,
            open_lcm(source, workspace) as miner,
        ):
            for codes in miner.mine_in_steps(batches.append, Finished(finished, batches), waves=3):
                if broken:
                    finished = codes
                    assert 0 < len(finished) < len(miner.catalog.count)
                    break
    assert itemsets_by_group(batches, miner.catalog)[()] == naive.itemsets(baskets, **options)
