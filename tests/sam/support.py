"""SaM run on a table of a real database."""

import itertools
from contextlib import contextmanager

import pyarrow as pa
import pytest

from sqlmine.engines import connect
from sqlmine.miners.sam import encoding, list_rounds, mask_rounds, miner, open_sam, rounds
from sqlmine.options import Options
from sqlmine.refusals import check_baskets
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source
from tests.mined import itemsets_by_group

PAPER = ["ad", "acde", "bd", "bcd", "bc", "abd", "bde", "bcde", "bc", "abd"]
_numbers = itertools.count()


def store(location, rows):
    name = f"table_{next(_numbers)}"
    with connect(location) as database:
        database.create_table(name, rows.schema)
        database.insert(name, rows.to_reader())
    return name


def as_lists(baskets, **columns):
    kind = pa.string() if any(isinstance(i, str) for b in baskets for i in b) else pa.int64()
    return pa.table({"items": pa.array(map(list, baskets), pa.list_(kind)), **columns})


@contextmanager
def opened(location, rows, **options):
    """With no location the rows are mined from memory. `rows` may name a stored table."""
    if location and not isinstance(rows, str):
        rows = store(location, rows)
    given = {"item": "items", "algorithm": "sam", "threads": 1, "db": location, **options}
    settings = Options.parse(given)
    with (
        Workspace(settings) as workspace,
        open_source(rows, workspace) as source,
        open_sam(source, workspace) as sam,
    ):
        check_baskets(sam.catalog)
        yield sam


def by_group(location, rows, **options):
    """{group key: {itemset: count}} and the catalog. With penalties: (count, weighted count)."""
    batches = []
    with opened(location, rows, **options) as sam:
        sam.mine(batches.append)
    return itemsets_by_group(batches, sam.catalog), sam.catalog


def found(location, rows, **options):
    return by_group(location, rows, **options)[0].get((), {})


def nearly(expected):
    return {itemset: pytest.approx(counts, abs=1e-9) for itemset, counts in expected.items()}


def cramp(monkeypatch, rng):
    """Short masks and small batches send tiny data down every path."""
    cells = rng.choice([40, 10**6, 10**6])
    monkeypatch.setattr(miner, "MASK_BITS", rng.choice([0, 3, 4, 63]))
    monkeypatch.setattr(rounds, "batch_cells", lambda workspace: cells)
    monkeypatch.setattr(mask_rounds, "FINISHING_ITEMS", rng.choice([0, 2, 8]))
    monkeypatch.setattr(encoding, "batch_cells", lambda workspace: rng.choice([100, 10**6]))
    monkeypatch.setattr(list_rounds, "_CELLS_THAT_REPAY_ROUNDS", rng.choice([0, 10**6]))
    monkeypatch.setattr(list_rounds, "_LONG_BASKET", rng.choice([0, 32]))


def random_baskets(rng, most_items=7):
    items = rng.randint(2, most_items)
    shares = [rng.uniform(0.2, 1.05) for _ in range(items)]
    baskets = [
        [i for i in range(items) if rng.random() < shares[i]] for _ in range(rng.randint(2, 20))
    ]
    twinned = rng.random() < 0.3
    return [basket + [items] * (twinned and 0 in basket) for basket in baskets]


def random_filters(rng):
    choices = {
        "min_size": rng.randint(2, 3),
        "max_size": rng.randint(3, 4),
        "require_item": rng.sample([0, 1, 3], rng.randint(1, 2)),
        "exclude_item": [2],
        "top_k": rng.choice([1, 3, 12, 1000]),
    }
    filters = {name: value for name, value in choices.items() if rng.random() < 0.3}
    if rng.random() < 0.2 and "min_size" not in filters:
        filters["max_size"] = rng.randint(1, 2)
    return filters


def random_groups(rng, most_items=7):
    """{group key: (baskets, weights)}, the same as a table, and the options that read it."""
    keys = rng.sample([None, "north", "south"], rng.choice([1, 1, 3]))
    weighted = rng.random() < 0.4
    groups, rows = {}, []
    for key in keys:
        baskets = random_baskets(rng, most_items)
        weights = [rng.randint(0, 3) if weighted else 1 for _ in baskets]
        groups[(key,) if len(keys) > 1 else ()] = baskets, weights
        rows += [(key, *row) for row in zip(baskets, weights, strict=True)]
    stores, baskets, weights = zip(*rows, strict=True)
    table = as_lists(baskets, store=pa.array(stores, pa.string()), times=weights)
    reading = {
        "group_by": "store" if len(keys) > 1 else None,
        "weight": "times" if weighted else None,
    }
    return groups, table, reading
