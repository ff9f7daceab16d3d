"""An installed copy works far from the checkout. Its dependencies are this environment's."""

import json
import os
import subprocess
import sys

import pytest

from tests.commands import EXAMPLES, ROOT


def pip(*arguments):
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *offline, "--quiet"], check=True)


@pytest.fixture
def site(tmp_path):
    yield tmp_path / "site"
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


def install(requirement, site):
    """A runner of the installed command, which checks that its folder stays as it was."""
    pip("install", requirement, "--target", site)
    subprocess.run(["chmod", "-R", "a-w", site], check=True)
    before = set(site.rglob("*"))  # root may write despite the mode

    def run(*arguments):
        env = {**os.environ, "PYTHONPATH": str(site), "XDG_CACHE_HOME": str(site.parent / "cache")}
        command = [site / "bin" / "sqlmine", *arguments]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert set(site.rglob("*")) == before
        return done

    return run


MINE = ["mine", EXAMPLES / "baskets.dat", "--top-k", "1", "--json"]


def test_a_wheel_in_a_read_only_folder(site, tmp_path):
    pip("wheel", ROOT, "--wheel-dir", tmp_path)
    run = install(next(tmp_path.glob("*.whl")), site)
    assert (site / "sqlmine" / "py.typed").exists()
    assert (site / "sqlmine" / "sql").is_dir()
    first, second = run(*MINE), run(*MINE)
    assert json.loads(first.stdout)["baskets"] == json.loads(second.stdout)["baskets"] == 1200
    assert "compil" in first.stderr.lower()
    assert "compil" not in second.stderr.lower()
    run("report", "baskets")
    assert "What sells together" in (tmp_path / "baskets.html").read_text("utf-8")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_a_git_url(site):
    run = install(f"git+{ROOT.as_uri()}", site)
    assert json.loads(run(*MINE, "--algorithm", "sam").stdout)["baskets"] == 1200
