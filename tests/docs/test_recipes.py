"""The recipes give, on both databases, the rows that their `-- gives:` lines show."""

import shlex

import pyarrow.csv

from sqlmine.cli.output import print_table
from sqlmine.engines import connect
from tests.commands import ROOT, sqlmine
from tests.docs.pages import blocks, commands

PAGE = ROOT / "docs" / "recipes.md"


def test_recipes(location, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    for command, _ in commands(blocks(PAGE, "console")[0][1]):
        sqlmine(*shlex.split(command.replace("\\\n", ""))[1:], "--out", location)
    load_in_duckdb, *recipes = (text for _, text in blocks(PAGE, "sql"))
    with connect(location) as database:
        if database.dialect == "duckdb":
            database.execute(load_in_duckdb)
        else:
            products = pyarrow.csv.read_csv("examples/products.csv")
            database.create_table("products", products.schema)
            database.insert("products", products.to_reader())
        for recipe in recipes:
            query, *shown = recipe.split("-- gives:")
            print_table(database.stream(query.strip().removesuffix(";")))
            rows = capsys.readouterr().out.splitlines()[1:]
            assert [row.split() for row in rows] == [row.split() for row in shown], query
