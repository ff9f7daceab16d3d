"""Reads a source back as baskets, with no miner involved."""

from collections import Counter, defaultdict
from contextlib import contextmanager

from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source

LONG = {"basket": "order_id", "item": "sku"}


@contextmanager
def opened(given, params=None, **options):
    parsed = Options.parse(options, needs_threshold=False)
    with Workspace(parsed) as workspace, open_source(given, workspace, params) as source:
        yield source


def rows(given, params=None, **options):
    with opened(given, params, **options) as source:
        found = []
        for batch in source.batches():
            batch.validate(full=True)
            found += batch.cast(source.schema).to_pylist()
        return found


def baskets(given, params=None, **options):
    """How often each set of items occurs."""
    grouped, weights = defaultdict(set), {}
    for position, row in enumerate(rows(given, params, **options)):
        item, weight = row.pop("item"), row.pop("weight", 1)
        keys = [value for name, value in row.items() if name.startswith("basket_")]
        if None not in keys:
            key = tuple(row.values()) if keys else position
            grouped[key].update(item if isinstance(item, list) else [item])
            weights[key] = weight
    counts = Counter()
    for key, items in grouped.items():
        counts[frozenset(items - {None})] += weights[key]
    return counts


def bag(*lists):
    return Counter(map(frozenset, lists))
