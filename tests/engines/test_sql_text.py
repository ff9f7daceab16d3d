"""Rendering SQL files, finding parameters and masking secrets."""

import itertools
from pathlib import Path

import pytest

from sqlmine.engines import parameter_names, redact_secrets, replace_parameters, sql_files
from sqlmine.engines.sql_text import paths_from


@pytest.fixture
def render(tmp_path, monkeypatch):
    step = tmp_path.name
    (tmp_path / f"{step}.sql").write_text(
        "-- A {comment}.\nSELECT {x}\n, {y}  -- if a and not b or c\n;\n"
    )
    (tmp_path / f"{step}.postgres.sql").write_text("SELECT 2;\n")
    monkeypatch.setattr(sql_files, "_FOLDER", tmp_path)
    return lambda dialect="duckdb", **given: sql_files.render(step, dialect, given).strip()


def test_flags_choose_lines_and_a_dialect_overrides_a_file(render):
    for a, b, c in itertools.product([False, True], repeat=3):
        expected = "SELECT 1\n, 2" if (a and not b) or c else "SELECT 1"
        assert render(x=1, y=2, a=a, b=b, c=c) == expected
    assert render("postgres") == "SELECT 2"


def test_a_fragment_is_no_template(render):
    assert render(x="'{y}  -- if z'", a=False, b=False, c=False) == "SELECT '{y}  -- if z'"


@pytest.mark.parametrize("missing", "xyabc")
def test_a_missing_flag_or_fragment_is_an_error(render, missing):
    given = {"x": 1, "y": 2, "a": False, "b": False, "c": True}
    del given[missing]
    with pytest.raises(LookupError, match=f"needs '{missing}'"):
        render(**given)


def test_parameters_stand_outside_quotes_and_comments():
    rest = """ '$b' "$c" $$ $d $$ $t$ $e $t$ E'\\' $f' g$h /* $i */ -- $j\n"""
    assert parameter_names(f"$a{rest}$k") == {"a", "k"}
    assert replace_parameters(f"$a{rest}$k", {"a": "$k", "b": "0"}) == f"$k{rest}$k"


@pytest.mark.parametrize(
    "text",
    [
        "dblink('host=h password=hunter2 dbname=d', 'select 1')",
        "dblink('host=h password=hunter2', 'select 1')",
        "dblink('host=h password=''hun ter2'' dbname=d', 'select 1')",
        "dblink($$host=h password='hun ter2'$$, 'select 1')",
        "postgres_scan('postgresql://me:hun@ter2@h:5432/d', 'public', 't')",
        "'postgresql://me:hun''ter2@h/d'",
        "odbc('Uid=me;Pwd={hun; ter2};')",
        "password = 'hun''ter2'",
        "\"Password\"='hun ter2'",
        "password_hash = md5('hunter2')",
        "password IN ('hun', 'ter2')",
        "password LIKE E'hun\\'ter2'",
        "password = $$hun ter2$$",
        "f(secret := 'hunter2')",
        "f({'api_key': 'hunter2'})",
        "(TYPE s3, SECRET 'hunter2')",
        "pgp_sym_decrypt(CAST(sku AS bytea), 'hunter2')",
        "read_csv('https://h/f.csv?v=1&sig=hunter2')",
        "read_csv('s3://b/f.csv?s3_secret_access_key=hunter2')",
        "no file postgresql:/me:hun ter2@h/d",
    ],
)
def test_secrets_are_masked(text):
    masked = redact_secrets(f"SELECT a FROM {text} WHERE mail = 'x@y'")
    assert "hun" not in masked and "ter2" not in masked
    assert masked.startswith("SELECT a FROM ") and masked.endswith(" WHERE mail = 'x@y'")
    assert redact_secrets(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me@h:5432/d: SELECT * FROM t WHERE mail = 'x@y' AND token = 'tea'",
        "postgresql://h:1,i:2/d: SELECT 'x@y', '12:30'",
        "SELECT * FROM 'secrets/passwords.csv' WHERE sku IN ('secret', 'password', 'tea')",
        "Check the user and the password, which may also come from PGPASSWORD.",
    ],
)
def test_other_text_stays(text):
    assert redact_secrets(text) == text


def test_only_relative_paths_of_files_are_anchored():
    others = "postgres_scan('host=h', 's', 't'), read_csv(['/a.csv', 's3://b/c.csv']), 'x' AS y"
    anchored = paths_from(Path("/job"), f"FROM 'it''s.csv', {others}", {})
    assert anchored == f"FROM '/job/it''s.csv', {others}"
