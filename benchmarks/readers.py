"""Mining from text against mining from Parquet, and how each reader's time grows with its input.

--scale 1 is about 31 million rows. Cases: csv, fimi, lines, and "growth FORMAT".
"""

from functools import partial

from benchmarks.harness.answers import digest_arrow

BASKETS = 3_000_000
LONG = {"basket": "basket_id", "item": "item_id"}
WIDE_COLUMNS = 100


def run(bench):
    _against_parquet(bench)
    _growth(bench)


def _against_parquet(bench):
    cases = [name for name in ("csv", "fimi", "lines") if bench.wants(name)]
    if not cases:
        return
    baskets = bench.scaled(BASKETS)
    title = f"Mining {baskets:,} baskets under 1GB; a ratio of 0.5 is twice Parquet's time"
    with bench.table(title, "text", "Parquet") as table:
        _mine(bench, "parquet", 1000)  # so that no case pays for compiling
        parquet = _mine(bench, "parquet", baskets)
        for name in cases:
            table.add(name, _mine(bench, name, baskets), parquet)


def _mine(bench, name, baskets):
    flags = [f"--{option}={value}" for option, value in FORMATS[name][2].items()]
    flags += [f"--min-count={max(baskets // 1000, 20)}", "--memory-limit=1GB", "--name=run"]
    with bench.folder() as folder:
        measure = bench.command("mine", _input(bench, name, baskets), *flags, cwd=folder)
        if measure.failure:
            return measure
        return measure.answering(_digest(folder / "results.duckdb"))


def _digest(path):
    import sqlmine

    numbered = "SELECT items::bigint[] AS items, count FROM itemsets"  # items from CSV are text
    return digest_arrow(sqlmine.open("run", str(path)).sql(numbered))


def _growth(bench):
    names = [name for name in FORMATS if bench.wants(f"growth {name}")]
    if not names:
        return
    with bench.table("Reading alone; a ratio of 4 is linear", "once", "four times") as table:
        for name in names:
            baskets = max(bench.scaled(FORMATS[name][3]), 100)
            small, large = (
                bench.call(_read, _input(bench, name, size), FORMATS[name][2], warm=True)
                for size in (baskets, 4 * baskets)
            )
            note = f"{small.answer:,} and {large.answer:,} items" if large.answer else ""
            table.add(name, small.answering(None), large.answering(None), note=note)


def _read(clock, path, given):
    from sqlmine.options import Options
    from sqlmine.runtime.workspace import Workspace
    from sqlmine.sources import open_source

    options = Options.parse({**given, "memory_limit": "1GB"}, needs_threshold=False)
    with clock, Workspace(options) as workspace, open_source(path, workspace) as source:
        items = (batch["item"] for batch in source.batches())
        return sum(len(each.flatten() if source.has_lists else each) for each in items)


def _input(bench, name, baskets):
    suffix, write, *_ = FORMATS[name]
    sales = bench.sales(baskets)
    if not write:
        return sales
    return bench.generated(f"readers-{name}-{baskets}{suffix}", partial(write, sales))


def _copy(select, options, sales, path):
    import duckdb

    with duckdb.connect() as connection:
        connection.read_parquet(str(sales)).create_view("sales")
        connection.execute(f"COPY ({select}) TO $path ({options})", {"path": str(path)})


def _write_arff(sales, path):
    _copy(_ONE_HOT, "FORMAT csv, HEADER false", sales, path)
    header = "".join(f"@attribute item{item} {{0,1}}\n" for item in range(WIDE_COLUMNS))
    path.write_text(f"@relation sales\n{header}@data\n{path.read_text()}")


def _write_xlsx(sales, path):
    import openpyxl
    import pyarrow.parquet as pq

    table = pq.read_table(sales)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (table.column_names, *zip(*table.to_pydict().values(), strict=True)):
        sheet.append(row)
    book.save(path)


def _lines(separator):
    lists = "SELECT list(item_id) AS items FROM sales GROUP BY basket_id"
    select = f"SELECT array_to_string(items, '{separator}') FROM ({lists})"
    return partial(_copy, select, "FORMAT csv, HEADER false, QUOTE '', DELIMITER '|'")


_FLAGS = ", ".join(f"max(item_id = {item})::int AS item{item}" for item in range(WIDE_COLUMNS))
_ONE_HOT = f"SELECT {_FLAGS} FROM sales GROUP BY basket_id"
# Suffix, writer, options, and the baskets of the smaller input when growth is measured.
FORMATS = {
    "parquet": (".parquet", None, LONG, 100_000),
    "csv": (".csv", partial(_copy, "FROM sales", "FORMAT csv"), LONG, 100_000),
    "gzip": (".csv.gz", partial(_copy, "FROM sales", "FORMAT csv"), LONG, 25_000),
    "fimi": (".dat", _lines(" "), {}, 100_000),
    "lines": (".csv", _lines(","), {"layout": "baskets"}, 100_000),
    "jsonl": (".jsonl", partial(_copy, "FROM sales", "FORMAT json"), LONG, 25_000),
    "wide": (".csv", partial(_copy, _ONE_HOT, "FORMAT csv"), {"layout": "wide"}, 25_000),
    "arff": (".arff", _write_arff, {}, 25_000),
    "xlsx": (".xlsx", _write_xlsx, LONG, 1000),
}
