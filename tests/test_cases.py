"""Small cases that miners get wrong, for every algorithm and database."""

import itertools

import pyarrow as pa
import pytest

import sqlmine
from sqlmine.engines import connect, quote


@pytest.fixture(params=["lcm", "sam"])
def mine(request, location):
    """Mines baskets, or (key, item) rows, from a table of the database into the same one."""
    tables = (f"lines_{number}" for number in itertools.count())

    def run(baskets=(), rows=(), **options):
        rows = rows or [(key, item) for key, basket in enumerate(baskets) for item in basket]
        lines = pa.table(
            list(zip(*rows, strict=True)), names=["key", "item", "store"][: len(rows[0])]
        )
        table = next(tables)
        with connect(location) as database:
            database.create_table(quote(table), lines.schema)
            database.insert(quote(table), lines.to_reader())
        roles = {"db": location, "basket": "key", "item": "item"}
        return sqlmine.mine(table, algorithm=request.param, **roles, **options)

    return run


def counts(result):
    rows = result.itemsets().to_pylist()
    found = {"".join(row["items"]): row["count"] for row in rows}
    assert len(found) == len(rows)
    return found


CLOSED, MAXIMAL = {"target": "closed"}, {"target": "maximal"}
LETTERS = [chr(ord("A") + position) for position in range(30)]
CASES = {
    "float threshold": (
        ["ab"] * 7 + ["c"] * 93,
        {"min_support": 0.07},
        {"a": 7, "b": 7, "ab": 7, "c": 93},
    ),
    "count 1": (["ab", "ab", "c"], {"min_count": 1}, {"a": 2, "b": 2, "ab": 2, "c": 1}),
    "support 1": (["ab", "ab", "c"], {"min_support": 1.0}, {}),
    "item in every basket": (
        ["ab", "ab", "ac"],
        {"min_count": 1, **CLOSED},
        {"a": 3, "ab": 2, "ac": 1},
    ),
    "equal baskets, closed": (["wxyz"] * 2, {"min_count": 2, **CLOSED}, {"wxyz": 2}),
    "equal baskets, maximal": (["wxyz"] * 2, {"min_count": 2, **MAXIMAL}, {"wxyz": 2}),
    "repeated item": (["aab", "b"], {"min_count": 1}, {"a": 1, "b": 2, "ab": 1}),
    "a few long baskets": (
        ["ab"] * 5 + [LETTERS] * 2,
        {"min_count": 2, **CLOSED},
        {"ab": 5, "".join(LETTERS): 2},
    ),
    "leaf taken for maximal": (
        ["abc", "abc", "ad", "ad", "b"],
        {"min_count": 2, **MAXIMAL},
        {"abc": 2, "ad": 2},
    ),
    "maximal with a wrong count": (
        ["abc", "abc", "ab", "cd", "cd", "d"],
        {"min_count": 2, **MAXIMAL},
        {"abc": 2, "cd": 2},
    ),
}


def test_small_cases(mine):
    for kind, (baskets, options, expected) in CASES.items():
        assert counts(mine(baskets, **options)) == expected, kind


def test_closed_sets_do_not_depend_on_order(mine):
    for baskets in (["abc", "abc", "ab"], ["cba", "ba", "bca"], ["ab", "cab", "abc"]):
        assert counts(mine(baskets, min_count=2, **CLOSED)) == {"ab": 3, "abc": 2}


def test_no_hidden_length_cap(mine):
    assert len(counts(mine(["wxyz"] * 2, min_count=2))) == 15
    assert len(counts(mine([LETTERS[:11]] * 2, min_count=2))) == 2047


def test_null_items_keep_their_baskets(mine):
    result = mine(rows=[(1, "a"), (1, None), (2, None), (3, "a"), (None, "a")], min_count=2)
    assert counts(result) == {"a": 2}
    assert (result.run.baskets, result.run.null_items, result.run.null_baskets) == (3, 2, 1)


def test_sparse_large_ids_keep_their_type(mine):
    items = mine([[9_000_000_000, 7]] * 2, min_count=2).itemsets()["items"]
    assert items.type.value_type == pa.int64()
    assert sorted(items.to_pylist()) == [[7], [7, 9_000_000_000], [9_000_000_000]]


def test_awkward_names_are_unchanged(mine):
    names = ["salt, fine", "O'Neil", "NULL", "{x}"]
    items = mine([names] * 2, min_count=2).itemsets()["items"].to_pylist()
    assert len(items) == 15 and max(items, key=len) == sorted(names)


def test_infrequent_items_are_left_behind(mine):
    baskets = [["x", f"own {number}"] for number in range(100_000)]
    assert counts(mine(baskets, min_count=2, memory_limit="512MB")) == {"x": 100_000}


def test_one_long_basket(mine):
    for target in ("closed", "maximal"):
        assert mine([range(40)], min_count=1, target=target).itemsets()["size"].to_pylist() == [40]
    with pytest.raises(sqlmine.LimitError, match="max_itemsets"):
        mine([range(40)], min_count=1)


def test_null_is_a_group(mine):
    rows = mine(rows=[(1, "a", None), (2, "b", 5)], min_count=1, group_by="store").itemsets()
    assert {row["store"]: row["items"] for row in rows.to_pylist()} == {None: ["a"], 5: ["b"]}


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_a_basket_may_be_split_over_chunks(algorithm):
    chunks = [([1], ["a"]), ([2, 1], ["a", "b"]), ([2], ["b"])]
    batches = [pa.record_batch(list(chunk), names=["key", "item"]) for chunk in chunks]
    stream = pa.RecordBatchReader.from_batches(batches[0].schema, batches)
    result = sqlmine.mine(stream, basket="key", item="item", min_count=2, algorithm=algorithm)
    assert counts(result) == {"a": 2, "b": 2, "ab": 2}
