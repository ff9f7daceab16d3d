import datetime
import decimal
import json
import random
import uuid

import numpy as np
import pyarrow as pa
import pytest

import sqlmine
from sqlmine.cli import main
from sqlmine.engines import connect
from sqlmine.errors import InputError, LimitError
from tests import naive, naive_rules
from tests.jobs.support import load, write_jobs

OLD = [["a", "b"]] * 3 + [["a", "c"]] * 2
NEW = [["a", "b"]] + [["a", "d"]] * 4


def random_groups(rng, stores):
    """{store: (baskets, weights)}. Each call favours other items, so some fade and some go."""
    groups = {}
    for store in stores:
        odds = {item: rng.choice([0, 0.12, 0.5, 0.7, 0.7]) for item in "abcdefg"}
        baskets = [[item for item in odds if rng.random() < odds[item]] for _ in range(18)]
        groups[store] = baskets, [rng.choice([0, 1, 1, 2]) for _ in baskets]
    return groups


def as_table(groups, lists):
    rows = [
        {"store": store, "id": number if store else ~number, "sku": sku, "times": weight}
        for store, group in groups.items()
        for number, (basket, weight) in enumerate(zip(*group, strict=True))
        for sku in ([basket] if lists else [*basket, *basket[:1], None])
    ]
    sku = pa.list_(pa.string()) if lists else pa.string()
    types = {"store": pa.int64(), "id": pa.int64(), "sku": sku, "times": pa.int64()}
    return pa.Table.from_pylist(rows, pa.schema(types))


def ratio(above, below):
    return above / below if below else None


def expected_changes(old, new, find, measure):
    """{(store, key): (change, old count, new count, new measure)}, by the definitions."""
    changes = {}
    for store in old.keys() | new.keys():
        then, now = (groups.get(store, ([], [])) for groups in (old, new))
        was, has = (find(*group) if group[0] else {} for group in (then, now))
        for key in was.keys() | has.keys():
            (old_count, before), (count, after) = measure(then, key), measure(now, key)
            if key not in was:
                changes[store, key] = "new", None, count, after
            elif key not in has:
                changes[store, key] = "gone", old_count, count, after
            elif before != after:
                changes[store, key] = (
                    "rising" if after > before else "falling",
                    old_count,
                    count,
                    after,
                )
    return changes


def support(group, itemset):
    count = naive.count(group[0], itemset, group[1])
    return count, ratio(count, sum(group[1]))


def confidence(group, rule):
    count = support(group, rule[0] + rule[1])[0]
    return count, ratio(count, support(group, rule[0])[0])


def changes_in(table, key, measure):
    rows = table.to_pylist()
    fields = ("change", "old_count", "new_count", measure)
    changes = {(row.get("store"), key(row)): tuple(map(row.get, fields)) for row in rows}
    assert len(changes) == len(rows)
    return changes


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_the_definitions(location, algorithm, seed):
    rng = random.Random(seed)
    lists, grouped = seed % 2, seed != 2
    search = {
        "min_count": 4,
        **[{}, {"target": "closed"}, {"top_k": 6}, {"target": "maximal"}][seed],
    }
    rules = {"min_confidence": 0.6, "max_consequent_size": 2}
    options = {"item": "sku", "weight": "times", "name": "r", "keep": 2, "algorithm": algorithm}
    options |= {"basket": None if lists else "id", "group_by": "store" if grouped else None}
    history = []
    for stores in [(1, None, 2), (None, 1), (1, 3, None)]:
        groups = random_groups(rng, stores if grouped else [None])
        source, place = as_table(groups, lists), {"out": location}
        if seed < 2:
            load(location, "lines", source)
            source, place = "lines", {"db": location}
        history.append((groups, sqlmine.mine(source, **place, **options, **search, **rules).run))

    for first, second in [(1, 2), (0, 2), (0, 1)]:
        (old, old_run), (new, new_run) = history[first], history[second]
        diff = sqlmine.diff("r", location, old=old_run.run_id, new=new_run.run_id)
        itemsets = changes_in(diff.itemsets(), lambda row: tuple(row["items"]), "new_support")
        assert any(change == "gone" for change, *_ in itemsets.values())
        assert itemsets == expected_changes(
            old, new, lambda *group: naive.itemsets(*group, **search), support
        )
        assert changes_in(
            diff.rules(),
            lambda row: (tuple(row["antecedent"]), tuple(row["consequent"])),
            "new_confidence",
        ) == expected_changes(
            old, new, lambda *group: naive_rules.rules(*group, **search, **rules), confidence
        )


def gone(location):
    with connect(location) as database:
        rows = database.fetch("SELECT items, new_count FROM r_itemsets_diff WHERE change = 'gone'")
    return {tuple(items): count for items, count in rows}


def mine(baskets, location, **options):
    return sqlmine.mine(baskets, out=location, name="r", **{"min_count": 2, **options})


def test_the_views_follow_each_run(location):
    mine(OLD, location)
    with connect(location) as database:
        assert database.fetch("SELECT * FROM r_itemsets_diff") == []
        database.execute("CREATE VIEW mine AS SELECT * FROM r_rules_diff")
    with pytest.raises(InputError, match="Only one run"):
        sqlmine.diff("r", location)
    mine(iter(NEW), location)
    assert gone(location) == {("b",): 1, ("a", "b"): 1, ("c",): 0, ("a", "c"): 0}
    mine(OLD, location, min_confidence=0.5)
    assert gone(location) == {("d",): 0, ("a", "d"): 0}
    assert sqlmine.diff("r", location).counts() == {
        "itemsets": {"new": 4, "gone": 2, "rising": 0, "falling": 0},
        "rules": {"new": 3, "gone": 0, "rising": 0, "falling": 0},
    }
    mine(NEW, location, keep=0)
    assert gone(location) == {}


def test_runs_in_different_stores_are_compared(location):
    mine(OLD, location)
    mine(NEW, location, penalty=0.1)  # adds a column
    assert gone(location) == {("b",): 1, ("a", "b"): 1, ("c",): 0, ("a", "c"): 0}
    mine(OLD, location, penalty=0.1)
    assert gone(location) == {("d",): 0, ("a", "d"): 0}
    sqlmine.drop("r", location)


def test_runs_of_other_types_are_not_compared(location):
    mine(OLD, location)
    mine([[1, 2], [1, 2]], location)
    assert gone(location) == {}
    with pytest.raises(InputError, match="type of item"):
        sqlmine.diff("r", location)


@pytest.mark.parametrize(
    "values",
    [
        pa.array([-1, 0, 7], pa.int8()),
        pa.array([1, 2, 2**64 - 1], pa.uint64()),
        pa.array([0.5, 1.5, 2.5], pa.float32()),
        pa.array(["", "NULL", "O'Neil, {x}"]).dictionary_encode(),
        pa.array([b"\0", b"a", b"\xff"]),
        pa.array([decimal.Decimal(n) / 4 for n in range(3)]),
        pa.array([datetime.date(2024, 1, n) for n in (1, 2, 3)]),
        pa.array([0, 1000, 2000], pa.timestamp("ns", "Europe/Oslo")),
        pa.array([uuid.UUID(int=n).bytes for n in range(3)], pa.uuid()),
    ],
    ids=lambda values: str(values.type),
)
def test_items_and_groups_of_any_type_are_recounted(location, values):
    for items in ([0, 1, 2] * 3, [0, 1, 2, 0, 1, 1, 0, 0, 0]):
        columns = {"id": [1] * 3 + [2] * 3 + [3] * 3, "sku": values.take(items)}
        table = pa.table(columns | {"kind": values.take([1] * 9)})
        mine(table, location, basket="id", item="sku", group_by="kind")
    changes = sqlmine.diff("r", location).sql("SELECT * FROM itemsets WHERE change = 'gone'")
    assert changes["new_count"].to_pylist() == [1] * 4


def test_a_recount_that_passes_a_limit_loses_no_result(tmp_path, monkeypatch):
    def too_large(*_):
        raise LimitError("Too large.")

    location = str(tmp_path / "r.duckdb")
    mine(OLD, location)
    monkeypatch.setattr("sqlmine.derive.recount.recount._count", too_large)
    with pytest.warns(UserWarning, match="Too large"):
        assert mine(NEW, location).run.itemsets == 3
    assert set(gone(location).values()) == {None}


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_what_other_options_put_out_of_reach_is_counted_unless_it_is_far_more(
    tmp_path, monkeypatch, algorithm
):
    location, baskets = str(tmp_path / "r.duckdb"), [list("abcdef")] * 2 + [["a"]] * 3
    monkeypatch.setattr("sqlmine.derive.recount.recount._MOST_GONE_BY_DEFINITION", 61)
    for options, counts in [
        ({"min_count": 3}, {None}),
        ({"max_size": 1}, {2}),
        ({"exclude_item": "f"}, {None}),
    ]:
        mine(baskets, location, algorithm=algorithm)
        mine(baskets, location, algorithm=algorithm, **options)
        assert set(gone(location).values()) == counts
    mine(baskets, location, algorithm=algorithm)
    mine(baskets[1:], location, algorithm=algorithm)  # the same options, so all 62 are counted
    assert list(gone(location).values()) == [1] * 62


@pytest.mark.filterwarnings("ignore:sqlmine diff will lack")
def test_a_narrower_type_of_item_loses_no_result(postgres_url):
    for items in (pa.array([300, 300], pa.int16()), pa.array([3, 3], pa.int8())):
        result = mine(pa.table({"id": [1, 2], "sku": items}), postgres_url, basket="id", item="sku")
    assert result.itemsets()["items"].to_pylist() == [[3]]
    assert list(gone(postgres_url)) == [(300,)]


def test_command(location, capsys):
    for baskets in (OLD, NEW):
        mine(baskets, location, min_confidence=0.5)
    command = ["diff", "r", "--db", location]
    assert main(command) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "Itemsets: 2 new, 4 gone, 0 rising, 0 falling." in shown
    assert "gone 3 to 1 60.00% to 20.00% {a} => {b}" in shown
    assert main([*command, "--json", "--change", "gone", "--limit", "1"]) == 0
    [row] = json.loads(capsys.readouterr().out)
    assert (row["items"], row["old_count"], row["new_count"]) == (["a", "c"], 2, 0)
    assert main([*command, "--exit-code", "--change", "rising"]) == 0
    assert main([*command, "--exit-code", "--format", "csv"]) == 5
    for bad, message in [("--old=9", "stored runs are 1, 2"), ("--old=2", "before run 2")]:
        assert main([*command, bad]) == 2
        assert message in capsys.readouterr().err


def test_an_item_off_the_shelves_for_a_week_leads_and_flicker_comes_last(location):
    """A window of 180 days moves on by one."""
    rng = np.random.default_rng(0)
    basket, sku = np.nonzero(rng.random((181 * 100, 40)) < np.linspace(0.3, 0.02, 40))
    day, lines = basket // 100, pa.table({"id": basket, "sku": sku})
    for kept in (day < 180, (day > 0) & ~((day > 173) & (sku == 35))):
        options = {"min_count": 180, "max_size": 2, "min_confidence": 0.1}
        mine(lines.filter(kept), location, basket="id", item="sku", **options)
    diff = sqlmine.diff("r", location)
    with diff.largest() as reader:
        rows = reader.read_all().to_pylist()
    assert rows[0]["items"] == [35]
    flicker = [at for at, row in enumerate(rows) if not row["old_count"] and row["new_count"] < 182]
    assert flicker and min(flicker) > len(rows) / 4


def test_min_change_keeps_the_moves_that_are_known_to_be_so_large(location):
    counts = {"falls": (100, 90), "drifts": (100, 109), "fades": (50, 49), "ends": (50, 0)}
    counts |= {"enters": (49, 50), "starts": (0, 80)}
    for run in (0, 1):
        baskets = [[item, "x"] for item, both in counts.items() for _ in range(both[run])]
        baskets += [["x"]] * (400 - len(baskets))
        mine(baskets, location, min_count=50, min_confidence=0.9)
    diff = sqlmine.diff("r", location, min_change="10%")
    assert diff.counts() == {
        "itemsets": {"new": 2, "gone": 2, "rising": 0, "falling": 2},
        "rules": {"new": 1, "gone": 1, "rising": 0, "falling": 0},
    }
    assert diff.rules().schema == sqlmine.diff("r", location).rules().schema
    with diff.largest("itemsets", limit=1) as rows:
        assert rows.read_all()["items"].to_pylist() == [["ends"], ["starts"], ["falls"]]
    command = ["diff", "r", "--db", location, "--exit-code", "--min-change"]
    assert [main([*command, least]) for least in ("100%", "200%", "much")] == [5, 0, 2]


def test_tables_fit_the_terminal_and_tell_close_shares_apart(tmp_path, capsys, monkeypatch):
    location, items = str(tmp_path / "r.duckdb"), ["a" * 90, "\x1b[2J", "茶" * 30]
    for others in (49_900, 49_901):
        table = pa.table({"sku": [items, []], "n": [100, others], "shop": [None, None]})
        mine(table, location, item="sku", weight="n", group_by="shop")
    monkeypatch.setenv("COLUMNS", "80")
    assert main(["diff", "r", "--db", location]) == 0
    shown = capsys.readouterr().out
    assert "0.200000% to 0.199996%  shop=NULL: {" in shown
    assert "\x1b" not in shown
    assert max(len(line) + line.count("茶") for line in shown.splitlines()) <= 80


def test_a_variable_in_a_job_is_no_change_of_options(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlmine.derive.recount.recount._MOST_GONE_BY_DEFINITION", 0)
    monkeypatch.setenv("MINER", "lcm")
    jobs = write_jobs(tmp_path, r={"source": "day.dat", "min_count": 2, "algorithm": "${MINER}"})
    for second in ("1 2 3", "1"):
        (tmp_path / "day.dat").write_text(f"1 2 3\n{second}\n")
        sqlmine.run(jobs)
    assert list(gone(str(tmp_path / "results.duckdb")).values()) == [1] * 6
