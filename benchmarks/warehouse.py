"""An object store and lake tables against local Parquet. --scale 1 is about 31 million rows.

The store is moto's server on loopback, which takes its share of the same cores.
"""

import os
from unittest.mock import patch

import duckdb
import pyarrow.dataset as ds
import pyarrow.fs as fs

from benchmarks.harness.answers import digest_arrow
from tests.warehouse.servers import Relay, environment, s3_server

BASKETS = 3_000_000
DAYS = 30


def run(bench):
    if not any(map(bench.wants, ("s3", "delta", "iceberg"))):
        return
    baskets = bench.scaled(BASKETS)
    title = f"Mining {baskets:,} baskets under 512MB; a ratio of 0.5 is twice local Parquet's time"
    with bench.folder() as folder, bench.table(title, "source", "Parquet") as table:
        duckdb.execute(
            f"COPY (SELECT *, basket_id * {DAYS} // {baskets + 1} AS day "
            f"FROM '{bench.sales(baskets)}') TO '{folder}/sales' "
            "(FORMAT parquet, PARTITION_BY day, ROW_GROUP_SIZE 1048576)"
        )
        rows = ds.dataset(folder / "sales", partitioning="hive")
        _mine(bench, bench.sales(1000), 1000)  # so that no case pays for compiling
        parquet = _mine(bench, folder / "sales", baskets)
        for name, write in {"delta": _delta, "iceberg": _iceberg}.items():
            if bench.wants(name):
                table.add(name, _mine(bench, write(rows, folder), baskets), parquet)
        if not bench.wants("s3"):
            return
        with s3_server() as port, patch.dict(os.environ, environment(port)):
            url = _uploaded(folder / "sales")
            table.add("s3", _mine(bench, url, baskets), parquet)
            filters = ("day >= 0", f"day < {DAYS // 10}")
            sizes = [_fetched(bench, url, baskets, port, where) for where in filters]
    sheet = bench.sheet(f"Bytes fetched from {DAYS} partitions, by --where", "bytes")
    for where, size in zip(filters, sizes, strict=True):
        sheet.show(where, [f"{size:,}"])


def _mine(bench, source, baskets, *flags):
    import sqlmine

    flags += ("--basket=basket_id", "--item=item_id", f"--min-count={max(baskets // 1000, 20)}")
    with bench.folder() as folder:
        measure = bench.command(
            "mine", source, *flags, "--memory-limit=512MB", "--name=run", cwd=folder
        )
        if measure.failure:
            return measure
        result = sqlmine.open("run", folder / "results.duckdb")
        return measure.answering(digest_arrow(result.sql("SELECT items, count FROM itemsets")))


def _fetched(bench, url, baskets, port, where):
    with Relay(port) as relay, patch.dict(os.environ, environment(relay.port)):
        _mine(bench, url, baskets, f"--where={where}")
        relay.shutdown()
    return relay.sent // bench.repeat


def _uploaded(folder):
    store = fs.S3FileSystem(
        endpoint_override=os.environ["AWS_ENDPOINT_URL"],
        region=os.environ["AWS_REGION"],
        allow_bucket_creation=True,
        request_timeout=60,
    )
    store.create_dir("lake/sales")
    fs.copy_files(str(folder), "lake/sales", destination_filesystem=store, use_threads=False)
    return "s3://lake/sales"


def _delta(rows, folder):
    from deltalake import write_deltalake

    write_deltalake(folder / "delta", rows.scanner().to_reader(), partition_by=["day"])
    return folder / "delta"


def _iceberg(rows, folder):
    from pyiceberg.catalog.memory import InMemoryCatalog

    catalog = InMemoryCatalog("bench", warehouse=str(folder / "iceberg"))
    catalog.create_namespace("retail")
    table = catalog.create_table("retail.sales", rows.schema)
    table.append(rows.to_table())
    return table.metadata_location
