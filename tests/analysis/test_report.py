"""The report as a reader meets it: a local file in Chromium, with no network."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import sqlmine
from tests import commands
from tests.analysis.conftest import AWKWARD, mine_groups

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    names = ["chromium", "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        commands.missing("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a report. Afterwards, it must have raised no error and fetched nothing."""
    page, troubles = browser.new_page(offline=True), []
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or troubles.append(request))

    def visit(path):
        page.goto(path.absolute().as_uri())
        return page

    yield visit
    page.close()
    assert troubles == []


def column(page, name):
    position = page.locator("#head th").all_text_contents().index(name) + 1
    return page.locator(f"#rows td:nth-child({position})").all_text_contents()


def test_markup_stays_text(visit):
    groups = {"<i>north</i>": [AWKWARD] * 2 + [["x"]]}
    result = mine_groups(groups, min_count=2, min_confidence=1, max_size=2, name="<u>&")
    page = visit(sqlmine.report(result))
    assert page.locator("h1").text_content() == "<u>&"
    assert set(page.locator("#rows .item").all_text_contents()) == set(AWKWARD)
    assert set(column(page, "store")) == {"<i>north</i>"}
    labels = page.locator("#graph .textpoint").all_text_contents()
    assert {"<b>&amp;</b> {{data}} %{x}", "salt, fine"} <= set(labels)
    page.locator("#scatter .point").first.hover(force=True)
    expect(page.locator("#scatter .hovertext")).to_contain_text("store=<i>north</i>")
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, b, i, u").count() == 0


def test_search_sort_and_pages(visit, location):
    source = {"basket": "order_id", "item": "sku", "out": location}
    result = sqlmine.mine(commands.SALES[0], min_count=30, min_confidence=0.5, **source)
    rules, itemsets = result.rules().to_pylist(), result.itemsets()
    page = visit(sqlmine.report("sales", db=location))
    assert page.locator("#share").text_content() == f"Showing all {len(rules)} rules."
    assert page.locator("#scatter .point").count() == len(rules)
    assert sum(page.evaluate("document.getElementById('sizes').data[0].y")) == itemsets.num_rows

    counts = sorted((rule["count"] for rule in rules), reverse=True)
    page.click("#head >> text=count")
    assert column(page, "count") == [str(count) for count in counts[:25]]
    page.click("#next")
    assert column(page, "count") == [str(count) for count in counts[25:50]]

    page.fill("#search", "PASTA basil")
    found = [
        rule for rule in rules if {"pasta", "basil"} <= {*rule["antecedent"], *rule["consequent"]}
    ]
    expect(page.locator("#rows tr")).to_have_count(len(found))
    expect(page.locator("#scatter .point")).to_have_count(len(found))
    page.click("#tabs >> text=itemsets")
    assert "basilpasta" in column(page, "items")


def test_a_large_result_says_what_share_it_shows(visit):
    result = sqlmine.mine([range(n, 12) for n in range(4)], min_count=1, min_confidence=0)
    page = visit(sqlmine.report(result, limit=30))
    assert " of 24,564 rules (0." in page.locator("#share").text_content()
    assert page.evaluate("data.density.rules.reduce((a, b) => a + b)") == 24_564
    assert page.locator("#scatter .heatmaplayer image").count() == 1
    assert 10 <= page.locator("#scatter .point").count() <= 30
    assert column(page, "lift")[0] == f"{max(result.rules()['lift'].to_pylist()):.2f}"


def test_results_without_rules_or_itemsets(visit):
    large = 2**53 + 1
    page = visit(sqlmine.report(sqlmine.mine([[1, large]], min_count=1)))
    assert page.locator("#scatter").is_hidden()
    assert page.locator("#graph .textpoint").all_text_contents() == ["1", str(large)]
    page = visit(sqlmine.report(sqlmine.mine([[1]], min_count=2, min_confidence=0.5)))
    assert page.locator("#share").text_content() == "Showing all 0 itemsets."


def test_the_page_holds_no_query_or_path(tmp_path):
    Path("hidden.csv").write_text("id,sku,tag\n1,a,unseen\n")
    Path("hidden-penalties.csv").write_text("item,penalty\na,0.5\n")
    for source, options in [
        ("FROM 'hidden.csv' WHERE tag = 'unseen'", {"out": "hidden.duckdb"}),
        ("hidden.csv", {"penalties": "hidden-penalties.csv", "work_dir": "hidden"}),
        ("hidden.csv", {"where": "tag = 'unseen'"}),
    ]:
        result = sqlmine.mine(source, basket="id", item="sku", min_count=1, name="r", **options)
        page = sqlmine.report(result).read_text("utf-8")
        assert not re.search(rf"hidden(\.csv|\.duckdb|-pen)|'unseen|{tmp_path.name}", page)
        assert '["--min-count", 1]' in page


def test_only_html_files_are_written():
    with pytest.raises(sqlmine.InputError, match="must end in"):
        sqlmine.report(sqlmine.mine([[1]], min_count=1), "shop.duckdb")


@pytest.mark.skipif(sys.platform != "linux", reason="needs VmHWM")
@pytest.mark.parametrize(("shared", "letters"), [(0, 8), (200, 1), (20, 2000)])
def test_long_rows_keep_to_the_memory_limit_or_are_refused(shared, letters):
    common = [f"{n:0{letters}}" for n in range(shared)]
    baskets = [[*common, f"a{a}", f"b{b}"] for a in range(160) for b in range(160)]
    if letters > 1000:
        baskets = baskets[:4000]
    sqlmine.mine(baskets, min_count=1, target="closed", out="results.duckdb", name="r")
    script = (
        "import sys, sqlmine.cli; sqlmine.runtime.memory.owns_process = True;"
        "status = sqlmine.cli.main(sys.argv[1:]);"
        "print(open('/proc/self/status').read(), status)"
    )
    arguments = ["report", "r", "--limit=100000", "--memory-limit=512MB"]
    out, err = commands.start(*arguments, python=("-c", script)).communicate()
    assert int(re.search(r"VmHWM:\s*(\d+)", out)[1]) <= 512 * 1024
    assert out.split()[-1] == ("3" if shared else "0")
    assert ("Lower --limit" in err) == bool(shared)
    assert Path("r.html").exists() != bool(shared)
    commands.sqlmine("report", "r", "--limit=300", "--memory-limit=512MB")
