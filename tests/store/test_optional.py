"""The relations that only some runs have, and the columns that views compute."""

import hashlib
import random
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

import sqlmine
from sqlmine import InputError
from sqlmine.mined import CODES
from sqlmine.runtime.spool import Spool
from sqlmine.store.relations import COMPUTED_MEASURES
from sqlmine.store.result_lock import unpublished
from tests import naive
from tests.store.helpers import execute, fetch, publish

STORES = {None: [["a", "b"]] * 4 + [["a"]], "north": [["a", "b"]] + [["c"]] * 9}


def mine_stores(stores, column="store", **options):
    rows = [{column: store, "sku": basket} for store, each in stores.items() for basket in each]
    options = {"item": "sku", "group_by": column, "min_count": 1, "name": "shop", **options}
    return sqlmine.mine(pa.Table.from_pylist(rows), **options)


def random_baskets(seed, number=30):
    rng = random.Random(seed)
    return [rng.sample("abcde", rng.randint(0, 4)) for _ in range(number)]


@pytest.fixture
def one_finding(monkeypatch):
    """Both tests find {a, b} of the NULL store, with numbers that are easy to follow."""

    def find(itemsets, miner, workspace):
        rows = [row for batch in itemsets for row in batch.to_pylist()]
        [at] = (at for at, row in enumerate(rows) if (len(row["codes"]), row["count"]) == (2, 4))
        numbers = {"itemset_id": at + 1, "count": 4, "other_count": 1, "customers": 3}
        numbers |= {"expected": 1.0, "evidence": 9.0, "value": 10.0}
        columns = {name: pa.array([number]) for name, number in numbers.items()}
        columns |= {"codes": pa.array([rows[at]["codes"]], CODES), "part_of": pa.nulls(1, "int64")}
        found = Spool(pa.schema([]), workspace.scratch, 2**20)
        found.append(pa.record_batch(columns))
        return found

    for name in ("find_associations", "find_contrasts"):
        monkeypatch.setattr(f"sqlmine.pipeline.{name}", find)


def test_associations_and_contrasts_have_their_columns(out, one_finding):
    result = mine_stores(STORES, out=out, associations=True, contrast=True)
    [itemset] = result.sql("SELECT * FROM itemsets WHERE size = 2 AND count = 4").to_pylist()
    both = itemset | {"expected": 1, "strength": 4, "evidence": 9, "customers": 3}
    assert result.associations().to_pylist() == [
        both | {"part_of": None, "value": 10, "excess_value": 7.5}
    ]
    assert result.contrasts().to_pylist() == [both | {"other_count": 1, "other_support": 0.1}]
    assert result.sql("SELECT * FROM contrasts") == result.contrasts()
    assert (result.run.associations, result.run.contrasts) == (1, 1)
    assert {"associations", "contrasts"} <= set(result.relations)
    plain = mine_stores(STORES, out=out)
    assert (plain.run.associations, plain.run.contrasts) == (None, None)
    with pytest.raises(InputError, match="associations=True"):
        plain.associations()
    assert result.associations().num_rows == 1


def test_a_parquet_folder_has_pairs_and_measures(tmp_path):
    folder, memory = (
        mine_stores(STORES, min_confidence=0.5, name=None, out_parquet=place)
        for place in (tmp_path / "result", None)
    )
    for kind in ("rules", "pairs", "rules_text"):
        query = f"SELECT COLUMNS(lambda name: name <> 'rule_id') FROM {kind} ORDER BY ALL"
        assert folder.sql(query) == memory.sql(query)
    assert folder.pairs().num_rows == 4
    assert folder.rules().schema.names[-4:] == list(COMPUTED_MEASURES)


def test_a_result_that_had_to_wait_keeps_every_relation(tmp_path, one_finding):
    file, options = str(tmp_path / "test.duckdb"), {"associations": True, "min_confidence": 0.5}
    waiting = mine_stores(STORES, out=unpublished(file, None, "shop"), **options)
    expected = {kind: waiting.sql(f"FROM {kind} ORDER BY ALL") for kind in waiting.relations}
    result = sqlmine.publish("shop", file)
    assert {kind: result.sql(f"FROM {kind} ORDER BY ALL") for kind in result.relations} == expected


def test_a_view_comes_with_its_first_rows_and_then_stays(location, one_finding):
    ours = "SELECT table_name FROM information_schema.tables WHERE table_name ~ '.*associations.*'"
    mine_stores(STORES, out=location)
    assert fetch(location, ours) == []
    mine_stores(STORES, out=location, associations=True)
    both = (
        "SELECT store, items[1] FROM shop_associations UNION ALL SELECT store, item FROM shop_pairs"
    )
    execute(location, f"CREATE VIEW mine AS {both}")
    for options, rows in [({}, 4), *[({"target": "closed"}, 0)] * 3, ({"associations": True}, 5)]:
        mine_stores(STORES, out=location, **options)
        assert len(fetch(location, "SELECT * FROM mine")) == rows
    mine_stores(STORES, "value", out=location, target="closed")
    assert fetch(location, "SELECT * FROM mine") == []
    execute(location, "DROP VIEW mine")
    sqlmine.drop("shop", location)
    assert fetch(location, ours) == []


def test_a_users_relation_is_only_in_the_way_of_a_run_that_asks_for_it(location):
    for kind in ("associations", "pairs"):
        execute(location, f"CREATE TABLE shop_{kind} AS SELECT 1 AS x")
    for _ in range(2):
        with pytest.warns(UserWarning, match="no view shop_pairs"):
            assert publish(location).pairs().num_rows == 6
    publish(location, max_size=1)
    with pytest.raises(InputError, match=r"shop_associations.*did not create"):
        publish(location, associations=True)
    sqlmine.drop("shop", location)
    assert fetch(location, "SELECT * FROM shop_associations, shop_pairs") == [(1, 1)]


def test_a_group_column_keeps_a_name_that_later_relations_use(location):
    for column in ("value", "Zhang", "cosine"):
        rules = mine_stores(STORES, column, out=location, min_confidence=0.5).rules()
        assert set(rules[column].to_pylist()) == set(STORES)
        assert "jaccard" in rules.schema.names
        assert (
            mine_stores(STORES, column, min_confidence=0.5).rules().schema.names
            == rules.schema.names
        )
    with pytest.warns(UserWarning, match="no view shop_pairs"):
        assert "pairs" not in mine_stores(STORES, "other_item", out=location).relations
    with pytest.raises(InputError, match="'value'"):
        mine_stores(STORES, "value", out=location, associations=True)


@pytest.mark.parametrize("search", [{"min_count": 3}, {"top_k": 4, "min_size": 2}])
def test_pairs_agree_with_the_definitions(out, search):
    stores = {None: random_baskets(1), "north": random_baskets(2, 20)}
    expected = {}
    for store, baskets in stores.items():
        for pair, both in naive.itemsets(baskets, **{"min_count": 1, **search}).items():
            for one, other in [pair, pair[::-1]] if len(pair) == 2 else []:
                a, b, n = naive.count(baskets, [one]), naive.count(baskets, [other]), len(baskets)
                expected[store, one, other] = (both, both / n, both / a, both * n / (a * b))
    rows = [
        tuple(row.values()) for row in mine_stores(stores, out=out, **search).pairs().to_pylist()
    ]
    assert len(rows) == len(expected) > 0
    assert {row[:3]: row[3:7] for row in rows} == expected


@pytest.mark.parametrize(
    "options", [{"target": "closed"}, {"min_size": 3}, {"max_size": 1}, {"require_item": "a"}]
)
def test_there_are_no_pairs_where_some_could_be_missing(options):
    with pytest.raises(InputError, match="every frequent pair"):
        publish(None, **options).pairs()


@pytest.mark.filterwarnings("ignore::RuntimeWarning:mlxtend")
def test_measures_agree_with_mlxtend(out):
    import pandas as pd
    from mlxtend.frequent_patterns import apriori, association_rules

    baskets = [[*basket, "z"] for basket in random_baskets(3, 32)]  # 32, so that supports are exact
    onehot = pd.DataFrame([{item: item in basket for item in "abcdez"} for basket in baskets])
    theirs = association_rules(apriori(onehot, 0.1, use_colnames=True), min_threshold=0)
    theirs["cosine"] = (theirs["lift"] * theirs["support"]) ** 0.5
    theirs = theirs.rename(columns={"zhangs_metric": "zhang"}).to_dict("records")
    expected = {(rule["antecedents"], rule["consequents"]): rule for rule in theirs}
    options = {"min_support": 0.1, "min_confidence": 0, "max_consequent_size": 5}
    result = sqlmine.mine(baskets, out=out, **options)
    assert result.run.rules == len(expected)
    for rule in result.rules().to_pylist():
        same = expected[frozenset(rule["antecedent"]), frozenset(rule["consequent"])]
        for measure in COMPUTED_MEASURES:
            assert rule[measure] == pytest.approx(same[measure])


@pytest.mark.parametrize(
    ("items", "texts"),
    [
        (["", 'é "b", c'], ['""', '"é ""b"", c"']),
        ([9, 10], ["9", "10"]),
        ([1.5, 100.0], ["1.5", "100"]),
        ([Decimal("9.50"), Decimal("10.00")], ["9.5", "10"]),
        ([False, True], ["false", "true"]),
        ([b"\0", b"a"], ["\\x00", "\\x61"]),
        ([date(2024, 1, day) for day in (1, 2)], ["2024-01-01", "2024-01-02"]),
        ([UUID(int=n) for n in (1, 2)], [str(UUID(int=n)) for n in (1, 2)]),
        (
            [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (1, 2)],
            ["2024-01-01 01:00:00", "2024-01-01 02:00:00"],
        ),
    ],
)
def test_texts_and_keys_are_the_same_in_both_databases(location, items, texts):
    def key(*parts):
        return hashlib.md5(",;".join(parts).encode()).hexdigest()

    table = pa.table({"b": [1, 1], "i": items, "g": items[:1] * 2})
    options = {"basket": "b", "item": "i", "group_by": "g", "min_count": 1, "min_confidence": 1}
    sqlmine.mine(table, out=location, name="shop", **options)
    one, other, both, zone = *texts, ", ".join(texts), "SET TimeZone = 'Asia/Tokyo';"
    rows = fetch(location, f"{zone} SELECT items, itemset_key FROM shop_itemsets_text")
    assert dict(rows) == {text: key(one, text) for text in (one, other, both)}
    rows = fetch(location, f"{zone} SELECT antecedent, rule_key FROM shop_rules_text")
    assert dict(rows) == {one: key(one, one, other), other: key(one, other, one)}
