import csv
import io
import json
import re
import time
from datetime import date
from decimal import Decimal

import pyarrow as pa

from sqlmine.cli import progress
from sqlmine.cli.output import print_rows, print_table, width

ROWS = pa.table(
    {
        "=name": ["日本語", "e\u0301\x1b[31m\u202e\n", "=1+1", None],
        "items": [["a, b", 'q"'], ["\x9b"], [], ["-x"]],
        "day": [date(2026, 3, 1)] * 4,
        "price": [Decimal("-1.50")] * 4,
        "conviction": [1.5, float("inf"), 0.25, None],
    }
)


def test_table_is_aligned_and_harmless(capsys):
    print_rows(ROWS)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 5
    assert len(set(map(width, lines))) == 1
    assert all(line.isprintable() for line in lines)
    assert '{"a, b", "q"""}' in lines[1]


def test_a_shortened_list_says_how_much_is_missing(capsys):
    print_table(pa.table({"items": [list(range(100)), [1, 2, 3, 4]]}), list_width=9)
    assert capsys.readouterr().out.splitlines()[1:] == ["{0, 1, 2, ... 97 more}", "{1, 2, 3, 4}"]


def test_json_is_strict(capsys):
    print_rows(ROWS, "json")
    rows = json.loads(capsys.readouterr().out, parse_constant=ValueError)
    assert [row["items"] for row in rows] == ROWS["items"].to_pylist()
    assert [row["conviction"] for row in rows] == [1.5, "Infinity", 0.25, None]
    assert (rows[0]["day"], rows[0]["price"]) == ("2026-03-01", "-1.50")


def test_csv_has_no_formulas_and_loses_no_items(capsys):
    print_rows(ROWS.to_reader(max_chunksize=3), "csv")
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [json.loads(row["items"]) for row in rows] == ROWS["items"].to_pylist()
    assert (rows[2]["'=name"], rows[2]["price"]) == ("'=1+1", "-1.50")


def test_no_rows(capsys):
    print_rows(ROWS.slice(0, 0), "json")
    assert json.loads(capsys.readouterr().out) == []
    print_rows(ROWS.slice(0, 0))
    assert capsys.readouterr().out.split() == ROWS.column_names


def test_time_left_follows_from_the_pace():
    assert progress.Phase("mining", 200, 50, began=0).status(30) == "25%, about 1:30 left"
    assert progress.Phase("reading", None, began=0).status(3700) == "1:01:40 so far"


def test_short_work_shows_only_notes(capsys, monkeypatch):
    monkeypatch.setitem(progress.SILENT_SECONDS, "log", 3600)
    with progress.Display(quiet=False) as shown:
        shown.phase("mining", 10)
        shown.note("Compiling once.")
        shown.note("Compiling once.")
    assert re.fullmatch(r"\d{4}-\S+T\S+ Compiling once\.\n", capsys.readouterr().err)


def test_quiet_shows_only_warnings(capsys):
    with progress.Display(quiet=True) as shown:
        shown.note("Compiling once.")
        shown.warn("No basket holds '\x1b'.")
    assert capsys.readouterr().err == "sqlmine: warning: No basket holds '\\x1b'.\n"


def test_long_work_is_logged_in_plain_lines(capsys, monkeypatch):
    monkeypatch.setitem(progress.SILENT_SECONDS, "log", 0)
    logged = ""
    with progress.Display(quiet=False) as shown:
        shown.phase("mining", 10)
        while "mining: " not in logged:
            time.sleep(0.05)
            logged += capsys.readouterr().err
    assert all(re.fullmatch(r"\d{4}-\S+ \w+: [ -~]+", line) for line in logged.splitlines())
