"""Sliding windows equal their definition, from files and inside both databases."""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest

from sqlmine.engines import connect
from sqlmine.errors import InputError, LimitError
from tests.sources.reading import bag, baskets, opened, rows

EVENTS = {"time": "at", "item": "alarm"}


def windows(events, window, step):
    found = defaultdict(set)
    for node, second, alarm in events:
        for start in range(-100 * step, 300, step):
            if start <= second < start + window:
                found[node, start].add(alarm)
    return bag(*found.values())


def log(seed):
    chance = random.Random(seed)
    return [
        (chance.randrange(2), chance.randint(-40, 200), chance.choice("abcd")) for _ in range(50)
    ]


@pytest.mark.parametrize(("window", "step"), [(10, 10), (10, 3), (7, 1), (4, 9)])
def test_tables(location, window, step):
    events = log(window + step)
    nodes, seconds, alarms = zip(*events, strict=True)
    stamps = pa.array(seconds, pa.timestamp("s"))
    times = {"at": stamps, "zoned": stamps.cast(pa.timestamp("s", "Asia/Tokyo")), "n": seconds}
    table = pa.table({"node": nodes, "alarm": alarms, "text": stamps.cast(pa.string()), **times})
    with connect(location) as database:
        database.create_table("log", table.schema)
        database.insert("log", table.to_reader())
    options = {"item": "alarm", "window": f"{window}s", "step": f"{step}s"}
    for time in ("at", "zoned", "n", "text"):
        found = baskets("log", db=location, basket="node", time=time, **options)
        assert found == windows(events, window, step)
    together = windows([(0, second, alarm) for _, second, alarm in events], window, step)
    assert baskets(table, time="at", **options) == together
    with opened("log", db=location, time="at", **options) as source:
        assert source.query.database.describe(source.query.sql).names == ["basket_0", "item"]


@pytest.mark.parametrize(
    "spell",
    [
        lambda moment: moment.strftime("%Y-%m-%dT%H:%M:%SZ"),
        lambda moment: moment.strftime("%Y/%m/%d %H:%M:%S.000"),
        lambda moment: moment.strftime("%H:%M:%S"),
        lambda moment: moment.astimezone(timezone(timedelta(hours=5.5))).isoformat(),
        lambda moment: moment.strftime("%Y-%m-%d %H:%M:%S +0000"),
        lambda moment: moment.timestamp(),
    ],
)
def test_times_in_text(tmp_path, spell):
    events = [(0, second, alarm) for _, second, alarm in log(1)]
    noon = datetime(2024, 3, 1, 12, tzinfo=UTC)
    lines = (f"{spell(noon + timedelta(seconds=second))},{alarm}\n" for _, second, alarm in events)
    (tmp_path / "log.csv").write_text("at,alarm\n" + "".join(lines))
    assert baskets(tmp_path / "log.csv", window="10s", step="5s", **EVENTS) == windows(
        events, 10, 5
    )


@pytest.mark.parametrize("time", ["01/02/2024", "1709294400000", "45362.4167476852", "2024-13-45"])
def test_unclear_times_are_refused(time):
    with pytest.raises(InputError, match=time):
        rows(pa.table({"at": [time], "alarm": ["a"]}), window="1s", **EVENTS)


def test_an_event_with_no_time_is_one_row_with_no_key():
    table = pa.table({"at": pa.array([None], pa.date32()), "alarm": ["a"]})
    assert rows(table, window="7d", step="1d", **EVENTS) == [{"basket_0": None, "item": "a"}]


def test_too_many_windows_are_refused_before_reading():
    with pytest.raises(LimitError, match="86,400 windows"):
        rows("not read.csv", window="1d", step="1s", **EVENTS)
