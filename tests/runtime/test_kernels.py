"""Kernels compile and load in odd surroundings."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sqlmine.runtime import jit
from tests.commands import ROOT

SCRIPT = """
import os, pwd
if "HOME" not in os.environ:
    pwd.getpwuid = lambda uid: {}[uid]
import numpy as np
from sqlmine.runtime.intrinsics import popcount
from sqlmine.runtime.jit import Int64s, kernel, prepare_kernels, step
from sqlmine.runtime.progress import Progress
from sqlmine.runtime.scratch import Scratch

type Words = Int64s

@step
def bits(word):
    return popcount(word)

@kernel
def total(words: Words) -> int:
    found = 0
    for word in words:
        found += bits(word)
    return found

Scratch(None)
prepare_kernels(Progress())
print(len(total.signatures), total(np.array([7, 8])), sum(total.stats.cache_hits.values()))
"""


@pytest.fixture
def run(tmp_path):
    """Runs the script, and tells whether its kernel came from the cache."""
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(**env):
        env |= {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path), "PATH": os.defpath}
        command = [sys.executable, "script.py"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.stdout.startswith("1 4 "), done.stderr
        return done.stdout == "1 4 1\n"

    return run


def test_a_damaged_cache_is_mended(run, tmp_path):
    assert not run(HOME=str(tmp_path))
    for pattern, kept in [("*.nbi", 0), ("*.nbi", 40), ("*.nbc", 500)]:
        [file] = tmp_path.rglob(pattern)
        os.truncate(file, kept)
        assert not run(HOME=str(tmp_path))
    assert run(HOME=str(tmp_path))


def test_no_home_no_passwd_entry_and_a_disabled_jit(run, tmp_path):
    run(NUMBA_DISABLE_JIT="1")
    assert {path.name for path in tmp_path.iterdir()} == {"script.py", f"sqlmine-{os.getuid()}"}


@pytest.mark.parametrize("annotations", [{}, {"values": np.ndarray}, {"values": Path}])
def test_a_kernel_with_an_unknown_type_is_a_fault(annotations):
    def search(values): ...

    search.__annotations__ = annotations
    with pytest.raises(TypeError, match="search's values"):
        jit._numba_types(search)
