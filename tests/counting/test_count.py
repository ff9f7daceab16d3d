import json
import random
import uuid
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlmine
from sqlmine.cli import main
from sqlmine.engines import connect
from tests import naive

LONG = {"basket": "id", "item": "sku"}


def store(location, table):
    with connect(location) as database:
        database.create_table("sales", table.schema)
        database.insert("sales", table.to_reader())
    return {"source": "sales", "db": location}


@pytest.fixture(params=["arrow", "duckdb", "postgres"])
def place(request, tmp_path):
    """Puts a table where the test should find it, and gives the arguments that name it."""
    if request.param == "arrow":
        return lambda table: {"source": table}
    if request.param == "duckdb":
        return lambda table: store(str(tmp_path / "shop.duckdb"), table)
    url = request.getfixturevalue("postgres_url")
    return lambda table: store(url, table)


def random_shop(rng):
    """Enough baskets for several words a group, with NULLs, repeats and keys that groups share."""
    return [
        {
            "store": group,
            "id": key,
            "times": rng.choice([0, 1, 1, 1, 2**40]),
            "sku": rng.choices([*"abcdef", None], k=rng.randint(0, 9)),
        }
        for group in (None, 1, 2)
        for key in range(rng.choice([3, 62, 200]))
    ]


@pytest.mark.parametrize("seed", range(6))
def test_counts_and_baskets_agree_with_brute_force(seed, place):
    rng = random.Random(seed)
    shop, keyed, grouped, weighted = random_shop(rng), seed % 3 > 0, seed % 2, seed in (0, 1, 4)
    rows = shop
    if keyed:
        shop = shop if grouped else [basket | {"id": at} for at, basket in enumerate(shop)]
        rows = [b | {"sku": item} for b in shop for item in b["sku"] or [None]]
        rows.append(shop[0] | {"id": None, "sku": "a"})
        rng.shuffle(rows)
    itemsets = [rng.choices("abcdefz", k=rng.randint(1, 6)) for _ in range(40)]
    options = place(pa.Table.from_pylist(rows)) | {
        "itemsets": itemsets,
        "item": "sku",
        "basket": "id" if keyed else None,
        "group_by": "store" if grouped else None,
        "weight": "times" if weighted else None,
    }

    counts, holders = [], []
    for number, itemset in enumerate(itemsets, 1):
        for group in (1, 2, None) if grouped else ["all"]:
            start = {"itemset_id": number, "items": sorted(set(itemset))}
            start |= {"store": group} if grouped else {}
            own = [(at, b) for at, b in enumerate(shop, 1) if group in ("all", b["store"])]
            weights = [basket["times"] if weighted else 1 for _, basket in own]
            count = naive.count([basket["sku"] for _, basket in own], itemset, weights)
            support = count / sum(weights) if sum(weights) else None
            counts.append(start | {"size": len(set(itemset)), "count": count, "support": support})
            holders += [
                start
                | ({"id": basket["id"]} if keyed else {"row": at})
                | ({"weight": basket["times"]} if weighted else {})
                for at, basket in own
                if set(itemset) <= set(basket["sku"])
            ]
    assert sqlmine.count(**options).to_pylist() == counts
    assert sqlmine.count(**options, show_baskets=True).read_all().to_pylist() == holders


@pytest.mark.parametrize("wanted", [63, 64])
def test_as_many_items_as_a_mask_holds_and_one_more(wanted, place):
    rng = random.Random(wanted)
    baskets = [rng.sample(range(70), rng.choice([0, 1, 40])) for _ in range(150)] * 2
    itemsets = [[item, (item + 1) % wanted] for item in range(wanted)]
    source = place(pa.table({"sku": baskets}))
    counts = sqlmine.count(**source, itemsets=itemsets, item="sku")
    expected = [naive.count(baskets, itemset) for itemset in itemsets]
    assert counts["count"].to_pylist() == expected
    assert counts["support"].to_pylist() == [count / 300 for count in expected]


@pytest.mark.parametrize(
    "items",
    [
        pa.array([7, 9_000_000_000]),
        pa.array(["NULL", "O'Neil, {x} $y %s"]),
        pa.array([date(2020, 1, 2), date(2021, 1, 2)]),
        pa.array([Decimal("1.10"), Decimal("2.50")]),
        pa.array([uuid.UUID(int=n).bytes for n in (1, 2**127)], pa.uuid()),
    ],
    ids=lambda items: str(items.type),
)
def test_items_keep_their_type_and_may_be_given_as_text(items, place):
    source = place(pa.table({"id": [1, 1, 2], "sku": items.take([0, 1, 1])}))
    low, high = items.to_pylist()
    for itemsets in (
        pa.ListArray.from_arrays([0, 2, 3], items.take([1, 0, 1])),
        [[str(high), str(low)], [str(high)]],
    ):
        counts = sqlmine.count(**source, itemsets=itemsets, **LONG)
        assert counts["items"].to_pylist() == [[low, high], [high]]
        assert counts["count"].to_pylist() == [1, 2]


def test_no_baskets_and_no_itemsets(place):
    source = place(pa.table({"id": [1], "sku": ["a"]}).slice(1))
    (row,) = sqlmine.count(**source, itemsets=[["a"]], **LONG).to_pylist()
    assert (row["count"], row["support"]) == (0, None)
    assert sqlmine.count(**source, itemsets=[], **LONG).num_rows == 0


@pytest.mark.parametrize(
    "weights, message",
    [
        ([1, None, 1], "NULL"),
        ([-1, -1, 1], "holds -1"),
        ([1, 2, 1], "weights 1 and 2"),
        ([2**62] * 3, "add up"),
    ],
)
def test_bad_weights_are_refused(weights, message, place):
    source = place(pa.table({"id": [1, 1, 2], "sku": ["a", "b", "a"], "times": weights}))
    with pytest.raises(sqlmine.InputError, match=message):
        sqlmine.count(**source, itemsets=[["z"]], weight="times", **LONG)
    with pytest.raises(sqlmine.InputError, match=message):
        sqlmine.mine(**source, min_count=1, weight="times", **LONG)


@pytest.mark.parametrize(
    "itemsets, options, message",
    [
        ([[1], []], {}, "Itemset 2 is empty"),
        ([[1, None]], {}, "NULL"),
        ([["tea"]], {}, "'tea' cannot be an item"),
        ([1, 2], {}, "list of lists"),
        ([[1]], {"min_count": 2}, "min_count= does not apply"),
        ([[1]], {"group_by": "count"}, "'count' is named like"),
    ],
)
def test_bad_requests_are_refused(itemsets, options, message):
    with pytest.raises(sqlmine.InputError, match=message):
        sqlmine.count(pa.table({"id": [1], "sku": [1], "count": [1]}), itemsets, **LONG, **options)


def test_rows_are_numbered_in_order_across_batches():
    baskets = ([row % 100_000, 7] for row in range(1, 400_001))
    held = sqlmine.count(baskets, [[5, 7]], show_baskets=True).read_all()
    assert held["row"].to_pylist() == [5, 100_005, 200_005, 300_005]


def test_windows_of_events_are_baskets(place):
    moments = [datetime(2024, 1, 1, 0, minute) for minute in (0, 1, 5)]
    options = place(pa.table({"at": moments, "sku": ["a", "b", "a"]}))
    options |= {"itemsets": [["a", "b"]], "item": "sku", "time": "at", "window": "2m"}
    assert sqlmine.count(**options)["support"].to_pylist() == [0.5]
    held = sqlmine.count(**options, show_baskets=True).read_all()
    assert held["window_start"].to_pylist() == moments[:1]


def test_the_encoding_applies_to_the_itemsets_too(tmp_path):
    (path := tmp_path / "baskets.csv").write_bytes("thé,café\nthé\n".encode("cp1252"))
    counts = sqlmine.count(path, path, layout="baskets", encoding="cp1252")
    assert counts["count"].to_pylist() == [1, 2]


def test_an_unread_reader_leaves_no_scratch_files(tmp_path):
    reader = sqlmine.count([["a"]], [["a"]], show_baskets=True, work_dir=tmp_path)
    del reader
    assert not list(tmp_path.iterdir())


def test_mined_itemsets_get_their_mined_counts(shared_data):
    path = shared_data / "fimi" / "chess.dat"
    mined = sqlmine.mine(path, min_count=2600).itemsets()
    assert len(mined) > 5000
    assert sqlmine.count(path, mined)["count"].equals(mined["count"])


@pytest.fixture
def counted(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.csv").write_text('id,sku\n1,tea\n1,"salt, fine"\n2,tea\n2,café\n3,007\n')

    def run(*arguments):
        status = main(["count", "sales.csv", "--basket=id", "--item=sku", "--json", *arguments])
        output = capsys.readouterr()
        return (status, output.err) if status else json.loads(output.out)

    return run


def test_itemsets_on_the_command_line(counted):
    rows = counted('--itemset=tea, "salt, fine"', "--itemset=cafe\u0301 ", "--itemset=7")
    assert [(row["items"], row["count"]) for row in rows] == [
        (["salt, fine", "tea"], 1),
        (["café"], 1),
        (["7"], 0),
    ]
    assert [row["id"] for row in counted("--itemset=tea", "--show-baskets")] == ["1", "2"]
    assert counted('--itemset="tea')[0] == counted()[0] == 2


def test_itemsets_in_files(counted, tmp_path):
    (tmp_path / "wanted.csv").write_bytes(b'\xef\xbb\xbftea,\r\n\r\ntea,"salt, fine"\r\n007,\r\n')
    lists = [["tea"], ["tea", "salt, fine"], ["007"]]
    pq.write_table(pa.table({"size": [1, 2, 1], "items": lists}), "wanted.parquet")
    for name in ("wanted.csv", "wanted.parquet"):
        assert [row["count"] for row in counted("--itemsets", name)] == [2, 1, 1]


@pytest.mark.parametrize("header", ["itemset_id,items,count", "rule_id,antecedent,count"])
def test_an_exported_csv_is_not_taken_for_itemsets(counted, tmp_path, header):
    (tmp_path / "wanted.csv").write_text(f'{header}\n1,"[""tea""]",2\n')
    status, message = counted("--itemsets", "wanted.csv")
    assert status == 2
    assert "Parquet" in message
