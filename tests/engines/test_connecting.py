"""Locations, and the messages for those that cannot be reached."""

import socket

import pyarrow as pa
import pytest
from sqlalchemy.engine import make_url

from sqlmine import InputError, RunError, SqlmineError
from sqlmine.engines import connect, work_database


@pytest.fixture
def closed_port():
    """Ours, so that nothing else answers there."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://me:hunter2@127.0.0.1:{}/shop",
        "postgresql+psycopg2://me:hun%40ter2@127.0.0.1:{}/shop",
        "postgres://me:hun@ter2@127.0.0.1:{}/shop",
        "postgresql://me:hun/ter2@127.0.0.1:{}/shop",
        "postgresql://127.0.0.1:{}/shop?user=me&password=hunter2",
        "postgresql://me:hunter2@127.0.0.1:{}/shop?colour=red",
        "postgresql://me:hunter2@127.0.0.1:x{}/shop",
        "mysql://me:hunter2@127.0.0.1:{}/shop",
        "host=127.0.0.1 port={} password=hunter2",
    ],
)
def test_no_message_shows_a_password(form, closed_port):
    with pytest.raises(SqlmineError) as refusal:
        connect(form.format(closed_port))
    assert "127.0.0.1" in str(refusal.value)
    assert "hun" not in str(refusal.value)
    assert "ter2" not in str(refusal.value)


def test_a_server_that_is_down(closed_port):
    with pytest.raises(RunError, match="server is running"):
        connect(f"postgresql://127.0.0.1:{closed_port}/shop")


def test_a_wrong_password_or_database(postgres_server):
    url = make_url(postgres_server)
    with pytest.raises(RunError, match="Check the user and the password"):
        connect(url.set(username="nobody", password="wrong").render_as_string(False))
    with pytest.raises(RunError, match="database's name"):
        connect(url.set(database="no_such_database").render_as_string(False))


def test_a_connection_lost_in_mid_stream(postgres_url):
    cut_off = "i = 9999 AND pg_terminate_backend(pg_backend_pid())"
    query = f"SELECT {cut_off} FROM generate_series(1, 99999) i"
    with connect(postgres_url) as database, pytest.raises(RunError, match="Lost the connection"):
        database.stream(query).read_all()


def test_types_that_arrow_lacks_are_text_and_numerics_are_never_rounded(postgres_url):
    with connect(postgres_url) as database:
        database.execute("CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN id AS int8")
        query = (
            "SELECT 'calm'::mood a, '{calm}'::mood[] b, '::1'::inet c, 7::id d, '{x}'::varchar[] e"
        )
        assert database.stream(query).read_all().to_pylist() == [
            {"a": "calm", "b": ["calm"], "c": "::1", "d": 7, "e": ["x"]}
        ]
        for unfit in ("1e-11::numeric", "1e30::numeric", "'NaN'::numeric", "'{{1}}'::int[]"):
            with pytest.raises(InputError, match="'sku'"):
                database.stream(f"SELECT {unfit} AS sku").read_all()


def test_the_work_database_keeps_to_its_workspace(workspace):
    with work_database(workspace) as database:
        settings = dict(database.fetch("SELECT name, value FROM duckdb_settings()"))
        assert settings["temp_directory"].startswith(str(workspace.scratch.folder))
        assert settings["autoinstall_known_extensions"] == "false"
        assert int(settings["threads"]) <= workspace.threads
        [(limit,)] = database.fetch("SELECT parse_formatted_bytes(current_setting('memory_limit'))")
        assert limit < workspace.memory_limit
        with database.registered("t", pa.table({"x": [1, 2]})):
            assert database.fetch("SELECT count(*) FROM t a, t b") == [(4,)]


@pytest.mark.parametrize(
    "files",
    [
        "'f.csv'",
        '"f.csv"',
        "read_csv('*.csv')",
        "READ_CSV ( ['f.csv'], header = true)",
        "read_csv($file)",
        "read_csv('f' || '.csv')",
    ],
)
def test_relative_paths_start_from_the_workspace(workspace, tmp_path, monkeypatch, files):
    for folder in ("it's a, [job]", "current"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "f.csv").write_text(f"x\n{folder[0]}\n")
    monkeypatch.chdir(tmp_path / "current")
    workspace.folder = tmp_path / "it's a, [job]"
    query = f"SELECT x, 'f.csv' y FROM {files} WHERE 'f.csv' IS NOT DISTINCT FROM 'f.csv'"
    with work_database(workspace) as database:
        assert database.fetch(query, {"file": "f.csv"}) == [("i", "f.csv")]
        assert database.stream(query, {"file": "f.csv"}).read_all()["x"].to_pylist() == ["i"]
