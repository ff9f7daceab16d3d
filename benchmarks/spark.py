"""sqlmine and MLlib's FPGrowth on the same two executors, data and threshold.

Each tool gets a fresh cluster, whose start is not timed, reads the same Parquet file and hands its
itemsets to the driver. MLlib is stopped at 11 times our time, or at `patience` seconds.

    --set source=dataframe   Spark reads the file for sqlmine too
    --set patience=300
    --scale 0.003            small enough for MLlib to finish, so that the answers are compared
    --only sizes             no timings: the shuffles and partitions behind docs/spark.md
"""

import math
import threading
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import numpy as np

from benchmarks.harness.answers import digest_arrow
from benchmarks.harness.table import Measure

MASTER = "local-cluster[2,1,4096]"
SUPPORT = Fraction(1, 10_000)
LEAST_COUNT = 30  # matters only at a small --scale, where 0.01% would be a basket or two
SALES = {"basket": "basket_id", "item": "item_id", "min_support": SUPPORT, "min_count": LEAST_COUNT}
STOPPED = "stopped"


def cluster():
    from tests.spark.cluster import local_cluster

    settings = {"spark.executor.memory": "4g", "spark.sql.shuffle.partitions": "8"}
    return local_cluster(Path.cwd(), MASTER, **settings)


def await_executors(session):
    session.range(2, numPartitions=2).count()


def one_machine(clock, path):
    import sqlmine

    with clock:
        itemsets = sqlmine.mine(path, **SALES).itemsets()
    return digest_arrow(itemsets)


def ours(clock, path, as_frame):
    import sqlmine

    with cluster() as session:
        await_executors(session)
        with clock:
            source = session.read.parquet(str(path)) if as_frame else path
            itemsets = sqlmine.mine(source, spark=MASTER, **SALES).itemsets()
    return digest_arrow(itemsets)


def mllib(clock, path, baskets, patience):
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql.functions import collect_set

    with cluster() as session:
        await_executors(session)
        # Just below, since MLlib rounds up a product of floats.
        count = max(math.ceil(SUPPORT * baskets), LEAST_COUNT)
        miner = FPGrowth(minSupport=(count - 0.5) / baskets, numPartitions=8)

        def mine():
            rows = session.read.parquet(str(path)).groupBy("basket_id")
            lists = rows.agg(collect_set("item_id").alias("items")).cache()
            return miner.fit(lists).freqItemsets.toDF("items", "count").toArrow()

        itemsets = timed_until(patience, session, clock, mine)
    return STOPPED if itemsets is STOPPED else digest_arrow(itemsets)


def timed_until(patience, session, clock, work):
    """What `work` gives, or STOPPED if the session had to be stopped after `patience` seconds."""
    late = threading.Event()
    timer = threading.Timer(patience, lambda: (late.set(), session.sparkContext.stop()))
    try:
        with clock:
            timer.start()
            return work()
    except Exception:
        if not late.is_set():
            raise
        timer.join()
        return STOPPED
    finally:
        timer.cancel()


def bytes_by_root(chunks, workspace):
    from sqlmine.baskets.rows import Rows
    from sqlmine.baskets.table import row_bytes
    from sqlmine.miners.spark.stages import Message

    sizes = np.zeros(2**15)
    for rows in (chunk for chunk in chunks if isinstance(chunk, Rows)):
        np.add.at(sizes, rows.items[rows.offsets[1:] - 1], row_bytes(1, np.diff(rows.offsets)))
    yield Message(0, sizes)


def shuffled(session):
    """The compressed bytes that the executors have written to shuffles so far."""
    context = session.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    executors = context.statusStore().executorList(False)
    return sum(executors.apply(each).totalShuffleWrite() for each in range(executors.size()))


def measure_sizes(session, path, target):
    from sqlmine.mined import PLAIN
    from sqlmine.miners.spark.inputs import open_input
    from sqlmine.miners.spark.miner import SparkLcm
    from sqlmine.miners.spark.stages import Cluster, fetch
    from sqlmine.options import Options
    from sqlmine.runtime.workspace import Workspace

    options = Options.parse({**SALES, "target": target})
    with Workspace(options) as workspace, closing(Cluster(session, options)) as executors:
        marks = [shuffled(session)]
        miner = SparkLcm(open_input(path, {}, executors, workspace), PLAIN, executors, workspace)
        marks.append(shuffled(session))
        rows, partitions = miner.partition()
        marks.append(shuffled(session))
        sizes = np.array(list(fetch(executors.shuffle(rows, partitions, bytes_by_root))))
        marks.append(shuffled(session))
    megabytes = [
        *np.diff(marks),
        sizes.sum(),
        sizes.sum(axis=1).max(),
        *np.sort(sizes.sum(axis=0))[:-3:-1],
    ]
    cells = [f"{miner.catalog.intake.rows:,}", target, partitions]
    return cells + [f"{size / 1e6:.1f}" for size in megabytes]


def sizes(clock, paths):
    with cluster() as session:
        return [
            measure_sizes(session, path, target)
            for path in paths
            for target in ("all", "closed", "maximal")
        ]


def print_sizes(bench):
    paths = [bench.sales(bench.scaled(baskets)) for baskets in (1_000_000, 3_000_000)]
    header = "rows,target,partitions,basket shuffle,pair shuffle,item shuffle,all partitions"
    header = f"{header},largest partition,largest item,second item".split(",")
    print("\n### Sizes on Spark, in MB; shuffles are compressed\n")
    for cells in [header, ["--:"] * len(header), *bench.call(sizes, paths, timeout=900).answer]:
        print(f"| {' | '.join(map(str, cells))} |")


def run(bench):
    if "sizes" in bench.only:
        return print_sizes(bench)
    baskets = bench.scaled(3_000_000)
    if not bench.wants(case := f"sales, {baskets:,} baskets, 0.01%"):
        return None
    path = bench.sales(baskets)
    expected = bench.call(one_machine, path).answer  # also compiles the kernels
    mine = bench.call(ours, path, bench.settings.get("source") == "dataframe", timeout=300)
    patience = min(11 * mine.seconds, float(bench.settings.get("patience", 300)))
    theirs = bench.call(mllib, path, baskets, patience, timeout=patience + 120)
    if theirs.answer == STOPPED:
        theirs = Measure(round(patience, 1), failure="timeout")
    with bench.table(f"Spark, {MASTER}", "sqlmine", "MLlib") as table:
        note = "MLlib was stopped; " * (theirs.failure == "timeout") + "MB of the Python driver"
        table.add(case, mine, theirs, expected=expected, note=note)
    return None
