"""What it costs to deliver a result: to Arrow, to DuckDB and to PostgreSQL.

One basket of n items has 2**n - 1 itemsets and takes no time to mine. --scale 1 is two million
itemsets. Cases: "arrow", "duckdb" and "postgres", each with "integers" or "text".
"""

import math
import os
from contextlib import ExitStack

ITEMSETS = 2**21


def run(bench):
    size = max(round(math.log2(bench.scaled(ITEMSETS))), 4)
    baskets = {"integers": list(range(size)), "text": [f"product-{n}" for n in range(size)]}
    title = f"Delivering {2**size - 1:,} itemsets: a first run, and one that replaces it"
    with bench.table(title, "first", "second") as table, ExitStack() as stack:
        folder = stack.enter_context(bench.folder())
        for place in ("arrow", "duckdb", "postgres"):
            wanted = [kind for kind in baskets if bench.wants(f"{place} {kind}")]
            out = str(folder / "results.duckdb") if place == "duckdb" else None
            if wanted and place == "postgres":
                out = os.environ.get("SQLMINE_TEST_POSTGRES") or _server(stack)
            for kind in wanted:
                runs = [bench.call(_deliver, baskets[kind], out, kind) for _ in range(2)]
                table.add(f"{place} {kind}", *runs, expected=2**size - 1)
                if out:
                    bench.call(_drop, out, kind)


def _server(stack):
    from tests.cluster import Cluster

    return stack.enter_context(Cluster()).url


def _deliver(clock, basket, out, kind):
    import sqlmine

    sqlmine.mine([basket[:2]], min_count=1).sql("SELECT 1")  # loads the kernels and libraries
    with clock:
        result = sqlmine.mine([basket], min_count=1, out=out, name=f"delivered_{kind}", keep=0)
        return result.run.itemsets if out else result.itemsets().num_rows


def _drop(clock, out, kind):
    import sqlmine

    with clock:
        sqlmine.drop(f"delivered_{kind}", out)
