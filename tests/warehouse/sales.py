"""Sales of ten days, and what a naive count finds in them."""

import random
from collections import Counter, defaultdict
from datetime import date
from itertools import combinations
from pathlib import Path

import pyarrow as pa

import sqlmine

LONG = {"basket": "order_id", "item": "sku"}
MINE = {**LONG, "min_count": 2, "max_size": 2}
FLAGS = ["--basket", "order_id", "--item", "sku", "--min-count", 2, "--max-size", 2]


def sales(orders=200, seed=0):
    draw = random.Random(seed)
    rows = [
        {"order_id": order, "sku": f"sku {sku}", "day": date(2026, 1, 1 + order * 10 // orders)}
        for order in range(orders)
        for sku in draw.sample(range(12), 3)
    ]
    return pa.Table.from_pylist(rows)


def naive(table, keep=lambda row: True):
    baskets = defaultdict(set)
    for row in filter(keep, table.to_pylist()):
        baskets[row["order_id"]].add(row["sku"])
    counts = Counter(
        frozenset(items)
        for basket in baskets.values()
        for size in (1, 2)
        for items in combinations(basket, size)
    )
    return {items: count for items, count in counts.items() if count >= 2}


def found(result):
    return {frozenset(row["items"]): row["count"] for row in result.itemsets().to_pylist()}


def logged():
    return str(sqlmine.runs().to_pylist()) if Path("results.duckdb").exists() else ""


def mined(source, **options):
    return found(sqlmine.mine(source, **MINE | options))
