"""The answer of `sqlmine count`: a row for each itemset and group, or for each holding basket."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.counter import Members, in_groups
from sqlmine.counting.wanted import Wanted, read_wanted
from sqlmine.engines import is_url
from sqlmine.errors import InputError
from sqlmine.mined import Needs
from sqlmine.options.values import LARGEST_COUNT
from sqlmine.runtime.arrays import from_lists, to_arrow, to_numpy
from sqlmine.runtime.batching import ranges_within
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
lazy from sqlmine.baskets.encoding import Baskets, open_baskets
lazy from sqlmine.miners.sam.miner import Sam, open_sam

_OUTPUT_ITEMS = 2**18
_BYTES_PER_MEMBER = 256  # while it is counted in one group

Columns = dict[str, pa.Array]


@contextmanager
def count_itemsets(
    source: Source, itemsets: Any, workspace: Workspace, *, show_baskets: bool = False
) -> Iterator[pa.RecordBatchReader]:
    """A row for each group and itemset, or with `show_baskets` for each basket that holds one."""
    options, names = (
        workspace.options,
        _output_names(source, show_baskets, "weight" in source.schema.names),
    )
    wanted = read_wanted(itemsets, source, workspace)
    # The size of a basket counts all of its items.
    only_items = None if options.max_basket_size else wanted.items
    needs = Needs(rare_items=True, only_items=only_items, keys=show_baskets)
    encoding = workspace.with_options(replace(options, min_count=LARGEST_COUNT))  # ranks no item
    with ExitStack() as stack:
        # Only SQL keeps the baskets' keys, and only it leaves the baskets on their server.
        if show_baskets or (source.query and is_url(options.db or "")):
            sam = stack.enter_context(open_sam(source, encoding, needs))
            rows = _holders(sam, wanted) if show_baskets else _counts(sam, wanted, workspace)
        else:
            baskets = stack.enter_context(open_baskets(source, encoding, needs))
            rows = _counts(baskets, wanted, workspace)
        source.verify()
        workspace.phase("counting")
        schema = _schema(source, wanted, names, show_baskets and bool(options.time))
        batches = stack.enter_context(closing(_with_items(rows, wanted, list(names), schema)))
        yield pa.RecordBatchReader.from_batches(schema, batches)


def _output_names(source: Source, show_baskets: bool, weighted: bool) -> dict[str, str]:
    """What the user sees for each column of the last step."""
    names = {"itemset_id": "itemset_id"}
    names |= zip(source.group_columns, source.group_names, strict=True)
    names["items"] = "items"
    if show_baskets:
        keys = zip(
            source.basket_columns or ["basket_0"], source.basket_names or ["row"], strict=True
        )
        # A key column that is also a group column is shown once.
        names |= {column: name for column, name in keys if name not in source.group_names}
        names |= {"weight": "weight"} if weighted else {}
    else:
        names |= {name: name for name in ("size", "count", "support")}
    shown = list(names.values())
    if clash := next((name for name in shown if shown.count(name) > 1), None):
        raise InputError(
            f"The column {clash!r} is named like a column of the answer. Rename it in the source."
        )
    return names


def _schema(source: Source, wanted: Wanted, names: dict[str, str], windows: bool) -> pa.Schema:
    types = dict.fromkeys(["itemset_id", "basket_0", "count"], pa.int64())
    types |= {"items": pa.list_(wanted.items.type), "size": pa.int32(), "support": pa.float64()}
    types |= zip(source.schema.names, source.schema.types, strict=True)
    fields = [pa.field(shown, types[name]) for name, shown in names.items()]
    if windows:
        fields[-1] = pa.field("window_start", pa.timestamp("us"))  # from microseconds
    return pa.schema(fields)


def _counts(baskets: Baskets | Sam, wanted: Wanted, workspace: Workspace) -> Iterator[Columns]:
    catalog, sizes = baskets.catalog, np.diff(from_lists(wanted.codes)[0])
    # Without --group-by there is one group, even of no baskets.
    totals = catalog.baskets if catalog.group_keys else catalog.baskets.sum(keepdims=True)
    room = workspace.budget() // _BYTES_PER_MEMBER
    for some in ranges_within(room, (sizes.astype(np.int64) * len(totals)).tolist()):
        itemset, group = np.divmod(
            np.arange(some.start * len(totals), some.stop * len(totals)), len(totals)
        )
        members, lists = in_groups(
            wanted.items, *from_lists(wanted.codes.take(to_arrow(itemset))), group
        )
        with closing(baskets.counter(members)) as counter:
            counts = counter.count(lists)
        support = to_arrow(counts / np.maximum(totals[group], 1))
        keys = (each.take(to_arrow(group)) for each in catalog.group_keys.values())
        yield {f"group_{position}": column for position, column in enumerate(keys)} | {
            "itemset": to_arrow(itemset),
            "size": to_arrow(sizes[itemset]),
            "count": to_arrow(counts),
            "support": pc.if_else(to_arrow(totals[group] > 0), support, pa.nulls(len(counts))),
        }


def _holders(baskets: Sam, wanted: Wanted) -> Iterator[Columns]:
    for batch in baskets.counter(Members(wanted.items, None)).holders(wanted.codes):
        yield dict(zip(batch.schema.names, batch.columns, strict=True))


def _with_items(
    rows: Iterator[Columns], wanted: Wanted, names: list[str], schema: pa.Schema
) -> Generator[pa.RecordBatch]:
    longest = np.diff(from_lists(wanted.codes)[0]).max(initial=1)
    stride = max(1, _OUTPUT_ITEMS // int(longest))
    for batch in map(pa.record_batch, rows):
        for start in range(0, len(batch), stride):
            piece = batch.slice(start, stride)
            ids = to_numpy(piece["itemset"].cast(pa.int64()), np.int64) + 1
            piece = piece.append_column("itemset_id", to_arrow(ids))
            piece = piece.append_column("items", wanted.item_lists(piece["itemset"]))
            yield piece.select(names).rename_columns(schema.names).cast(schema)
