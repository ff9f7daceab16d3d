"""Fixtures for real databases and for the public data sets."""

import os
import secrets
from contextlib import ExitStack
from pathlib import Path

import pytest

from sqlmine.engines import connect
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from tests.cluster import Cluster, server_binaries


@pytest.fixture(scope="session")
def postgres_server():
    """The URL of a server on which tests may create databases and roles."""
    if url := os.environ.get("SQLMINE_TEST_POSTGRES"):
        yield url
    elif server_binaries():
        with Cluster(fsync="off", full_page_writes="off", jit="off") as cluster:
            yield cluster.url
    else:
        give_up = pytest.fail if os.environ.get("SQLMINE_TEST_NO_SKIP") else pytest.skip
        give_up("No PostgreSQL: install its server, or set SQLMINE_TEST_POSTGRES to a URL.")


@pytest.fixture
def postgres_in(postgres_server):
    """Makes an empty database of an encoding for this test alone, and gives its URL."""
    from sqlalchemy.engine import make_url

    with connect(postgres_server) as server, ExitStack() as drops:

        def create(encoding=None):
            name = f"sqlmine_test_{secrets.token_hex(6)}"
            how = f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0" if encoding else ""
            server.execute(f"CREATE DATABASE {name} {how}")
            drops.callback(server.execute, f"DROP DATABASE {name} WITH (FORCE)")
            url = make_url(postgres_server).set(database=name)
            return url.render_as_string(hide_password=False)

        yield create


@pytest.fixture
def postgres_url(postgres_in):
    """An empty database for this test alone."""
    return postgres_in()


@pytest.fixture(params=["duckdb", "postgres"])
def location(request, tmp_path):
    """What --db and --out take: a DuckDB file that does not exist yet, and an empty database."""
    if request.param == "duckdb":
        return str(tmp_path / "test.duckdb")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def database(location):
    with connect(location) as database:
        yield database


@pytest.fixture
def workspace(tmp_path):
    with Workspace(Options.parse({"min_count": 1, "work_dir": tmp_path / "work"})) as workspace:
        yield workspace


@pytest.fixture
def no_bytecode(monkeypatch):
    """For children with a limit on file size: Python would cache their modules cut short."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("The public data sets are not in ../shared/data.")
    return folder
