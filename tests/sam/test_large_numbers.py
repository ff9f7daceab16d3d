"""Numbers at the edges of 32 and 64 bits, which the work tables keep as narrow as they can."""

import random

import pyarrow as pa
import pytest

from sqlmine.miners.sam import miner
from sqlmine.miners.sam.work import Work
from tests import naive
from tests.sam.support import PAPER, as_lists, found


@pytest.mark.parametrize("first", [-(2**63), -(2**31) - 1, 2**31 - len(PAPER) + 1])
def test_basket_keys_of_any_size(location, first):
    rows = [{"key": first + n, "items": item} for n, basket in enumerate(PAPER) for item in basket]
    itemsets = found(location, pa.Table.from_pylist(rows), basket="key", min_count=2)
    assert itemsets == naive.itemsets(PAPER, min_count=2)


@pytest.mark.parametrize("target", ["all", "closed"])
def test_a_level_with_many_millions_of_prefixes(location, target, monkeypatch):
    select = Work.select

    def numbered_from_high(work, step, **given):
        statement = select(work, step, **given)
        if step == "children":
            return statement.replace("row_number()", f"{2**30} + row_number()")
        return statement

    monkeypatch.setattr(Work, "select", numbered_from_high)
    monkeypatch.setattr(miner, "MASK_BITS", 4)
    rng = random.Random(0)
    baskets = [rng.sample(range(7), 5) for _ in range(12)]
    options = {"min_count": 2, "target": target}
    assert found(location, as_lists(baskets), **options) == naive.itemsets(baskets, **options)
