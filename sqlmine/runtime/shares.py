"""How each phase of a run divides its memory.

A phase asks `Workspace.budget()` for the bytes that are free at its start. A class below lists the
shares of those that it may hold at the same time, and a test checks that they add up to at most 1.
"""


class Share(float):
    def of(self, total: int) -> int:
        return int(self * total)


class Reading:
    """From rows to baskets. Beyond its share, each store goes to disk."""

    source_database = Share(0.15)  # DuckDB, while it scans a table or filters rows
    item_dictionary = Share(1 / 8)
    item_names = Share(1 / 32)
    buckets = Share(1 / 4)
    baskets = Share(1 / 4)
    details = Share(1 / 16)  # customers and values


class Querying:
    """A source SELECT may join or sort. `Reading` then divides what it leaves free."""

    database = Share(0.4)


class Forming:
    """Grouping the buckets into baskets, after the last row. It goes on with `Reading`'s budget."""

    kept = Share(Reading.baskets + Reading.details + Reading.item_names)
    buckets = Share(1 / 8)  # held, or being divided again
    grouping = Share(1 / 2)


class Ranking:
    item_counters = Share(1 / 4)
    item_names = Share(1 / 32)
    ranked_baskets = Share(1 / 3)
    stretches = Share(1 / 16)  # what the threads read at a time; recoding takes a few times that


class Mining:
    search = Share(3 / 4)  # divided by `Searching` or `Partitioning`
    itemsets = Share(1 / 8)
    candidates = Share(1 / 16)  # of --top-k, or of the baskets that hold the required items


class Searching:
    sparse_rows = Share(1 / 2)  # the rest is for the threads' conditional databases


class Partitioning:
    pair_counters = Share(1 / 2)
    partitions = Share(1 / 4)
    stretches = Share(1 / 16)


class Counting:
    """Counting given itemsets in the encoded baskets."""

    baskets = Share(1 / 8)  # with only the items in question
    stretches = Share(1 / 16)
    details = Share(1 / 32)
    sorting = Share(0.4)  # DuckDB, while it puts the details in the order of their customers


class Deriving:
    """Rules, associations and contrasts."""

    counts = Share(1 / 2)  # the table of subsets, or of parts by band
    found = Share(1 / 8)
    candidates = Share(1 / 16)  # each of the few stores of rows that wait for another round
    wave = Share(1 / 32)  # rows that are worked on together


class Recounting:
    earlier_results = Share(0.15)  # the database that they are read from
    joining = Share(0.5)  # DuckDB, while it finds the rows that are gone
    gone = Share(1 / 32)


class EncodingInSql:
    """SaM, while DuckDB in this process takes in a source that is read from outside."""

    database = Share(0.7)


class MiningInSql:
    database = Share(0.9)  # where DuckDB runs in this process
    cubes = Share(1 / 32)


class Answering:
    """Questions to a stored result."""

    database = Share(0.75)
    rows = Share(1 / 4)


class Copying:
    """From a stored result to a file, or to another database."""

    database = Share(0.3)
    rows = Share(1 / 16)


class Recommending:
    rules_database = Share(0.2)
    sorting = Share(0.35)  # DuckDB, for the rules and then for the baskets
    rows = Share(1 / 16)


class WholeRun:
    """Shares of the memory limit itself, for what is held from encoding to publishing."""

    frequent_items = Share(1 / 4)
    groups = Share(1 / 16)
