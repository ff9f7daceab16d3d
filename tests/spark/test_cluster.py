"""Spark against one machine. The cases share one test, so that parallel runs start one cluster."""

import ipaddress
import json
import random
import shutil
import time
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlmine
from tests import commands

pytest.importorskip("pyspark")
from pyspark.sql import functions

from sqlmine.miners.spark import census, miner, parquet
from sqlmine.miners.spark.stages import Cluster
from tests.derive.test_associations import assert_agrees, random_case
from tests.spark.cluster import MASTER, connections, dying_once, executors, local_cluster

LONG = {"basket": "order", "item": "sku"}
TOTALS = "baskets min_count itemsets rules items groups skipped_groups rows_read"
TOTALS += " null_baskets null_items repeated_items skipped_rows"


def sales(baskets=1500):
    """Shuffled rows with repeats, NULLs of each kind, weights of 0 and a tiny group."""
    rng = random.Random(8)
    skus = [f"ü{rank}" for rank in range(120)] + [None]
    popularity = [1 / (rank + 1) for rank in range(120)] + [0.1]
    rows = [{"store": "north", "order": None, "sku": "ü1", "w": 1}] * 3
    for order in range(baskets):
        store = "kiosk" if order < 4 else rng.choice(["north", "south", None])
        basket = rng.choices(skus, popularity, k=rng.randint(1, 9))
        basket += ["twin"] * ("ü2" in basket)
        # Keys repeat across the groups.
        key = {"store": store, "order": order // 2, "w": order // 2 % 4}
        rows += [{**key, "sku": sku} for sku in basket]
    rng.shuffle(rows)
    return pa.Table.from_pylist(rows)


def rows_of(table):
    ids = [name for name in table.column_names if name.endswith("_id")]
    return sorted(map(repr, table.drop_columns(ids).to_pylist()))


def assert_same(result, source, **options):
    expected = sqlmine.mine(source, **options)
    for name in TOTALS.split():
        assert getattr(result.run, name) == getattr(expected.run, name), name
    for kind in set(expected.relations) - {"itemset_items", "pairs", "itemsets_text", "rules_text"}:
        assert rows_of(getattr(result, kind)()) == rows_of(getattr(expected, kind)()), kind
    ids = sorted(result.itemsets()["itemset_id"].to_pylist())
    assert ids == list(range(1, expected.run.itemsets + 1))
    return expected


def lose_an_executor_in(module, name, folder, monkeypatch):
    mark = folder / "died"
    monkeypatch.setattr(module, name, partial(dying_once, getattr(module, name), mark))
    return mark


def all_itemsets_from_the_command_line(session, folder, monkeypatch):
    for part, start in enumerate((0, 5000)):
        (folder / f"day={part}").mkdir()
        pq.write_table(sales().slice(start, 5000), folder / f"day={part}/x.parquet", 1000)
    options = {**LONG, "group_by": "day", "min_count": 3, "min_size": 2, "max_size": 3}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    # As if there were many shards and many itemsets.
    monkeypatch.setattr(census, "_MOST_SUMMARIES", 1)
    monkeypatch.setattr(miner, "_FETCH_BYTES", 10_000)
    out = folder.parent / "results.duckdb"
    commands.sqlmine("mine", folder, *flags, "--spark", MASTER, "--out", out, "--name", "r")
    result = sqlmine.open("r", out)
    assert assert_same(result, folder, **options).run.itemsets > 500
    assert rows_of(sqlmine.to_spark(result).toArrow()) == rows_of(result.itemsets())


def closed_with_groups_weights_and_rules_when_an_executor_dies(session, folder, monkeypatch):
    options = {**LONG, "group_by": "store", "weight": "w", "min_group_size": 20}
    options |= {"min_support": 0.01, "target": "closed", "min_confidence": 0.5}
    # Each attempt of a task gets the same rows in another order, so no message keeps its bytes.
    anyhow = functions.expr("reflect('java.util.UUID', 'randomUUID')")
    frame = session.createDataFrame(sales()).repartition(3, "sku").sortWithinPartitions(anyhow)
    died = lose_an_executor_in(miner, "mine_partition", folder, monkeypatch)
    result = sqlmine.mine(frame, **options)
    assert died.exists()
    expected = assert_same(result, sales(), **options).run
    assert expected.rules and expected.skipped_groups and expected.repeated_items
    assert expected.null_baskets and expected.null_items


def maximal_as_parquet_when_an_executor_dies_while_writing(session, folder, monkeypatch):
    lists = sales().group_by("order").aggregate([("sku", "list")])
    lists = pa.table({"a.b": [*lists["sku_list"].to_pylist(), None, []]})
    options = {"item": "a.b", "min_count": 4, "target": "maximal", "exclude_item": ["ü0"]}
    frame, out = session.createDataFrame(lists), folder / "out [1]"
    died = lose_an_executor_in(parquet, "_decode", folder, monkeypatch)
    result = sqlmine.mine(frame, out_parquet=out, **options)
    assert died.exists()
    expected = assert_same(result, lists, **options)
    assert rows_of(sqlmine.to_spark(result).toArrow()) == rows_of(expected.itemsets())
    assert json.loads((out / "run.json").read_text())["itemsets"] == expected.run.itemsets > 100

    files = sorted(out.rglob("*"))
    with pytest.raises(sqlmine.InputError, match="not an empty folder"):
        sqlmine.mine(frame, out_parquet=out, **options)
    assert sorted(out.rglob("*")) == files


def required_items_in_text_files(session, folder, monkeypatch):
    header, *lines = (commands.EXAMPLES / "sales.csv").read_text().splitlines(keepends=True)
    for part in range(2):
        (folder / f"{part}.csv").write_text("".join([header, *lines[part::2]]))
    (folder / "empty.csv").touch()
    options = {"basket": "order_id", "item": "sku", "min_count": 2, "require_item": [" pasta"]}
    result = sqlmine.mine(folder, spark=MASTER, **options)
    assert assert_same(result, folder, **options).run.itemsets > 100


def reading_options_hold_in_every_share(session, folder, monkeypatch):
    # By itself, the second file looks like lists with commas.
    (folder / "0.csv").write_text("note\n" + "1;a;1\n1;b;1\n\n2;a;0\n" * 3)
    (folder / "1.csv").write_text("note\n3;salt,fine;1\n4;tea,fine;1\n5;salt,tea;0\n")
    text = {"skip_lines": 1, "header": "no", "delimiter": ";", "basket": 1, "item": 2}
    text |= {"where": '"3" > 0', "min_count": 1}
    assert assert_same(sqlmine.mine(folder, spark=MASTER, **text), folder, **text).run.baskets == 3
    ids, flags = list(range(6)), {"tea": [2, 0, 1, 1, 0, 3], "None": [1, 1, 0, 1, 0, 0]}
    for columns, options in [
        ({"id": ids, **flags}, {"layout": "onehot", "ignore_column": 1, "where": "id > 0"}),
        ({"order": ids, "sku": ["['a', 'b']"] * 6, **flags}, {**LONG, "where": "tea > 0"}),
    ]:
        frame = session.createDataFrame(pa.table(columns)).repartition(2)
        result = sqlmine.mine(frame, min_count=1, **options)
        assert assert_same(result, pa.table(columns), min_count=1, **options).run.itemsets == 3
    (lake := folder / "lake [1]" / "_delta_log").mkdir(parents=True)
    pq.write_table(sales(5), lake.with_name("a.parquet"))
    with pytest.raises(sqlmine.InputError, match="Delta"):
        sqlmine.mine(f"file://{folder}/lake*/a.parquet", spark=MASTER, min_count=1, **LONG)


def an_executors_refusal_is_one_message_and_leaves_nothing(session, folder, monkeypatch):
    frame = session.createDataFrame(pa.table({"order": [1, 1], "sku": [1, 2], "w": [2, 3]}))
    with pytest.raises(sqlmine.InputError, match=r"^One basket has the weights 2 and 3\."):
        sqlmine.mine(frame, **LONG, weight="w", min_count=1, out_parquet=folder)
    assert not list(folder.iterdir())


def a_source_that_changes_when_read_again_is_refused(session, folder, monkeypatch):
    def write(last):
        lists = [[1, 2, 3]] * 20 + [last] * 20
        pq.write_table(pa.table({"items": lists}), folder / "a.parquet")

    def then_change(*arguments, take=census.take_catalog):
        catalog = take(*arguments)
        write([1, 3])
        return catalog

    monkeypatch.setattr(Cluster, "keep", lambda self, messages: messages)  # as if it were lost
    monkeypatch.setattr(census, "take_catalog", then_change)
    write([1, 2])
    with pytest.raises(sqlmine.RunError, match="changed while it was read"):
        sqlmine.mine(folder, item="items", spark=MASTER, min_count=2, require_item=[1])


def no_frequent_item_gives_empty_relations(session, folder, monkeypatch):
    lists, options = pa.table({"items": [[1], [2]]}), {"min_count": 2, "min_confidence": 0.5}
    result = sqlmine.mine(session.createDataFrame(lists), out_parquet=folder, **options)
    assert assert_same(result, lists, **options).run.itemsets == 0


def what_cannot_work_is_refused(session, folder, monkeypatch):
    frame = session.createDataFrame(sales(5))
    for source, options, message in [
        (frame, {**LONG, "spark": "local[1]"}, "already runs Spark"),
        (frame, {"basket": "order", "item": "skus"}, "Did you mean 'sku'"),
        (frame, {"layout": "wide"}, "Unpivot"),
        (frame.limit(0), LONG, "holds no baskets"),
        (frame, {**LONG, "out_parquet": f"file://me:secret@{folder}"}, "^Spark logs its URLs"),
        (sales(5), {**LONG, "spark": MASTER}, "only this process holds"),
        (f"file://{folder}/absent", {**LONG, "spark": MASTER}, "PATH_NOT_FOUND"),
    ]:
        with pytest.raises(sqlmine.InputError, match=message):
            sqlmine.mine(source, min_count=1, **options)


def the_session_is_as_it_was_and_on_loopback(session, folder, monkeypatch):
    assert session.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch") == "10000"
    assert not session.sparkContext._jsc.getPersistentRDDs()
    # A lost executor is replaced in the background, and a fork briefly looks like its parent.
    deadline = time.monotonic() + 120
    while len(executors(session)) != 2:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    addresses = {ipaddress.ip_address(each.laddr.ip) for each in connections(session)}
    assert addresses
    for address in addresses:
        assert (getattr(address, "ipv4_mapped", None) or address).is_loopback


def associations_contrasts_and_a_second_run(session, folder, monkeypatch):
    rows, options = random_case(0)
    pq.write_table(pa.Table.from_pylist(rows), source := folder / "lines.parquet", 500)
    place = {"spark": MASTER, "out": folder / "r.duckdb"}
    assert all(assert_agrees(sqlmine.mine(source, **place, **options), 0))
    sqlmine.mine(
        source,
        **place,
        basket="id",
        item="sku",
        group_by="store",
        weight="times",
        name="lines",
        min_count=90,
    )
    gone = "SELECT old_count, new_count FROM itemsets WHERE change = 'gone'"
    old, new = sqlmine.diff("lines", place["out"]).sql(gone).to_pydict().values()
    assert old == new != []


CASES = [
    associations_contrasts_and_a_second_run,
    all_itemsets_from_the_command_line,
    closed_with_groups_weights_and_rules_when_an_executor_dies,
    required_items_in_text_files,
    reading_options_hold_in_every_share,
    maximal_as_parquet_when_an_executor_dies_while_writing,
    an_executors_refusal_is_one_message_and_leaves_nothing,
    a_source_that_changes_when_read_again_is_refused,
    no_frequent_item_gives_empty_relations,
    what_cannot_work_is_refused,
    the_session_is_as_it_was_and_on_loopback,
]


@pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")
def test_two_executors_give_what_one_machine_gives(tmp_path, subtests):
    if not shutil.which("java"):
        commands.missing("Spark needs Java")
    # For so short a life, the JVM's quick compiler is the faster one.
    quick = {
        f"spark.{role}.extraJavaOptions": "-XX:TieredStopAtLevel=1"
        for role in ("driver", "executor")
    }
    with local_cluster(tmp_path, **quick) as session:
        for number, case in enumerate(CASES):
            (folder := tmp_path / f"case{number}").mkdir()
            with subtests.test(case.__name__), pytest.MonkeyPatch.context() as monkeypatch:
                case(session, folder, monkeypatch)
