import random
from copy import deepcopy
from functools import cache

import pyarrow as pa
import pytest

import sqlmine
from sqlmine.derive.associations import associations, band_counts, contrasts
from tests import naive
from tests import naive_associations as twin
from tests.jobs.support import load

COLUMNS = {"basket": "id", "item": "sku"}
SEARCHES = [
    {},
    {"target": "closed"},
    {"target": "maximal"},
    {"top_k": 40},
    {"min_size": 3},
    {"exclude_item": "p"},
]


def random_shop(rng, stores):
    """Rows of baskets of very different sizes, with bundles, habits, repeats and NULLs."""
    rows = []
    for number in range(420):
        store = rng.choice(stores)
        items = rng.choices("ghijklmnopqrstuv", k=rng.choice([0, 1, 1, 2, 3, 4, 6, 12, 20]))
        for bundle, chance in [
            ("ab", 0.15),
            ("abc", 0.1),
            ("cdef", 0.12),
            ("xy", 0.3 * (store == 1)),
        ]:
            items += bundle if rng.random() < chance else ""
        customer = rng.choice([None, *map("c{}".format, range(150))])
        if "e" in items and rng.random() < 0.3:
            customer = "regular"
        basket = {"id": number, "store": store, "times": rng.choice([0, 1, 2, 5])}
        for place, item in enumerate(items or [None]):
            who = customer if place == 0 or rng.random() < 0.5 else None
            rows.append(
                basket | {"sku": item, "who": who, "price": rng.choice([None, 0.5, 2.0, -1.0])}
            )
    rng.shuffle(rows)
    return rows


def as_groups(rows, weighted, grouped, excluded):
    baskets, groups = {}, {}
    for row in rows:
        baskets.setdefault(row["id"], []).append(row)
    for lines in baskets.values():
        values = {}
        for line in lines:
            if line["sku"] not in (None, excluded):
                values[line["sku"]] = values.get(line["sku"], 0) + (line["price"] or 0)
        customer = next((line["who"] for line in lines if line["who"]), None)
        copies = [
            twin.Basket(values, customer) for _ in range(lines[0]["times"] if weighted else 1)
        ]
        groups.setdefault(lines[0]["store"] if grouped else None, []).extend(copies)
    return groups


def by_key(table):
    return {(row.get("store"), tuple(row["items"])): row for row in table.to_pylist()}


@cache
def by_the_twin(seed):
    """The expected relations of a random case, by name."""
    rows, options = random_case(seed)
    search = {name: options[name] for each in SEARCHES for name in each if name in options}
    groups = as_groups(
        rows, "weight" in options, "group_by" in options, options.get("exclude_item")
    )
    mined = {
        group: naive.itemsets(
            [basket.values for basket in baskets], min_count=options["min_count"], **search
        )
        for group, baskets in groups.items()
    }
    by_customer = "customer" in options
    relations = {"associations": twin.associations(groups, mined, by_customer, "value" in options)}
    if options.get("contrast"):
        relations["contrasts"] = twin.contrasts(groups, mined, by_customer)
    return relations


def assert_agrees(result, seed):
    """Both relations, column by column."""
    ids = {row["itemset_id"]: key for key, row in by_key(result.itemsets()).items()}
    relations = deepcopy(by_the_twin(seed))
    for kind, expected in relations.items():
        found = by_key(getattr(result, kind)())
        assert found.keys() == expected.keys()
        for key, row in expected.items():
            assert ids[found[key]["itemset_id"]] == key
            if "part_of" in row:
                assert ids.get(found[key]["part_of"], (None, None))[1] in row.pop("part_of")
            assert {name: found[key][name] for name in row} == pytest.approx(row)
    return [len(expected) for expected in relations.values()]


def random_case(seed):
    options = {"associations": True, "min_count": 16, **COLUMNS, **SEARCHES[seed % 6]}
    if seed % 2 == 0:
        options |= {"customer": "who", "value": "price"}
    if seed % 3 < 2:
        options |= {"group_by": "store", "contrast": True}
    if seed % 4 < 2:
        options |= {"weight": "times", "min_count": 35}
    return random_shop(random.Random(seed), [1, 2]), options


@pytest.mark.parametrize("seed", range(8))
def test_lcm_agrees_with_the_definitions(seed, monkeypatch):
    if seed % 4 == 0:  # so little room that parts are forgotten and counted again
        for module in (associations, contrasts):
            monkeypatch.setattr(
                module, "BandCounts", lambda *given: band_counts.BandCounts(*given[:3], 0)
            )
        monkeypatch.setattr(band_counts, "_LEAST_PARTS", 16)
    rows, options = random_case(seed)
    sizes = assert_agrees(sqlmine.mine(pa.Table.from_pylist(rows), **options), seed)
    assert seed in (2, 4) or all(sizes)


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_sam_agrees_inside_the_database(seed, location):
    rows, options = random_case(seed)
    load(location, "lines", pa.Table.from_pylist(rows))
    result = sqlmine.mine("lines", db=location, algorithm="sam", **options)
    assert all(assert_agrees(result, seed))


def test_lists_with_customers_and_no_threshold():
    rows = random_shop(random.Random(0), [1])
    baskets = as_groups(rows, False, False, None)[None]
    small = [basket for basket in baskets if len(basket.values) < 7]
    table = pa.table({"sku": [list(b.values) for b in small], "who": [b.customer for b in small]})
    result = sqlmine.mine(table, item="sku", customer="who", associations=True)
    mined = {None: naive.itemsets([basket.values for basket in small], min_count=5)}
    assert (
        by_key(result.associations()).keys()
        == twin.associations({None: small}, mined, True).keys()
        != set()
    )


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_a_basket_of_two_customers_is_refused(algorithm):
    table = pa.table({"id": [1, 1], "sku": ["a", "b"], "who": [7, 8]})
    with pytest.raises(sqlmine.InputError, match="two customers"):
        sqlmine.mine(table, **COLUMNS, customer="who", associations=True, algorithm=algorithm)


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_nothing_to_test_gives_empty_relations(algorithm):
    table = pa.table({"id": [1, 2], "sku": ["a", None], "store": [1, 1], "who": [1, 2]})
    options = {"group_by": "store", "customer": "who", "algorithm": algorithm}
    result = sqlmine.mine(table, **COLUMNS, associations=True, contrast=True, **options)
    assert result.associations().num_rows == result.contrasts().num_rows == 0


def test_groceries(shared_data):
    source = shared_data / "real" / "groceries.csv"
    found = sqlmine.mine(source, layout="baskets", min_count=10, associations=True).associations()
    first = found.sort_by([("evidence", "descending")]).to_pylist()[0]
    assert (found.num_rows, first["items"], first["count"]) == (16, ["bottled beer", "liquor"], 46)
    assert (first["expected"], first["evidence"]) == pytest.approx((8.430, 42.962), abs=0.001)
