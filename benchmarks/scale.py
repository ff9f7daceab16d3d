"""Large Parquet tables into DuckDB tables under a memory limit, as whole processes."""

import duckdb

from benchmarks.harness import Bench, Measure
from benchmarks.harness.answers import digest_stored

ROLES = ("--basket", "basket_id", "--item", "item_id")


def ours(bench: Bench, path, min_count, limit, *more, roles=ROLES) -> Measure:
    with bench.folder() as folder:
        options = ["--min-count", min_count, "--name", "big", "--json", *more]
        options += ["--memory-limit", f"{limit}MB"] if limit else []
        measure = bench.command("mine", path, *roles, *options, cwd=folder, timeout=900)
        if limit and measure.peak > limit * 2**20:
            bench.faults.append(f"{path.name} {more}: {measure.peak >> 20} MB is over the limit")
        if measure.failure:
            return measure
        return measure.answering(digest_stored("big", folder / "results.duckdb"))


def duckdb_and_pyfim(clock, path, min_count):
    """Lists from DuckDB into pyfim's FP-growth, and its itemsets back into a table."""
    import fim
    import pyarrow as pa

    from benchmarks.harness.answers import digest_lists

    with clock, duckdb.connect("results.duckdb") as database:
        lists = "SELECT list(item_id) FROM read_parquet($path) GROUP BY basket_id"
        baskets = [row[0] for row in database.execute(lists, {"path": str(path)}).fetchall()]
        baskets.append([])
        itemsets = fim.fpgrowth(baskets, supp=-min_count, report="a")
        items, counts = zip(*itemsets, strict=True)
        database.from_arrow(pa.table({"items": items, "count": counts})).create("itemsets")
    return digest_lists(itemsets)


def rewritten(bench: Bench, name: str, select: str):
    return bench.generated(name, lambda path: duckdb.sql(select).write_parquet(str(path)))


def beside_the_peer(bench: Bench) -> None:
    with bench.table("Sales lines under 1GB", "sqlmine", "DuckDB + pyfim, no limit") as table:
        for case, baskets in [("31M rows", 3), ("103M rows", 10), ("a billion rows", 100)]:
            if bench.wants(case):
                path, min_count = (
                    bench.sales(bench.scaled(baskets * 10**6)),
                    bench.scaled(100 * baskets),
                )
                measure = ours(bench, path, min_count, 1024 if baskets < 100 else 512)
                peer = (
                    bench.call(duckdb_and_pyfim, path, min_count, timeout=600)
                    if baskets < 100
                    else None
                )
                table.add(
                    case,
                    measure,
                    peer,
                    note=f"count {min_count:,}, {itemsets_of(measure)}"
                    + ("" if peer else ", under 512MB"),
                )


def beside_no_limit(bench: Bench) -> None:
    cases = [
        ("sparse", "retail", 10_000_000, 1000),
        ("dense", "connect", 10_000_000, 5_000_000),
        ("dense and tall", "census", 30_000_000, 30_000),  # not even its bitmaps fit
    ]
    with bench.table("Under 512MB and with no limit", "512MB", "no limit") as table:
        for shape, model, baskets, min_count in cases:
            for target in ("all", "closed", "maximal"):
                if bench.wants(case := f"{shape} {target}") and (
                    shape == "sparse" or bench.has(model)
                ):
                    job = (bench.sales(bench.scaled(baskets), model=model), bench.scaled(min_count))
                    runs = [ours(bench, *job, limit, "--target", target) for limit in (512, None)]
                    rows = runs[0].summary["rows_read"] if runs[0].summary else 0
                    table.add(case, *runs, note=f"{rows:,} rows, {itemsets_of(runs[0])}")


def awkward_shapes(bench: Bench) -> None:
    baskets, min_count = bench.scaled(3_000_000), bench.scaled(300)
    sales = f"read_parquet('{bench.sales(baskets)}')"
    shapes = {
        "integers": f"FROM {sales}",
        "text keys and items": f"""SELECT 'order-' || basket_id AS basket_id,
            'sku-' || item_id AS item_id FROM {sales}""",
        "20M distinct text items": f"""SELECT basket_id, 'sku-' || item_id AS item_id FROM {sales}
            UNION ALL SELECT n % {baskets}, 'serial-' || n
            FROM range({bench.scaled(20_000_000)}) t(n)""",
        "one item in 9 of 10 baskets": f"""FROM {sales} UNION ALL
            SELECT n, 99999 FROM range({baskets}) t(n) WHERE n % 10 > 0""",
        "a million frequent items": f"""SELECT n // 8 AS basket_id, hash(n) % 1000000 AS item_id
            FROM range({baskets * 10}) t(n)""",
    }

    def scatter(folder):
        shuffled = (
            f"SELECT *, hash(basket_id, item_id) % 200 AS part FROM {sales} ORDER BY random()"
        )
        duckdb.sql(f"COPY ({shuffled}) TO '{folder}' (FORMAT parquet, PARTITION_BY part)")

    with bench.table("Shapes that hurt, under 512MB", "sqlmine") as table:

        def add(case, path, count=min_count, *more, limit=512, **roles):
            if bench.wants(case):
                measure = ours(bench, path(), count, limit, *more, **roles)
                table.add(case, measure, note=itemsets_of(measure))

        for case, select in shapes.items():
            name = f"{case.replace(' ', '-')}-{baskets}.parquet"
            many = "million frequent" in case
            add(
                case,
                lambda n=name, s=select: rewritten(bench, n, s),
                *([10] if many else []),
                limit=1024 if many else 512,
            )
        add("scattered over 200 files", lambda: bench.generated(f"scattered-{baskets}", scatter))
        add("16 threads", lambda: bench.sales(baskets), min_count, "--threads", 16)
        if bench.has("chess"):
            add("huge output", lambda: bench.fimi("chess"), 890, roles=())


def itemsets_of(measure: Measure) -> str:
    return f"{measure.answer.itemsets:,} itemsets" if measure.answer else ""


def run(bench: Bench) -> None:
    beside_the_peer(bench)
    beside_no_limit(bench)
    awkward_shapes(bench)
    with bench.table("Estimate and run", "estimate", "mine") as table:
        if bench.wants("estimate"):
            path, min_count = bench.sales(bench.scaled(10_000_000)), bench.scaled(1000)
            guess = bench.command("estimate", path, *ROLES, "--min-count", min_count, "--json")
            real = ours(bench, path, min_count, 1024)
            note = f"{guess.summary[2]['estimated_itemsets']:,.0f} for {itemsets_of(real)}"
            table.add("103M rows", guess, real, note=note)
