"""The report as a reader meets it: a local file in Chromium, with no network."""

import csv
import gzip
import io
import json
import random
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

import sqlmine
from sqlmine.analysis.report import contents
from tests import commands
from tests.analysis.conftest import AWKWARD, mine_groups

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
# The text of each view, with and without the first item and the first group that it links to.
EVERY_VIEW = """async () => {
    const text = [];
    const open = (href) => new Promise((done) => {
        addEventListener("hashchange", done, { once: true });
        location.hash = `${href}&step=${text.length}`;
    }).then(() => text.push(document.querySelector("main").innerText));
    const views = () => [...document.querySelectorAll("nav a")].map((link) => link.hash);
    for (const [view, link] of [[], ["items", "a.item"], ["groups", "#groups td a"]]) {
        if (view) await open(`#view=${view}`);
        if (view && document.querySelector(link)) await open(document.querySelector(link).hash);
        for (const href of views()) {
            await open(href);
            if (document.documentElement.scrollWidth > innerWidth) throw Error(`${href} overflows`);
        }
    }
    return text.join("\\n");
}"""


@pytest.fixture(scope="module")
def tab():
    names = ["chromium", "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        commands.missing("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        page = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
        page.set_viewport_size({"width": 390, "height": 800})
        troubles = []
        page.on("pageerror", troubles.append)
        page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        page.on("request", lambda asked: asked.is_navigation_request() or troubles.append(asked))
        yield page, troubles


@pytest.fixture
def visit(tab):
    """Opens a report in some state. It must raise no error and fetch nothing."""
    page, troubles = tab
    troubles.clear()

    def visit(path, **state):
        for name in state.keys() & {"group", "versus"}:
            state[name] = json.dumps([state[name]])
        page.goto(f"{path.absolute().as_uri()}#{urlencode(state)}")
        # A change of the fragment alone is drawn a moment later.
        page.evaluate("new Promise(requestAnimationFrame)")
        return page

    yield visit
    assert troubles == []


def copied(page, table):
    """All rows of a table, by way of its Copy button."""
    page.evaluate("navigator.clipboard.writeText('')")
    page.locator(f"#{table} button", has_text="Copy").dispatch_event("click")
    expect(page.locator(f"#{table} .position")).to_contain_text("Copied")
    text = page.evaluate("navigator.clipboard.readText()")
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter="\t"))


def shops():
    """Three stores, one of them NULL. Cake sells with icing, and only the store 1 sells wine."""
    rng = random.Random(1)
    goods = ["ham", "shampoo", "ham hock", "graham", "milk", "canned milk", "tea", "rice"]

    def basket(store):
        cake = ["cake", "icing", "candles"][: rng.choice([0] * 8 + [2, 3])]
        wine = ["wine"] * (store == 1 and rng.random() < 0.5)
        return rng.sample(goods, rng.randint(2, 4)) + cake + wine

    return {store: [basket(store) for _ in range(300)] for store in (1, 10, None)}


def test_any_name_stays_text_on_the_page_and_in_a_spreadsheet(visit):
    groups = {"<i>north</i>": [AWKWARD] * 2 + [["x"]] * 9, "=south": [AWKWARD[:1]] * 2}
    result = mine_groups(groups, min_count=2, min_confidence=1, max_size=2, name="<u>&")
    page = visit(sqlmine.report(result), view="items")
    assert page.locator("h1").text_content() == "<u>&"
    assert set(page.locator("#items .item").all_text_contents()) == {*AWKWARD, "x"}
    with page.expect_download() as download:
        page.click("text=Download CSV")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["item"] for row in rows} == {f"'{AWKWARD[0]}", *AWKWARD[1:], "x"}
    assert {row["store"] for row in rows} == {"<i>north</i>", "'=south"}
    for name in AWKWARD[3:]:
        page.locator("main .item").get_by_text(name, exact=True).first.dispatch_event("click")
        expect(page.locator("h2").first).to_have_text(f"What sells with {name}")
    assert "<i>north</i>" in page.evaluate(EVERY_VIEW)
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, b, i, u").count() == 0


def test_every_item_has_the_partners_that_related_gives(visit, location):
    result = mine_groups(
        shops(), min_count=9, min_confidence=0.2, associations=True, contrast=True, out=location
    )
    path = sqlmine.report(result, limit=4)
    for item in sorted(set(result.items()["item"].to_pylist())):
        related = sqlmine.related(result, [item], group={"store": 1}).to_pylist()
        shown = copied(visit(path, view="items", item=item, group="1"), "partners")
        assert [row["partner"] for row in shown] == [row["item"] for row in related]
        for name in ("count", "confidence", "lift", "strength"):
            figures = [float(row[name]) if row.get(name) else None for row in shown]
            assert figures == pytest.approx([row[name] for row in related])


def test_findings_and_contrasts_lead_in_sentences(visit):
    stores = shops()
    path = sqlmine.report(mine_groups(stores, min_count=9, associations=True, contrast=True))
    page = visit(path, group="10")
    together = sum("icing" in basket for basket in stores[10])
    card = page.locator("article").first
    assert card.locator("h3").text_content() == "cake + icing"
    assert f"Bought together in {together} baskets" in card.text_content()
    page = visit(path, view="groups", group="1")
    wine = sum("wine" in basket for basket in stores[1])
    assert f"wineIn {wine} baskets here" in page.locator("article").first.text_content()
    assert copied(page, "contrasts")[0]["other_support"] == "0"


def test_groups_are_compared_exactly_or_by_true_bounds(visit):
    stores = shops()
    counts = {store: Counter(i for basket in stores[store] for i in basket) for store in stores}
    result = mine_groups(stores, min_count=30)
    for path, state, others in [
        (sqlmine.report(result, "one.html", group={"store": 1}), {}, [10, None]),
        (sqlmine.report(result), {"group": "1", "versus": None}, [None]),
    ]:
        rows = copied(visit(path, view="groups", **state), "comparison")
        assert (rows[0]["item"], rows[0]["upper_bound"]) == ("wine", "other_support")
        for row in rows:
            for name, among in [("support", [1]), ("other_support", others)]:
                known = [counts[store][row["item"]] for store in among]
                assert (row.get("upper_bound") == name) == (min(known) < 30)
                most = sum(max(count, 29) for count in known)
                assert float(row[name]) == pytest.approx(most / 300 / len(among))


def test_a_keyboard_chooses_exactly_and_the_state_survives_reload_and_back(visit):
    result = mine_groups(shops(), min_count=4, min_confidence=0.1)
    rules = result.sql("FROM rules WHERE store = 1 ORDER BY count DESC").to_pylist()
    counts = [
        str(rule["count"]) for rule in rules if "ham" in rule["antecedent"] + rule["consequent"]
    ]
    page = visit(sqlmine.report(result), view="rules")
    page.fill("#item", "avocado")
    expect(page.locator(".popup:visible")).to_contain_text("not be in 4 baskets")
    for box, typed, offered in [
        ("item", "HAM", ["ham", "ham hock"]),
        ("group", "store=1", ["store 1", "store 10"]),
    ]:
        page.fill(f"#{box}", typed)
        assert page.locator(f"#{box}-list span").all_text_contents() == offered
        page.keyboard.press("Enter")
        expect(page.locator(".chip").last).to_have_text(offered[0])
    assert page.locator(".caption").text_content() == f"{len(counts)} rules with ham in store 1."

    for button in ("Baskets", "Next"):
        target = page.get_by_role("button", name=button, exact=True)
        target.focus()
        place = target.bounding_box()
        page.keyboard.press("Enter")
        expect(target).to_be_focused()
    assert target.bounding_box() == place
    shown = page.locator("td[data-label=Baskets]")
    page.reload()
    expect(shown).to_have_text(counts[20:40])
    page.locator("td .item").first.click()
    expect(page.locator("h2").first).to_contain_text("What sells with")
    page.go_back()
    expect(shown).to_have_text(counts[20:40])
    page.go_back()
    expect(page.locator(".chip")).to_have_text(["ham"])


def test_a_large_result_says_what_it_leaves_out(visit, monkeypatch):
    groups = {"large": [list(range(n, 9)) for n in range(4)] * 9 + [[20, 21], [20], [21]] * 8}
    groups["small"] = [[1, 2]]
    result = mine_groups(groups, min_count=1, min_confidence=0)
    total = 9 * 2**8 - 9 + 2 + 2
    monkeypatch.setattr(contents, "_MOST_ROWS", 30)
    path = sqlmine.report(result, limit=60)
    page = visit(path, view="rules")
    rules = copied(page, "rules")
    assert f"{len(rules)} rules. The result has {total:,}" in page.text_content(".caption")
    assert len(rules) <= 60
    assert float(rules[0]["lift"]) == pytest.approx(max(result.rules()["lift"].to_pylist()))
    assert {rule["store"] for rule in rules} == {"large", "small"}
    assert {"20", "21"} & {rule["consequent"] for rule in rules}  # by no ranking
    page = visit(path, view="items", item="8", group="large")
    assert "This page stops at 2" in page.text_content(".caption")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, f"Of the baskets with {2**53 + 1}, 100% hold both"),
        ({"min_confidence": 0.9}, "99.96%"),
        ({"target": "maximal"}, "lower bounds"),
        ({"target": "closed", "max_size": 2}, "Mine it with --target all"),
        ({"penalty": 0.5}, "Weighted"),
        ({"max_size": 1}, "Mine with a larger --max-size"),
        ({"min_count": 3196, "associations": True}, "No items were found together"),
        ({"min_count": 9999, "min_confidence": 0.5}, "Mine with a lower --min-support"),
    ],
)
def test_each_kind_of_result_gives_an_honest_page(visit, options, expected):
    baskets = [[1, 2**53 + 1]] * 3195 + [[1]] + [[3]] * 99
    page = visit(sqlmine.report(sqlmine.mine(baskets, **{"min_count": 1} | options)))
    text = page.evaluate(EVERY_VIEW)
    assert expected in text
    assert not re.search(r"NaN|undefined|null|Infinity|∞|\[object", text)


def test_a_result_of_the_first_release(visit):
    stored = commands.ROOT / "tests/store/format_1.duckdb.gz"
    Path("results.duckdb").write_bytes(gzip.decompress(stored.read_bytes()))
    assert "What sells with a" in visit(sqlmine.report("shop")).evaluate(EVERY_VIEW)


def test_the_graph_joins_items_and_opens_them(visit):
    baskets = [["a", "b"]] * 3 + [["b", "c"]] * 4 + [["c"]] * 5 + [["x"]] * 50
    page = visit(sqlmine.report(sqlmine.mine(baskets, min_count=2)))
    assert page.locator(".family li").all_text_contents() == ["a", "b", "c"]
    page.get_by_role("link", name="b and c").press("Enter")
    expect(page.locator(".chip")).to_have_text(["b", "c"])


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
        assert '"--min-count":1' in page


def test_only_html_files_are_written():
    with pytest.raises(sqlmine.InputError, match="must end in"):
        sqlmine.report(sqlmine.mine([[1]], min_count=1), "shop.duckdb")


@pytest.mark.skipif(sys.platform != "linux", reason="needs VmHWM")
@pytest.mark.parametrize(("shared", "letters"), [(200, 1), (6, 6000)])
def test_long_rows_keep_to_the_memory_limit(shared, letters):
    common = [f"{n:0{letters}}" for n in range(shared)]
    baskets = [[*common, f"a{a}", f"b{b}"] for a in range(160) for b in range(160)]
    if letters > 1000:
        baskets = baskets[:2000]
    sqlmine.mine(baskets, min_count=1, target="closed", out="results.duckdb", name="r")
    script = (
        "import sys, sqlmine.cli; sqlmine.runtime.memory.owns_process = True;"
        "status = sqlmine.cli.main(sys.argv[1:]);"
        "print(open('/proc/self/status').read(), status)"
    )
    arguments = ["report", "r", "--limit=100000", "--memory-limit=512MB"]
    out, err = commands.start(*arguments, python=("-c", script)).communicate()
    assert int(re.search(r"VmHWM:\s*(\d+)", out)[1]) <= 512 * 1024
    assert out.split()[-1] == "0", err
