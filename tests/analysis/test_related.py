import json
import random
import warnings
from datetime import date
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

import sqlmine
from sqlmine.analysis.related import partners_sql
from sqlmine.analysis.session import result_session
from sqlmine.api.public import open_workspace
from tests import commands, naive
from tests.analysis.conftest import AWKWARD, mine_groups


def random_baskets(rng):
    baskets = [[item for item in "abcdef" if rng.random() < 0.6] for _ in range(40)]
    return [[*basket, "g"] if "a" in basket else basket for basket in baskets]  # some not closed


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"target": "closed"},
        {"max_size": 3},
        {"target": "closed", "min_size": 3},
        {"target": "maximal"},
        {"min_size": 2, "top_k": 25},
        {"min_size": 3},
        {"require_item": ["b"]},
    ],
    ids=str,
)
def test_figures_are_exact_or_named_as_bounds(options, location):
    rng = random.Random(str(options))
    groups = {store: random_baskets(rng) for store in (None, 5)}
    result = mine_groups(groups, min_count=6, out=location, **options)
    for given in ({"a"}, {"b"}, {"a", "b"}, {"c", "d"}):
        with warnings.catch_warnings(
            record=True, action="always", category=sqlmine.SqlmineWarning
        ) as warned:
            table = sqlmine.related(result, sorted(given), by="lift")
        rows = table.to_pylist()
        for store, baskets in groups.items():
            least = min(naive.itemsets(baskets, min_count=6, **options).values())
            least = least if "top_k" in options else 6
            partners = {x for x in "abcdefg" if naive.count(baskets, {*given, x}) >= least} - given
            own = [row for row in rows if row["store"] == store]
            listed = {row["item"] for row in own}
            assert len(listed) == len(own) and listed <= partners
            assert listed == partners or (warned and "count" not in table.column_names)
            for row in own:
                count = naive.count(baskets, {*given, row["item"]})
                confidence = count / naive.count(baskets, given)
                lift = confidence * len(baskets) / naive.count(baskets, [row["item"]])
                for name, true in {"count": count, "confidence": confidence, "lift": lift}.items():
                    if name in row:
                        assert row[name] in (None, pytest.approx(true))
                    else:
                        assert (row[f"least_{name}"] or 0) <= true + 1e-9
            if options in ({}, {"target": "closed"}):
                lifts = [row["lift"] for row in own]
                assert lifts == sorted(lifts, reverse=True)


@pytest.mark.parametrize("target", ["closed", "maximal"])
def test_a_result_that_lacks_the_strongest_partners_is_refused(target):
    baskets = [["tea", "milk", "sugar"]] * 9 + [["tea", "jam"], ["jam"]]
    with pytest.raises(sqlmine.InputError, match='target="all", or without max_size'):
        sqlmine.related(sqlmine.mine(baskets, min_count=1, target=target, max_size=2), "tea")
    whole = sqlmine.related(sqlmine.mine(baskets, min_count=1, max_size=2), "tea", by="count")
    assert whole["item"].to_pylist() == ["milk", "sugar", "jam"]


@pytest.mark.parametrize(
    "items",
    [
        pa.array(AWKWARD[:2]),
        pa.array([" padded ", "e\u0301"]),
        pa.array([7, 9_000_000_000]),
        pa.array([-1, 2], pa.int16()),
        pa.array([Decimal("1.10"), Decimal("2.25")]),
        pa.array([date(2026, 3, 1), date(2026, 3, 2)]),
        pa.array([UUID(int=1).bytes, UUID(int=2).bytes], pa.uuid()),
    ],
    ids=lambda items: str(items.type),
)
def test_items_are_typed_as_in_a_shell(items, location):
    rows = pa.table({"id": [1, 1], "item": items})
    sqlmine.mine(rows, basket="id", item="item", min_count=1, out=location, name="r")
    first, second = items.to_pylist()
    assert sqlmine.related("r", str(first), db=location)["item"].to_pylist() == [second]
    assert sqlmine.related("r", second, db=location)["item"].to_pylist() == [first]


def test_an_approximate_result_gives_exact_figures(location):
    baskets = random_baskets(random.Random(1))
    exact = sqlmine.related(sqlmine.mine(baskets, min_count=1), ["a", "b"])
    approximate = sqlmine.mine(baskets, min_count=1, penalty=0.3, out=location)
    assert sqlmine.related(approximate, ["a", "b"]).to_pylist() == exact.to_pylist()


def test_ranking_limit_and_group():
    baskets = [["a", "common"]] * 3 + [["a", "rare"]] + [["common"]] * 4
    result = mine_groups({"x": baskets, None: [["a", "z"]]}, min_count=1)

    def best(**options):
        return sqlmine.related(result, "a", limit=1, **options)["item"].to_pylist()

    assert best(by="lift") == ["rare", "z"]
    assert best(by="lift", min_count=2) == ["common"]
    assert best(by="confidence", group={"store": "x"}) == ["common"]
    assert best(group={"store": None}) == ["z"]


def test_neither_a_fluke_nor_a_bestseller_comes_first():
    baskets = [["cake", "frosting", "milk"]] * 20 + [["cake", "milk"]] * 9 + [["cake", "fluke"]]
    baskets += [["frosting"]] * 10 + [["milk"]] * 200 + [["cake", "beer"]] + [["beer"]] * 100
    result = sqlmine.mine(baskets, min_count=1)
    first = [sqlmine.related(result, "cake", by=by)["item"][0].as_py() for by in ("lift", "count")]
    assert first == ["fluke", "milk"]
    ranked = sqlmine.related(result, "cake")["item"].to_pylist()
    assert (ranked[0], ranked[-1]) == ("frosting", "beer")


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
@pytest.mark.filterwarnings("ignore::sqlmine.SqlmineWarning")
def test_all_items_at_once_get_the_partners_that_each_gets_alone(target, location):
    rng = random.Random(target)
    groups = {store: random_baskets(rng) for store in (None, 5)}
    result = mine_groups(groups, min_count=6, target=target, out=location)
    with result_session(result, "", None, None, open_workspace({})) as session:
        query = f"SELECT * FROM ({partners_sql(session, 3)[0]}) AS p ORDER BY store, sqlmine_rank"
        rows = session.database.stream(query).read_all().to_pylist()
    for item in "ad":
        own = [row for row in rows if row["item"] == item]
        columns = ("store", "sqlmine_other", "count", "confidence", "lift")
        alone = sqlmine.related(result, item, limit=3).to_pylist()
        assert [[row[name] for name in columns] for row in own] == [[*r.values()] for r in alone]


def test_command_line():
    commands.sqlmine("mine", *commands.SALES, "--min-count", 2, "--max-size", 2)
    table = commands.sqlmine("related", "sales", " pasta")
    assert len(table.stdout.splitlines()) == 21
    assert "Showing 20 of 35 rows" in table.stderr
    rows = json.loads(commands.sqlmine("related", "sales", "--json", "pasta").stdout)
    assert len(rows) == 35
    assert {row["item"] for row in rows[:3]} == {"basil", "parmesan", "tomato-sauce"}
    for arguments, message in [
        (["sales", "psta"], "Did you mean 'pasta'?"),
        (["sales", "pasta", "milk"], "--max-size 2"),
        (["sales", "pasta", "--group", "store=north"], "it has no groups"),
        (["sales", "pasta", "--by", "fame"], "--by must be"),
        (["sales", "pasta", "--limit", "0"], "--limit must be"),
        (["sale", "pasta"], "'sales'"),
    ]:
        assert message in commands.sqlmine("related", *arguments, status=2).stderr
