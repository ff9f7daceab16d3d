"""Running the command line, in this process or as its own."""

import contextlib
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sqlmine.cli import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
SALES = [EXAMPLES / "sales.csv", "--basket", "order_id", "--item", "sku"]


def sqlmine(*arguments, status=0):
    """Runs in this process, which saves the imports, and checks the exit status."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    done = subprocess.CompletedProcess(
        arguments, code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()
    )
    assert code == status, done.stderr
    return done


def start(*arguments, python=("-m", "sqlmine"), env=None, **popen):
    return subprocess.Popen(
        [sys.executable, *python, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **popen},
    )


def missing(reason):
    """Skip, except in CI, where everything is installed."""
    (pytest.fail if os.environ.get("SQLMINE_TEST_NO_SKIP") else pytest.skip)(reason)
