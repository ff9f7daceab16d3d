"""The Python API as editors, help() and error messages show it."""

import inspect
import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import sqlmine
from sqlmine.cli import COMMANDS
from sqlmine.errors import did_you_mean
from sqlmine.options import Options, keywords
from sqlmine.options.spelling import respell
from tests import commands

FUNCTIONS = [name for name in (*sqlmine.__all__, "open", "compile") if name.islower()]


def test_every_option_has_a_typed_keyword():
    """A new field of Options needs its line in options/keywords.py."""
    assert keywords.MineOptions.__annotations__.keys() == {each.name for each in fields(Options)}
    reading = {each.name for each in fields(Options) if each.metadata["section"] == "source"}
    assert reading <= keywords.CountOptions.__annotations__.keys()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_names_and_explains_each_argument(name):
    function = getattr(sqlmine, name)
    explained = " ".join(re.findall(r"^ +([\w, ]+): ", inspect.getdoc(function), re.MULTILINE))
    for parameter in inspect.signature(function).parameters.values():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty
        assert parameter.name in re.findall(r"\w+", explained)


def test_the_functions_need_no_extra():
    script = (
        "import sys, sqlmine; [getattr(sqlmine, n) for n in sqlmine.__all__]; print(*sys.modules)"
    )
    loaded = commands.start(python=("-c", script)).communicate()[0].split()
    assert "sqlmine.api.results" in loaded
    assert not {"pyspark", "pandas", "psycopg", "openpyxl"} & set(loaded)


def test_each_command_is_a_function():
    assert set(COMMANDS) <= set(FUNCTIONS)


def test_mypy_rejects_a_misspelt_option(tmp_path):
    pytest.importorskip("mypy")
    Path("script.py").write_text(
        "import sqlmine\n"
        "result = sqlmine.mine('a.csv', basket=['id'], min_support='1%', header=False)\n"
        "sqlmine.export(result, 'a.csv', group={'store': 5}, threads=1)\n"
        "sqlmine.mine('a.csv', min_suport=0.1)\n"
        "sqlmine.count('a.csv', [[1]], min_count=1)\n"
        "sqlmine.run('jobs.toml', threads='two')\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--no-site-packages"]
    mypy += ["--ignore-missing-imports", "script.py"]
    env = os.environ | {"MYPYPATH": str(commands.ROOT)}
    told = subprocess.run(mypy, env=env, capture_output=True, text=True).stdout
    assert re.findall(r"^script.py:(\d+): error", told, re.MULTILINE) == ["4", "5", "6"], told
    assert '"min_suport"' in told


@pytest.mark.parametrize(
    ("message", "python", "toml"),
    [
        ("Pass --min-count 1.", "Pass min_count=1.", "Pass min_count = 1."),
        ("--top-k needs --db.", "top_k= needs db=.", "top_k needs db."),
        ("(--layout baskets)", '(layout="baskets")', '(layout = "baskets")'),
        ("--min-support 1% --item 'a b'", "min_support=\"1%\", item='a b'", None),
        (
            "a file's --item COL or users' --non-redundant",
            "a file's item=COL or users' non_redundant=True",
            None,
        ),
        ("Pass --param day=VALUE.", 'Pass params={"day": VALUE}.', "Pass --param day=VALUE."),
        (
            "Try:\n  sqlmine mine 'a b.csv' --skip-lines 2 --basket 1 --basket '--item x'",
            'Try:\n  sqlmine.mine("a b.csv", skip_lines=2, basket=["1", "--item x"])',
            'Try:\n  skip_lines = 2\n  basket = ["1", "--item x"]',
        ),
        ("Try:\n  --delimiter '\"' --header no", 'Try:\n  delimiter="\\"", header="no"', None),
    ],
)
def test_options_are_spelt_for_the_caller(message, python, toml):
    assert respell(message) == python
    assert toml in (None, respell(message, toml=True))


@pytest.mark.parametrize(
    "text",
    [
        repr("it's --item a"),
        repr("--min-count 1"),
        "\n  1 | --item a,--top-k 1",
        "\nLINE 1: SELECT a --item b",
        "a--item, --item.csv, --item/a, --items and --help",
    ],
)
def test_users_text_is_not_respelt(text):
    assert respell(f"--db has {text}") == f"db= has {text}"


def test_an_error_speaks_to_its_caller():
    Path("my --item a.dat").write_text("1 2\n")
    Path("none --item a").mkdir()
    with pytest.raises(sqlmine.InputError, match="none --item a"):
        sqlmine.mine("none --item a", min_count=1)
    with pytest.raises(sqlmine.InputError, match=r"^min_count= must be .*, not '--top-k 1'"):
        sqlmine.mine("my --item a.dat", min_count="--top-k 1")
    with pytest.raises(sqlmine.InputError, match=r"^min_count= does not apply to count"):
        sqlmine.count("my --item a.dat", [[1]], min_count=1)
    assert "--min-count must" in commands.sqlmine("mine", "a", "--min-count=0", status=2).stderr


def test_a_masked_secret_stays_masked():
    source = "SELECT 1 AS id, password::int AS sku FROM 'a.csv' WHERE password = 'hunter2'"
    Path("a.csv").write_text("password\nhunter2\nx\n")
    with pytest.raises(sqlmine.InputError, match="convert") as refusal:
        sqlmine.mine(source, basket="id", item="sku", min_count=1)
    assert "hunter2" not in f"{refusal.value} {refusal.value!r} {refusal.value.message}"


def test_progress_is_told_and_warnings_are_issued_without_it():
    heard = []

    class Listener(sqlmine.Progress):
        def phase(self, name, total=None):
            heard.append(name)

        def warn(self, message):
            heard.append(message)

    result = sqlmine.mine([["a", "c"]], min_count=1, target="maximal", progress=Listener())
    assert "mining" in heard
    sqlmine.related(result, "c", progress=Listener())
    assert "lower bounds" in heard[-1]
    with pytest.warns(sqlmine.SqlmineWarning, match="lower bounds") as issued:
        sqlmine.related(result, "c")
    assert issued[0].filename == __file__


def test_a_notebook_shows_progress_and_then_the_summary():
    nbformat = pytest.importorskip("nbformat")
    code = f"""
        import sys, time
        sys.path.insert(0, {str(commands.ROOT)!r})
        import sqlmine

        def slowly():
            yield ["<b>tea", "milk"]
            time.sleep(1.5)

        sqlmine.mine(slowly(), min_count=1)
    """
    cell = nbformat.v4.new_code_cell(inspect.cleandoc(code))
    shown = []

    class Client(pytest.importorskip("nbclient").NotebookClient):
        def process_message(self, message, *more):
            shown.extend(filter(None, [message["content"].get("data", {}).get("text/html")]))
            return super().process_message(message, *more)

    Client(nbformat.v4.new_notebook(cells=[cell]), kernel_name="python3").execute()
    *progress, summary = shown
    assert progress and all(line.startswith("<progress") for line in progress)
    assert "3 itemsets" in summary and "&lt;b&gt;tea" in summary
    assert cell.outputs[0]["data"] == {"text/plain": ""}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        *[("--min-suport", "--min-support"), ("--min-conf", "--min-confidence"), ("tae", "tea")],
        *[("Whole_Milk", "whole milk"), ("--header", None), ("--min-lift", None), ("pea", None)],
        *[("sku-10002", None), ("soy milk", None), ("?", None)],
    ],
)
def test_only_a_near_name_is_offered(typed, offered):
    known = ["--min-support", "--min-count", "--min-confidence", "--threads", "tea", "whole milk"]
    sentence = did_you_mean(typed, [*known, "sku-10001", "!"])
    assert sentence == (f" Did you mean {offered!r}?" if offered else "")
