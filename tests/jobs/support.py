"""Job files, and results as plain values."""

import json

import sqlmine
from sqlmine.engines import connect


def write_jobs(folder, defaults=None, **jobs):
    def table(header, settings):
        lines = (f"{key} = {_toml(value)}\n" for key, value in settings.items())
        return f"[{header}]\n{''.join(lines)}"

    tables = [table(f"jobs.{name}", settings) for name, settings in jobs.items()]
    path = folder / "jobs.toml"
    path.write_text("\n".join([table("defaults", defaults or {}), *tables]))
    return str(path)


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, default=str)


def found(result):
    return {tuple(row["items"]): row["count"] for row in result.itemsets().to_pylist()}


def statuses(name, db):
    """Oldest first."""
    return sqlmine.runs(name, db)["status"].to_pylist()[::-1]


def load(location, name, table):
    with connect(location) as database:
        database.execute(f"DROP TABLE IF EXISTS {name}")
        database.create_table(name, table.schema)
        database.insert(name, table.to_reader())
