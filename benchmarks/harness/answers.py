"""Baskets from FIMI files, and digests of itemsets that any tool's output can be reduced to."""

import csv
import itertools
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

_PRIME = 1_000_003


class Digest(NamedTuple):
    """The answer columns of expected.csv."""

    itemsets: int
    sum_count: int
    sum_size: int
    checksum: int


class Known(NamedTuple):
    dataset: str
    target: str
    min_count: int
    digest: Digest


def known_answers(data: Path, suite: str = "benchmark") -> list[Known]:
    """Those of the data sets that are at hand."""
    with (Path(__file__).parents[1] / "expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["suite"] == suite]
    rows = [row for row in rows if (data / "fimi" / f"{row['dataset']}.dat").exists()]
    return [
        Known(
            row["dataset"],
            row["target"],
            int(row["min_count"]),
            Digest(*(int(row[name]) for name in Digest._fields)),
        )
        for row in rows
    ]


def fimi_lists(path: Path) -> list[list[int]]:
    lines = (line.split() for line in path.read_text().splitlines())
    return [list(map(int, line)) for line in lines if line]


def fimi_arrow(path: Path):
    """A table with the list column `items`."""
    import pyarrow as pa

    return pa.table({"items": pa.array(fimi_lists(path), pa.list_(pa.int32()))})


def digest_lists(itemsets: Sequence[tuple[Sequence, int]]) -> Digest:
    """Of pairs (items, count)."""
    items = itertools.chain.from_iterable(items for items, _ in itemsets)
    if itemsets and isinstance(itemsets[0][0][0], str):
        items = map(_number, items)
    return _digest(
        np.fromiter(items, np.int64),
        np.fromiter((len(items) for items, _ in itemsets), np.int64),
        np.fromiter((count for _, count in itemsets), np.int64),
    )


def digest_arrow(itemsets) -> Digest:
    """Of a table or a reader with the columns `items` and `count`."""
    batches: Iterable = itemsets.to_batches() if hasattr(itemsets, "to_batches") else itemsets
    parts = [Digest(0, 0, 0, 0)]
    for batch in batches:
        sizes = batch["items"].value_lengths().to_numpy()
        parts.append(_digest(_numbers(batch["items"].flatten()), sizes, batch["count"].to_numpy()))
    return Digest(*map(sum, zip(*parts, strict=True)))


def digest_stored(name: str, db: str | Path) -> Digest:
    import sqlmine

    with sqlmine.open(name, str(db)).stream("SELECT items, count FROM itemsets") as reader:
        return digest_arrow(reader)


def _numbers(items) -> np.ndarray:
    import pyarrow as pa

    if pa.types.is_integer(items.type):
        return items.to_numpy().astype(np.int64)
    coded = items.dictionary_encode()
    numbers = np.fromiter(map(_number, coded.dictionary.to_pylist()), np.int64)
    return numbers[coded.indices.to_numpy()]


def _number(item: int | str) -> int:
    return zlib.crc32(item.encode()) if isinstance(item, str) else item


def _digest(items: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> Digest:
    if not len(sizes):
        return Digest(0, 0, 0, 0)
    starts, terms = np.cumsum(sizes) - sizes, (items + 1) % _PRIME
    squares = np.add.reduceat(terms * terms, starts) % _PRIME
    sums = np.add.reduceat(terms, starts) % _PRIME
    checksum = squares * sums % _PRIME * (counts % _PRIME) % _PRIME
    return Digest(len(sizes), int(counts.sum()), int(sizes.sum()), int(checksum.sum()))
