"""source and itemsets → their exact counts, or the baskets that hold them."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from typing import Any

import pyarrow as pa

from sqlmine.counting import count_itemsets
from sqlmine.errors import InputError
from sqlmine.options import Options, flag
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source

_BESIDES_SOURCE = ("group_by", "memory_limit", "threads", "work_dir")


def count(source: Any, itemsets: Any, *, show_baskets: bool = False, **options: Any) -> Any:
    """Count `itemsets` in `source`, frequent or not. The options are those of `sqlmine count`.

    `itemsets` is a list of lists of items, an Arrow list column, a table with the column `items`,
    or a file. The answer is a `pyarrow.Table`. With `show_baskets` it is a
    `pyarrow.RecordBatchReader` of the baskets that hold each itemset, which may be many.

    >>> count([["tea", "milk"], ["tea"]], [["tea"], ["jam"]])["count"].to_pylist()
    [2, 0]
    """
    with ExitStack() as stack:
        workspace = stack.enter_context(Workspace(_parse(options)))
        rows = stack.enter_context(run(source, itemsets, workspace, show_baskets=show_baskets))
        if not show_baskets:
            return rows.read_all()
        batches = _closing_after(rows, stack.pop_all())
        next(batches)  # so that dropping the reader unread also cleans up
        return pa.RecordBatchReader.from_batches(rows.schema, batches)


@contextmanager
def run(
    given: Any, itemsets: Any, workspace: Workspace, *, show_baskets: bool = False
) -> Iterator[pa.RecordBatchReader]:
    with (
        open_source(given, workspace) as source,
        count_itemsets(source, itemsets, workspace, show_baskets=show_baskets) as rows,
    ):
        yield rows


def _parse(given: Mapping[str, Any]) -> Options:
    for option in fields(Options):
        applies = option.metadata["section"] == "source" or option.name in _BESIDES_SOURCE
        if not applies and given.get(option.name) is not None:
            raise InputError(f"{flag(option.name)} does not apply to counting. Drop it.")
    return Options.parse(given, needs_threshold=False)


def _closing_after(rows: pa.RecordBatchReader, resources: ExitStack) -> Iterator[Any]:
    with resources:
        yield None
        yield from rows
