import datetime as dt
import decimal
import random
import uuid

import pyarrow as pa
import pytest

from sqlmine.errors import InputError, LimitError
from sqlmine.mined import Intake
from tests import naive
from tests.lcm.support import as_table, found, found_by_group, sample

LONG = {"basket": "basket", "item": "item"}
SPELLINGS = {
    "int8": (pa.int8(), lambda n: n - 50),
    "uint64": (pa.uint64(), lambda n: 2**64 - 1 - n * 2**40),
    "float": (pa.float32(), lambda n: n / 4 - 1),
    "text": (pa.string(), lambda n: "é" * (n % 11) + "\0" * (n // 11)),
    "long text": (pa.large_string(), lambda n: f"{'x' * 16}{n}"),
    "binary": (pa.binary(), lambda n: bytes(n)),
    "dictionary": (pa.dictionary(pa.int8(), pa.string()), lambda n: f"sku {n}"),
    "date": (pa.date32(), lambda n: dt.date(1969, 12, 1) + dt.timedelta(n)),
    "decimal": (pa.decimal128(30, 2), lambda n: decimal.Decimal(n * 2**70)),
    "uuid": (pa.uuid(), lambda n: uuid.UUID(int=n * 2**64 + 7)),
}


def in_pieces(table, rows):
    return pa.RecordBatchReader.from_batches(table.schema, table.to_batches(rows))


@pytest.mark.parametrize("kind", SPELLINGS)
def test_any_scalar_type_is_a_key_and_an_item(kind):
    arrow_type, spell = SPELLINGS[kind]
    for seed in range(4):
        baskets, min_count = sample("tiny", seed)
        rows = [(key, item) for key, b in enumerate(baskets) for item in [*b, *b[:1], None]]
        rows += [(None, 1), (None, None)]
        random.Random(seed).shuffle(rows)
        columns = [[None if n is None else spell(n) for n in c] for c in zip(*rows, strict=True)]
        table = pa.table([pa.array(column, arrow_type) for column in columns], names=list(LONG))
        groups, catalog = found_by_group(in_pieces(table, 30), min_count=min_count, **LONG)
        spelled = [[spell(item) for item in basket] for basket in baskets]
        assert groups.get((), {}) == naive.itemsets(spelled, min_count=min_count)
        assert catalog.baskets.tolist() == [len(baskets)]
        assert catalog.intake == Intake(len(rows), 2, len(baskets), sum(map(bool, baskets)))


@pytest.mark.parametrize("layout", ["long", "lists", "keyed lists"])
def test_spilling_changes_nothing(layout):
    """The item dictionary overflows, buckets go to disk, and some are split again."""
    baskets, _ = sample("sparse", 1)
    baskets = [[f"item {item}" for item in basket] for basket in baskets]
    baskets[0] = baskets[0] * 500 + ["item 1", "item 2"] * 500
    if layout == "long":
        rows = [{"basket": k, "item": i} for k, b in enumerate(baskets) for i in b or [None]]
    elif layout == "lists":
        rows = [{"item": basket or None} for basket in baskets]
    else:
        rows = [{"basket": k, "item": h} for k, b in enumerate(baskets) for h in (b[:2], b[2:])]
    random.Random(0).shuffle(rows)
    roles = {role: role for role in rows[0]}
    source = in_pieces(pa.Table.from_pylist(rows), 700)
    groups, catalog = found_by_group(source, 30_000, min_support=0.002, **roles)
    assert groups[()] == naive.itemsets(baskets, min_support=0.002)
    assert catalog.baskets.tolist() == [len(baskets)]
    assert catalog.intake.repeated_items == sum(len(b) - len(set(b)) for b in baskets)


def test_key_columns_do_not_run_together():
    table = pa.table({"a": ["x", "xy", "x"], "b": ["yz", "z", "yz"], "item": [1, 2, 3]})
    assert found(table, basket=["a", "b"], item="item", min_count=1, min_size=2) == {(1, 3): 1}


def test_floats_compare_as_in_sql():
    table = pa.table({"basket": [0.0, -0.0, float("nan"), -float("nan")], "item": [1, 2, 1, 2]})
    assert found(table, min_count=2, min_size=2, **LONG) == {(1, 2): 2}


def test_counts_pass_32_bits():
    table = as_table([[1, 2], [1, 2], [1]], [2**31, 2**52, 1])
    expected = {(1,): 2**52 + 2**31 + 1, (2,): 2**52 + 2**31, (1, 2): 2**52 + 2**31}
    assert found(table, item="items", weight="w", min_support=0.5) == expected


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, None, 1], "holds NULL"),
        ([1, 1, -2], "holds -2"),
        ([1, 3, 1], "weights 1 and 3"),
        ([2**62, 2**62, 2**62], "add up"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    table = pa.table({"basket": [1, 1, 2], "item": [1, 2, 1], "w": weights})
    with pytest.raises(InputError, match=message):
        found(table, weight="w", min_count=1, **LONG)


@pytest.mark.parametrize(("keys", "message"), [([], "empty"), ([None], "NULL in every row")])
def test_a_source_without_baskets_is_refused(keys, message):
    column = pa.array(keys, pa.int64())
    with pytest.raises(InputError, match=message):
        found(pa.table({"basket": column, "item": column}), min_count=1, **LONG)


def test_a_basket_too_large_for_memory_is_refused():
    table = pa.table({"basket": [1] * 1000, "item": range(1000)})
    with pytest.raises(LimitError, match="One basket holds"):
        found(table, 100_000, min_count=1, **LONG)
