"""A Parquet table (basket_id, item_id) in each other format, and how a peer reads it back."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb

LONG = {"basket": "basket_id", "item": "item_id"}
LISTS = "SELECT array_agg(item_id) AS items FROM sales GROUP BY basket_id"
WIDE_COLUMNS = 100


class Format(NamedTuple):
    suffix: str
    write: Callable[[Path, Path], object] | None
    options: dict
    lists: Callable[[Path], list] | None = None  # where DuckDB alone does not read the baskets


def converted(bench, sales: Path, name: str) -> Path:
    suffix, write, *_ = FORMATS[name]
    return (
        bench.generated(f"{sales.stem}-{name}{suffix}", partial(write, sales)) if write else sales
    )


def _copy(select, options, sales, path):
    with duckdb.connect() as connection:
        connection.read_parquet(str(sales)).create_view("sales")
        connection.execute(f"COPY ({select}) TO $path ({options})", {"path": str(path)})


def _rows(sales):
    return duckdb.read_parquet(str(sales)).fetchall()


def _write_arff(sales, path):
    _copy(_ONE_HOT, "FORMAT csv, HEADER false", sales, path)
    header = "".join(f"@attribute item{item} {{0,1}}\n" for item in range(WIDE_COLUMNS))
    path.write_text(f"@relation sales\n{header}@data\n{path.read_text()}")


def _write_xlsx(sales, path):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (list(LONG.values()), *_rows(sales)):
        sheet.append(row)
    book.save(path)


def _write_duckdb(sales, path):
    with duckdb.connect(path) as connection:
        connection.read_parquet(str(sales)).create("sales")


def _write_sqlite(sales, path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE sales (basket_id integer, item_id integer)")
        connection.executemany("INSERT INTO sales VALUES (?, ?)", _rows(sales))


def _write_lines(separator):
    select = f"SELECT array_to_string(items, '{separator}') FROM ({LISTS})"
    return partial(_copy, select, "FORMAT csv, HEADER false, QUOTE '', DELIMITER '|'")


def _read_lines(separator, path):
    return [line.split(separator) for line in path.read_text().splitlines()]


def _read_xlsx(path):
    import openpyxl

    sheet, baskets = openpyxl.load_workbook(path, read_only=True).active, defaultdict(list)
    for basket, item in sheet.iter_rows(min_row=2, values_only=True):
        baskets[basket].append(item)
    return list(baskets.values())


def _read_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        rows = connection.execute("SELECT group_concat(item_id) FROM sales GROUP BY basket_id")
        return [items.split(",") for (items,) in rows]


_FLAGS = ", ".join(f"max(item_id = {item})::int AS item{item}" for item in range(WIDE_COLUMNS))
_ONE_HOT = f"SELECT {_FLAGS} FROM sales GROUP BY basket_id"
FORMATS = {
    "parquet": Format(".parquet", None, LONG),
    "lists": Format(".parquet", partial(_copy, LISTS, "FORMAT parquet"), {"item": "items"}),
    "csv": Format(".csv", partial(_copy, "FROM sales", "FORMAT csv"), LONG),
    "gzip": Format(".csv.gz", partial(_copy, "FROM sales", "FORMAT csv"), LONG),
    "fimi": Format(".dat", _write_lines(" "), {}, partial(_read_lines, " ")),
    "lines": Format(".csv", _write_lines(","), {"layout": "baskets"}, partial(_read_lines, ",")),
    "jsonl": Format(".jsonl", partial(_copy, "FROM sales", "FORMAT json"), LONG),
    "wide": Format(".csv", partial(_copy, _ONE_HOT, "FORMAT csv"), {"layout": "wide"}),
    "arff": Format(".arff", _write_arff, {}),
    "xlsx": Format(".xlsx", _write_xlsx, LONG, _read_xlsx),
    "duckdb": Format(".duckdb", _write_duckdb, LONG),
    "sqlite": Format(".sqlite", _write_sqlite, LONG, _read_sqlite),
}
