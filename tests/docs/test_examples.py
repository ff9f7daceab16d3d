"""Every `console` and `python` block is run, page by page, in a folder that holds examples/.

Output shown under a command must appear in its real output; `...` stands for any text.
Blocks marked `sh`, `py` or `text` are not run.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.commands import EXAMPLES, ROOT, sqlmine
from tests.docs.pages import PAGES, blocks, commands

RUNNABLE = [page for page in PAGES if blocks(page, "console", "python")]


def run_command(command):
    outside_quotes = re.sub(r"""'[^']*'|"[^"$]*"| #.*""", "", command)
    if command.startswith("sqlmine ") and not re.search(r"[|<>&;$*]", outside_quotes):
        done = sqlmine(*shlex.split(command.replace("\\\n", ""), comments=True)[1:])
    else:
        python = shlex.quote(sys.executable)
        script = (
            f'python() {{ {python} "$@"; }}; sqlmine() {{ python -m sqlmine "$@"; }}\n{command}'
        )
        env = {**os.environ, "PYTHONPATH": str(ROOT)}
        done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout + done.stderr


def run_python(text, names, page):
    if not text.startswith(">>>"):
        exec(compile(text, page.name, "exec"), names)
        return
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    test = doctest.DocTestParser().get_doctest(text, names, page.name, page.name, 0)
    assert not runner.run(test, clear_globs=False).failed
    names.update(test.globs)


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks(page, "console", "python"):
        assert "://" not in text, "An example that needs a server goes in an sh or py block."
        if language == "python":
            run_python(text, names, page)
            continue
        for command, shown in commands(text):
            output = run_command(command)
            for line in shown:
                pattern = ".*".join(re.escape("".join(part.split())) for part in line.split("..."))
                assert re.search(pattern, "".join(output.split())), f"{line}\nis not in\n{output}"
