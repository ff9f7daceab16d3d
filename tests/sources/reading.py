"""Reads a source back as baskets, with no miner involved."""

import shlex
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


def skipped(given, **options):
    with opened(given, **options) as source:
        list(source.batches())
        return source.reading.skipped_rows


def options_of(words):
    """Options from the words of a command line."""
    given = defaultdict(list)
    for flag, value in zip(words[::2], words[1::2], strict=True):
        given[flag[2:].replace("-", "_")].append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in given.items()}


def suggested(refusal):
    """The options with which a refusal says that the source would be read, if it has any."""
    lines = [line for line in str(refusal).split("\n") if line.startswith("  --")]
    return options_of(shlex.split(lines[0])) if lines else None
