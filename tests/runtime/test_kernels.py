"""Kernels compile and load in odd surroundings."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sqlmine.baskets.bitmaps import plan_classes
from sqlmine.runtime import jit
from tests.commands import ROOT

KERNELS = """
from sqlmine.runtime.intrinsics import popcount
from sqlmine.runtime.jit import Int64s, kernel, step

type Words = Int64s

@step
def bits(word):
    return popcount(word)

@kernel
def total(words: Words, scale: float, negative: bool) -> tuple[int, int]:
    found = 0
    for word in words:
        found += bits(word)
    return int(found * scale), -len(words) if negative else len(words)
"""
SCRIPT = """
import os, pwd, sys
if "HOME" not in os.environ:
    pwd.getpwuid = lambda uid: {}[uid]
import numpy as np
from kernels import total
from sqlmine.runtime.scratch import Scratch

Scratch(None)
print(total(np.array([7, 8]), 2.5, True), "numba" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    """Runs the script, and tells whether its kernel came from the cache."""
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(**env):
        env |= {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path), "PATH": os.defpath}
        command = [sys.executable, "script.py"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.stdout == "(10, -2) False\n", done.stderr
        return "Compiling" not in done.stderr

    return run


def test_a_damaged_cache_is_mended_and_an_edit_is_noticed(run, tmp_path):
    assert not run(HOME=str(tmp_path))
    for kept in (0, 500):
        [file] = tmp_path.rglob("*.o")
        os.truncate(file, kept)
        assert not run(HOME=str(tmp_path))
    assert run(HOME=str(tmp_path))
    (tmp_path / "kernels.py").write_text(KERNELS + "\n")
    assert not run(HOME=str(tmp_path))


def test_no_home_no_passwd_entry_and_a_disabled_jit(run, tmp_path):
    run(NUMBA_DISABLE_JIT="1")
    assert run()


@pytest.mark.parametrize(
    "words", [np.zeros(4, np.int32), np.zeros(4, int)[::2], np.zeros((2, 2), int)]
)
def test_an_array_of_another_type_is_a_fault(words):
    with pytest.raises(TypeError, match="A kernel takes"):
        plan_classes(words, np.zeros(64, int))


@pytest.mark.parametrize("annotations", [{}, {"values": np.ndarray}, {"values": Path}])
def test_a_kernel_with_an_unknown_type_is_a_fault(annotations):
    def search(values): ...

    search.__annotations__ = annotations
    with pytest.raises(TypeError, match="search's values"):
        jit.parameter_types(search)
