import shlex
from dataclasses import fields

import pytest

from sqlmine import __version__
from sqlmine.cli import COMMANDS, progress
from sqlmine.cli.arguments import parse
from sqlmine.options import Options, flag
from tests.commands import SALES, sqlmine, start


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_has_examples_and_imports_nothing_large(command):
    out, imports = start(
        *command, "--help", python=["-X", "importtime", "-m", "sqlmine"]
    ).communicate()
    assert "examples:" in out
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"numpy", "pyarrow", "duckdb", "numba", "sqlalchemy", "psutil", "psycopg"}


@pytest.mark.parametrize("name", COMMANDS)
def test_examples_in_help_parse(name):
    lines = [
        shlex.split(line, True) for line in COMMANDS[name].examples.replace("\\\n", "").splitlines()
    ]
    examples = [words[1:] for words in lines if words[:2] == ["sqlmine", name]]
    assert examples
    for words in examples:
        parse(COMMANDS, words[: next((at for at, w in enumerate(words) if w in "|>"), None)])


@pytest.mark.parametrize("name", COMMANDS)
def test_no_option_with_one_value_may_be_repeated(name):
    for argument in COMMANDS[name].arguments:
        option, settings = argument.names[0], argument.settings
        if (
            option.startswith("--")
            and "metavar" in settings
            and "repeatable" not in settings["help"]
        ):
            value = settings.get("choices", "1")[0]
            assert "twice" in sqlmine(name, option, value, option, value, status=2).stderr


def test_every_option_is_on_the_command_line():
    assert {flag(option.name) for option in fields(Options)} <= set(
        sqlmine("mine", "--help").stdout.split()
    )


def test_version():
    assert sqlmine("--version").stdout == f"sqlmine {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mien"], "Did you mean 'mine'?"),
        (["--quiet", "mine"], "The command comes first"),
        (["mine"], "required: SOURCE"),
        (["mine", "a.dat"], "A threshold is missing"),
        (["mine", "a.dat", "--min-suport", "1%"], "Did you mean '--min-support'?"),
        (["mine", "a.dat", "--min-support", "5"], "--min-support must be"),
        (["mine", "a.dat", "--min-count"], "expected one argument"),
        (["mine", "a.dat", "--item", "a", "--item=b"], "--item is given twice"),
        (["runs", "--format", "csv", "--json"], "--format is given twice"),
        (["related", "r", "a", "--group", "x=1", "--group", "x=2"], "only once"),
        (["count", "a.dat"], "either --itemset or --itemsets"),
        (["mine", "a.dat", "b.dat", "--min-count", "1"], "in quotes"),
        (["mine", "a.dat", "--min-count", "1"], "a.dat"),
        (["mine", *SALES[:-1], "skus", "--min-count", "1"], "Did you mean 'sku'?"),
    ],
)
def test_bad_usage_gets_one_line_and_leaves_nothing(arguments, message, tmp_path, monkeypatch):
    monkeypatch.setitem(progress.SILENT_SECONDS, "log", 3600)  # slow imports would be logged
    done = sqlmine(*arguments, status=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@db.invalid/shop",
        "postgresql://ann:hun ter2@hunter2/'@db.invalid:5432/shop",
        "postgresql://ann:12/hunter2@db.invalid/shop",
        "postgresql://ann@corp:hunter2@db.invalid/shop",
        "postgresql://db.invalid/shop?password=hunter2",
        "host=db.invalid password=hunter2",
    ],
)
def test_a_misplaced_url_is_not_echoed(url):
    for arguments in [
        [url],
        ["mine", "a.dat", url],
        ["mine", "a.dat", f"--bd={url}"],
        ["mine", "a.dat", f"--json={url}"],
        ["mine", "a.dat", "--min-count", url],
        ["related", "a", "b", "--format", url],
    ]:
        assert "ter2" not in sqlmine(*arguments, status=2).stderr


def test_a_fault_gets_a_message_and_no_traceback(monkeypatch):
    monkeypatch.setattr(Options, "parse", lambda given: given["absent"])
    assert "Traceback" not in sqlmine("mine", "a.dat", status=1).stderr
    monkeypatch.setenv("SQLMINE_DEBUG", "1")
    assert "Traceback" in sqlmine("mine", "a.dat", status=1).stderr
