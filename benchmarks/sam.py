"""SaM against Borgelt's C SaM, against Apriori by self-joins, and the sort merge against hashing.

Cases are named like "duckdb chess", "sales" and "postgres chess". "large duckdb" and "large
postgres" compare with the version that `--set release=PYTHON` names. `--set counts=quick` uses the
thresholds of the tests, and `--set baseline=SECONDS` stops the self-joins sooner or later.
"""

import itertools
from contextlib import ExitStack
from dataclasses import replace

from benchmarks.harness.answers import digest_arrow, digest_stored, fimi_arrow, known_answers
from benchmarks.harness.peers import pyfim

DATA_SETS = ("census", "chess", "mushroom", "bms1", "t10i4d100k")
# Each gives between 0.1 and 2 million itemsets.
COUNTS = {"census": 50, "chess": 1600, "mushroom": 800, "bms1": 35, "t10i4d100k": 10}
MERGES = ("sort", "hash")

EXTEND = """
CREATE TEMPORARY TABLE level_{size} AS
SELECT {columns}, count(*) AS count
FROM level_{smaller} AS known {joins}
GROUP BY {columns}
HAVING count(*) >= {min_count};
ANALYZE level_{size};
SELECT count(*), coalesce(sum(count), 0) FROM level_{size}
"""


def in_duckdb(clock, path, min_count, merge):
    import sqlmine

    baskets = fimi_arrow(path)
    options = {"item": "items", "min_count": min_count, "algorithm": "sam", "merge": merge}
    sqlmine.mine(baskets[:10], **options).itemsets()  # loads the libraries
    itemsets = clock.best(lambda: sqlmine.mine(baskets, **options).itemsets())
    return digest_arrow(itemsets)


def in_postgres(clock, url, table, min_count, merge):
    import sqlmine

    options = {"db": url, "basket": "basket", "item": "item", "algorithm": "sam", "merge": merge}
    # Loads the libraries, which the self-joins do not time either.
    sqlmine.mine("SELECT 1 AS basket, 1 AS item", name="warm", min_count=1, keep=0, **options)
    with clock:
        sqlmine.mine(table, min_count=min_count, keep=0, **options)
    return digest_stored(table, url)[:2]


def apriori(clock, url, table, min_count):
    """A table for each size: the size before, joined with one copy of the lines for each item."""
    from sqlmine.engines import connect

    found = total = 0
    with connect(url) as database, clock:
        # The server notices when this process is stopped at the time-out.
        database.execute("SET work_mem = '128MB'; SET client_connection_check_interval = 500")
        database.execute(
            f"CREATE TEMPORARY TABLE lines AS SELECT * FROM {table} WHERE item IN"
            f" (SELECT item FROM {table} GROUP BY item HAVING count(*) >= {min_count});"
            "CREATE INDEX ON lines (basket, item); CREATE INDEX ON lines (item); ANALYZE lines;"
            "CREATE TEMPORARY TABLE level_0 AS SELECT"
        )
        for size in itertools.count(1):
            [(itemsets, counts)] = database.fetch(_extend(size, min_count))
            if not itemsets:
                return found, total
            found, total = found + itemsets, total + int(counts)
            database.execute(f"ALTER TABLE level_{size} DROP COLUMN count")


def _extend(size, min_count):
    joins = []
    for n in range(1, size + 1):
        conditions = [f"t{n}.basket = t1.basket" if n > 1 else "true"]
        if n < size:
            conditions.append(f"t{n}.item_{n} = known.item_{n}")
        elif n > 1:
            conditions.append(f"t{n}.item_{n} > known.item_{n - 1}")
        joins.append(f"JOIN lines AS t{n} (basket, item_{n}) ON {' AND '.join(conditions)}")
    columns = ", ".join(f"t{n}.item_{n}" for n in range(1, size + 1))
    return EXTEND.format(
        size=size, smaller=size - 1, columns=columns, joins=" ".join(joins), min_count=min_count
    )


def sales_lists(path):
    import pyarrow.parquet as pq

    baskets = pq.read_table(path).group_by("basket_id").aggregate([("item_id", "distinct")])
    return baskets["item_id_distinct"].to_pylist()


def run(bench):
    quick = {
        known.dataset: known.min_count
        for known in known_answers(bench.data, "quick")
        if known.target == "all"
    }
    _duckdb(bench, quick if bench.settings.get("counts") == "quick" else COUNTS)
    _sales(bench)
    _postgres(bench, quick)
    _large(replace(bench, timeout=900))


def _duckdb(bench, counts):
    with bench.table("SaM in DuckDB", "sort merge", "hash merge", "fim.sam") as table:
        for name in DATA_SETS:
            if bench.wants(f"duckdb {name}"):
                path, count = bench.fimi(name), counts[name]
                ours = [bench.call(in_duckdb, path, count, merge) for merge in MERGES]
                theirs = pyfim(bench, path, "all", count, algorithms=("sam",))
                note = f"{ours[0].answer.itemsets:,} itemsets" if ours[0].answer else ""
                table.add(f"{name}, count {count}", *ours, theirs, note=note)


def _sales(bench):
    if not bench.wants("sales"):
        return
    # A time-out would also count fim.sam's reading, and so overstate its time.
    bench = replace(bench, timeout=900)
    baskets, count = bench.scaled(3_000_000), bench.scaled(3_000)
    path = bench.sales(baskets)

    def ours(merge):
        return _mine_sales(bench, bench.command, path, count, f"--merge={merge}")

    title = "SaM under 1GB in DuckDB, as a whole process"
    with bench.table(title, "sort merge", "hash merge", "fim.sam") as table:
        theirs = pyfim(bench, path, "all", count, read=sales_lists, algorithms=("sam",))
        case = f"{baskets:,} baskets, count {count:,}"
        table.add(case, *map(ours, MERGES), theirs, note="fim.sam's reading is not timed")


def _mine_sales(bench, command, source, count, *options, url=None):
    with bench.folder() as folder:
        measure = command(
            *("mine", source, "--basket=basket_id", "--item=item_id", f"--min-count={count}"),
            *("--algorithm=sam", "--memory-limit=1GB", "--name=sales", *options),
            *([f"--db={url}"] if url else []),
            cwd=folder,
        )
        if not measure or measure.failure:
            return measure
        return measure.answering(digest_stored("sales", url or folder / "results.duckdb"))


def _large(bench):
    commands = bench.command, bench.release
    with bench.table("SaM on large sparse tables, under 1GB", "sqlmine", "release") as table:
        if bench.wants("large duckdb"):
            path = bench.sales(baskets := bench.scaled(3_000_000))
            for count in (bench.scaled(3_000), bench.scaled(300)):
                runs = (_mine_sales(bench, command, path, count) for command in commands)
                table.add(f"DuckDB, {baskets:,} baskets, count {count:,}", *runs)
        if bench.wants("large postgres"):
            baskets, count = bench.scaled(1_000_000), bench.scaled(1_000)
            runs = (_in_new_server(bench, command, baskets, count) for command in commands)
            table.add(f"PostgreSQL, {baskets:,} baskets, count {count:,}", *runs)


def _in_new_server(bench, command, baskets, count):
    """Each version gets a server of its own, since the older cannot write beside the newer."""
    import pyarrow.parquet as pq

    from tests.cluster import Cluster

    with Cluster() as cluster:
        _store(cluster.url, "lines", pq.read_table(bench.sales(baskets)))
        return _mine_sales(bench, command, "lines", count, url=cluster.url)


def _postgres(bench, counts):
    names = [name for name in DATA_SETS if bench.wants(f"postgres {name}")]
    if not names:
        return
    from tests.cluster import Cluster

    limit = float(bench.settings.get("baseline", 30))
    with ExitStack() as stack:
        url = stack.enter_context(Cluster()).url
        title = f"SaM in PostgreSQL (self-joins stopped after {limit:g} s)"
        table = stack.enter_context(bench.table(title, "sort merge", "hash merge", "self-joins"))
        for name in names:
            _load(url, name, bench.fimi(name))
            job = (url, name, counts[name])
            ours = [bench.call(in_postgres, *job, merge) for merge in MERGES]
            table.add(
                f"{name}, count {counts[name]}", *ours, bench.call(apriori, *job, timeout=limit)
            )


def _load(url, name, path):
    import pyarrow as pa
    import pyarrow.compute as pc

    lists = fimi_arrow(path)["items"].combine_chunks()
    lines = pa.table({"basket": pc.list_parent_indices(lists), "item": lists.flatten()})
    _store(url, name, lines)


def _store(url, name, lines):
    from sqlmine.engines import connect

    with connect(url) as database:
        database.create_table(name, lines.schema)
        database.insert(name, lines.to_reader())
        database.execute(f"ANALYZE {name}")
