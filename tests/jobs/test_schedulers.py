"""The schedulers' examples in docs/jobs.md, each run as its scheduler would run it."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

import sqlmine
from tests.commands import EXAMPLES, ROOT
from tests.docs.pages import blocks

PAGE = ROOT / "docs" / "jobs.md"


def from_cron():
    [(_, line)] = blocks(PAGE, "crontab")
    command = re.split(r"(?<!\\)%", line.split(maxsplit=5)[5])[0]
    return ["/bin/sh", "-c", command.replace("\\%", "%")]


def from_systemd():
    [command] = re.findall(r"^ExecStart=(.*)", blocks(PAGE, "ini")[0][1], re.MULTILINE)
    return shlex.split(command.replace("$$", "$").replace("%%", "%"))


def from_airflow():
    nodes = ast.walk(ast.parse(blocks(PAGE, "py")[0][1]))
    [command] = [node.value.value for node in nodes if getattr(node, "arg", "") == "bash_command"]
    return ["bash", "-c", command.replace("{{ ds }}", "2026-03-28")]


@pytest.mark.parametrize("scheduler", [from_cron, from_systemd, from_airflow])
def test_the_command_runs_the_jobs_from_anywhere(scheduler, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "mining")
    program = f"{sys.executable} -m sqlmine"
    command = [
        word.replace("/opt/sqlmine/bin/sqlmine", program).replace("/srv/mining", str(folder))
        for word in scheduler()
    ]
    env = {name: os.environ[name] for name in ("HOME", "XDG_CACHE_HOME") if name in os.environ}
    env |= {"PATH": "/usr/bin:/bin", "PYTHONPATH": str(ROOT)}
    subprocess.run(command, cwd="/", env=env, stdin=subprocess.DEVNULL, check=True)
    run = sqlmine.open("to_date", folder / "shop.duckdb").run
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", run.options["params"]["day"])
    assert (folder / "rules.parquet").exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="It needs systemd.")
def test_systemd_accepts_the_units(tmp_path):
    units = [tmp_path / "sqlmine.service", tmp_path / "sqlmine.timer"]
    for unit, (_, text) in zip(units, blocks(PAGE, "ini"), strict=True):
        unit.write_text(text)
    verdict = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert verdict.returncode == 0 and "sqlmine" not in verdict.stderr, verdict.stderr


def test_the_page_shows_the_example_file():
    assert blocks(PAGE, "toml")[0][1] == (EXAMPLES / "jobs.toml").read_text()
