"""Random baskets of several shapes, and LCM run with as little memory as a test likes."""

import random

import pyarrow as pa

from sqlmine.miners.lcm import open_lcm
from sqlmine.options import Options
from sqlmine.refusals import check_baskets
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source
from tests.mined import itemsets_by_group


class Cramped(Workspace):
    """A budget far below the least --memory-limit makes tiny data spill and split."""

    def __init__(self, bytes_, **options):
        super().__init__(Options.parse(options))
        self.bytes = bytes_

    def budget(self):
        return self.bytes or super().budget()


def found_by_group(source, budget=None, **options):
    """{group key: {itemset: count}}, and the catalog."""
    batches = []
    with (
        Cramped(budget, **options) as workspace,
        open_source(source, workspace) as opened,
        open_lcm(opened, workspace) as miner,
    ):
        check_baskets(miner.catalog)
        miner.mine(batches.append)
    return itemsets_by_group(batches, miner.catalog), miner.catalog


def found(source, budget=None, **options):
    return found_by_group(source, budget, **options)[0].get((), {})


def as_table(baskets, weights=None):
    columns = {"items": pa.array(baskets, pa.list_(pa.int64()))}
    return pa.table(columns | ({"w": weights} if weights else {}))


def tiny(rng):
    items = rng.randint(1, 9)
    density = rng.random()
    baskets = [
        [item for item in range(items) if rng.random() < density] for _ in range(rng.randint(1, 25))
    ]
    return baskets, rng.randint(1, 4)


def sparse(rng):
    """Too many items for bitmaps at the top, and below it too for the most common ones."""
    items = range(rng.choice([150, 900]))
    popularity = [1 / (rank + 1) for rank in items]
    baskets = [rng.choices(items, popularity, k=rng.randint(0, 6)) for _ in range(1500)]
    return baskets, rng.randint(2, 3)


def hubs(rng):
    """Items that go with hundreds of others keep their conditional databases sparse."""
    baskets = []
    for _ in range(1200):
        common = [hub for hub in range(4) if rng.random() < 0.7]
        baskets.append([*common, 4, *rng.sample(range(5, 300), 2)][rng.random() < 0.1 :])
    return baskets, 2


def dense(rng):
    """Tall enough that reduction through row masks pays."""
    shares = [rng.uniform(0.3, 0.95) for _ in range(11)]
    baskets = [[i for i, share in enumerate(shares) if rng.random() < share] for _ in range(1500)]
    twins = [
        basket + [20] * (0 in basket) + [21] * (1 in basket or 2 in basket) for basket in baskets
    ]
    return twins, rng.choice([60, 150])


def wide(rng):
    """Dense, with more live items than one mask holds."""
    models = [rng.sample(range(90), 7) for _ in range(40)]
    baskets = [[i for i in rng.choice(models) if rng.random() < 0.9] for _ in range(700)]
    return [basket + rng.sample(range(90), 2) for basket in baskets], 4


SHAPES = {shape.__name__: shape for shape in (tiny, sparse, hubs, dense, wide)}


def sample(shape, seed):
    return SHAPES[shape](random.Random(f"{shape}{seed}"))
