"""Both miners give the naive answer for the layouts that are applied as SQL, and for text."""

import pyarrow as pa
import pytest

import sqlmine
from sqlmine.engines import connect
from tests import naive
from tests.sources.test_events import log, windows


def mined(given, **options):
    itemsets = sqlmine.mine(given, min_count=2, **options).itemsets().to_pylist()
    return {tuple(row["items"]): row["count"] for row in itemsets}


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_windows_and_wide_rows(location, tmp_path, algorithm):
    events = log(0)
    table = pa.table(list(zip(*events, strict=True)), ["node", "at", "alarm"])
    with connect(location) as database:
        database.create_table("log", table.schema)
        database.insert("log", table.to_reader())
    path = tmp_path / "log.csv"
    path.write_text("node,at,alarm\n" + "".join("{}, {}, {}\n".format(*each) for each in events))
    sliding = {"basket": "node", "item": "alarm", "time": "at", "window": "20s", "step": "5s"}
    wide = [[f"alarm={alarm}", f"at={at}", *["node"] * node] for node, at, alarm in events]
    for options, baskets in [
        (sliding, list(windows(events, 20, 5).elements())),
        ({"layout": "wide"}, wide),
    ]:
        wanted = naive.frequent(baskets, 2)
        options = {**options, "algorithm": algorithm}
        assert mined("log", db=location, name="found", **options) == wanted
        assert mined(path, **options) == wanted
