import json
import random
import re
import shlex
from pathlib import Path

import duckdb
import pytest

from tests import naive
from tests.commands import EXAMPLES, SALES, sqlmine


def test_json_summary_and_default_database():
    summary = json.loads(
        sqlmine("mine", EXAMPLES / "baskets.dat", "--min-count", 30, "--json").stdout
    )
    baskets = [
        map(int, line.split()) for line in (EXAMPLES / "baskets.dat").read_text().splitlines()
    ]
    expected = naive.itemsets(baskets, min_count=30)
    assert (summary["baskets"], summary["itemsets"]) == (1200, len(expected))
    with duckdb.connect("results.duckdb") as connection:
        rows = connection.sql("SELECT items, count FROM baskets_itemsets").fetchall()
    assert {tuple(items): count for items, count in rows} == expected


def test_summary_tells_what_was_dropped_and_keeps_text_harmless():
    Path("t.csv").write_text("id,item\n1,a\n1,a\n1,\x1b[2Jb\n2,a\n2,\x1b[2Jb\n2,\n,a\n")
    out = sqlmine("mine", "t.csv", "--basket", "id", "--item", "item", "--min-count", 2).stdout
    assert out.startswith("Found 3 frequent itemsets in 2 baskets, at a minimum count of 2.")
    for remark in ["Left out 1 row", "Ignored 1 NULL item.", "Merged 1 repeat ", r"{\x1b[2Jb, a}"]:
        assert remark in out
    assert "\x1b" not in out


def test_summary_tells_how_the_source_was_read():
    Path("t.csv").write_text("Sales\nid,item,n\n1,a,1\n1,b,1\n\n2,a,0\n3,a,1\n3,b,1\n3,c,1\n")
    options = ["--basket=id", "--item=item", "--skip-lines=1", "--where=n > 0", "--min-count=1"]
    found, read, example, *remarks = sqlmine(
        "mine", "t.csv", *options, "--max-basket-size=2"
    ).stdout.splitlines()
    assert found.startswith("Found 3 frequent itemsets in 1 basket,")
    assert read.startswith("Read as ") and "one item a row" in read
    assert example == "One basket: {a, b}"
    assert remarks[0].startswith("Skipped 3 rows: ")
    assert all(part in remarks[0] for part in ("1 blank", "1 by --where", "1 by --skip-lines"))
    assert remarks[1] == "Left out 1 basket above --max-basket-size."


@pytest.mark.parametrize("quiet", ["--quiet", "--json"])
def test_an_item_that_is_not_in_the_data_is_remarked_on(quiet):
    done = sqlmine("mine", *SALES, "--min-count=50", "--require-item=Beer", quiet)
    assert re.search("warning: .*'Beer'", done.stderr) and "warning" not in done.stdout


def test_a_refusal_suggests_a_command_that_runs():
    Path("my sales.csv").write_text("n,i1,i2,i3\n2,a,b,\n1,c,,\n3,a,b,c\n2,b,c,\n")
    typed = ["my sales.csv", "--layout=baskets", "--min-count=3", "--name", "a b"]
    told = sqlmine("mine", *typed, status=2).stderr
    [line, *_] = re.findall(r"^  sqlmine (.*)", told, re.MULTILINE)
    out = sqlmine(*shlex.split(line)).stdout
    assert "Found 2 frequent itemsets in 4 baskets" in out and "Stored as a b" in out


@pytest.mark.parametrize(
    ("options", "remark"),
    [
        (["--min-count", 2000], "lower the threshold"),
        (["--min-count", 200], "Most frequent items:"),
        (["--min-count", 200, "--min-confidence", 1], "To find rules"),
        (["--min-count", 50, "--min-confidence", 0.5, "--target", "closed"], "fewer than with"),
        (["--min-count", 50, "--group-by", "store", "--min-group-size", 400], "below --min-group"),
        (["--min-count", 100, "--penalty", 0.1], "weighted_count"),
    ],
)
def test_summary_remarks(options, remark):
    assert remark in sqlmine("mine", *SALES, *options).stdout


def bundled_sales():
    """One bundle of three in every store, and a pair of items that only the north sells."""
    rng, rows = random.Random(1), ["id,store,who,item,price"]
    for number in range(600):
        items = rng.sample("abcdefghijklmnop", 4)
        if number % 5 == 0:
            items[:3] = "taco", "salsa", "beef"
        elif number % 6 == 0:
            items[:2] = "skis", "wax"
        rows += [f"{number},{'south' if number % 2 else 'north'},{number},{i},2" for i in items]
    Path("s.csv").write_text("\n".join(rows))
    return "mine", "s.csv", "--basket=id", "--item=item", "--min-count=10"


def table_under(title, out):
    return [
        re.split(r"  +", line.strip())
        for line in out.split(title)[1].split("\n\n")[0].splitlines()[1:]
    ]


def test_summary_leads_with_associations_one_row_each(location):
    options = ["--associations", "--customer=who", "--value=price", "--out", location]
    out = sqlmine(*bundled_sales(), *options).stdout
    header, *rows = table_under("Top associations", out)
    assert header == ["items", "baskets", "by chance", "times as often", "customers", "extra price"]
    # The 80 baskets with skis all have wax, where chance would give 80 × 80 / 600.
    assert ["{skis, wax}", "80", "10.67", "7.50", "80", "277.33"] in rows
    assert {row[0] for row in rows} == {"{skis, wax}", "{beef, salsa, taco}"}
    assert re.match(r"Found \d+ associations among", out)
    assert "Most frequent" not in out and "mine with --associations" not in out
    related = sqlmine("related", "s", "skis", "--db", location).stdout.splitlines()
    assert related[0].endswith("strength") and related[1].split()[::4] == ["wax", "7.50"]
    assert related[2].endswith("NULL")


def test_summary_leads_with_contrasts_one_row_each(location):
    out = sqlmine(*bundled_sales(), "--contrast", "--group-by=store", "--out", location).stdout
    assert table_under("Top contrasts", out)[1:] == [
        ["north", "{skis, wax}", "80", "40.00", "2.00", "26.67%", "0.00%"]
    ]


def test_summary_shows_no_mirror_rules():
    out = sqlmine(*bundled_sales(), "--min-lift=4").stdout
    rows = table_under("highest lift", out)[1:]
    itemsets = [frozenset(re.findall(r"\w+", row[0] + row[1])) for row in rows]
    assert len(set(itemsets)) == len(itemsets) == 5 and {"skis", "wax"} in itemsets
    assert "mine with --associations" in out and "order by lift" not in out


@pytest.mark.parametrize("kind", ["--min-confidence=0.5", "--associations"])
def test_the_suggested_query_runs(location, database, kind):
    options = ["--min-count", 30, kind, "--name", "My sales", "--out", location]
    lines = sqlmine("mine", *SALES, *options).stdout.splitlines()
    [query] = [line for line in lines if line.startswith("  select")]
    assert 0 < len(database.fetch(query)) <= 10


def test_a_passed_limit_has_its_own_status():
    done = sqlmine("mine", *SALES, "--min-count", 10, "--max-itemsets", 5, status=3)
    assert "--max-itemsets" in done.stderr


def test_diff_says_when_what_is_gone_was_not_counted():
    Path("b.dat").write_text("1 2\n1 2\n")
    for more in ([], ["--exclude-item", 2]):
        sqlmine("mine", "b.dat", "--min-count", 1, *more)
    for format in ("table", "csv"):
        assert "did not count 2 gone rows" in sqlmine("diff", "b", "--format", format).stderr
