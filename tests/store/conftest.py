import pytest


@pytest.fixture(params=["memory", "duckdb", "postgres"])
def out(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return tmp_path / "test.duckdb" if request.param == "duckdb" else None
