"""The itemsets to count, from wherever they are given, in the source's own item type."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError, LimitError
from sqlmine.options import Options
from sqlmine.runtime.arrays import decoded, to_arrow, to_numpy
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source
from sqlmine.sources.batches import offsets_of
from sqlmine.sources.formats.paths import find_files

# At the peak of sorting them, with room left for the database.
_BYTES_PER_MEMBER = 128


@dataclass(frozen=True)
class Wanted:
    items: pa.Array  # by code: the distinct items, ascending
    codes: pa.ListArray  # by itemset: its distinct codes, ascending

    def item_lists(self, positions: pa.Array) -> pa.ListArray:
        codes = self.codes.take(positions)
        return pa.ListArray.from_arrays(codes.offsets, self.items.take(codes.values))


def read_wanted(given: Any, source: Source, workspace: Workspace) -> Wanted:
    sizes, members = _read(given, workspace)
    if not sizes.all():
        raise InputError(f"Itemset {sizes.argmin() + 1} is empty. Give it an item, or remove it.")
    is_extension = isinstance(members.type, pa.BaseExtensionType)
    spelt = (members.storage if is_extension else members).dictionary_encode()
    items = source.typed_items(spelt.dictionary.cast(members.type).to_pylist(), "itemset")

    # Two spellings may be one item, such as 7 and 07 among integers.
    comparable = items.storage if isinstance(items.type, pa.BaseExtensionType) else items
    code_of = to_numpy(pc.rank(comparable, tiebreaker="dense"), np.int64) - 1
    _, firsts = np.unique(code_of, return_index=True)
    itemset = np.repeat(np.arange(len(sizes)), sizes)
    pairs = np.unique(itemset << 32 | code_of[to_numpy(spelt.indices, np.int32)])
    offsets = offsets_of(np.bincount(pairs >> 32))
    codes = pa.ListArray.from_arrays(to_arrow(offsets), to_arrow(pairs.astype(np.int32)))
    return Wanted(items.take(to_arrow(firsts)), codes)


def _read(given: Any, workspace: Workspace) -> tuple[np.ndarray, pa.Array]:
    """The number of items in each itemset, and all their items. Itemsets are read like baskets."""
    if isinstance(given, list | tuple | set) and any(map(np.isscalar, given)):
        raise InputError("Pass itemsets as a list of lists of items, such as [['tea', 'milk']].")
    layout: dict[str, Any] = {"layout": "baskets", "ignore_column": ("none",)}
    if isinstance(given, str | os.PathLike):
        given = find_files(given, workspace)  # once, since it may be a pipe
        has_columns = given.format in ("parquet", "jsonl")
        layout |= {"header": "no", "encoding": workspace.options.encoding}
    else:
        has_columns = hasattr(given, "columns") or hasattr(given, "schema")
    layout = {"item": "items"} if has_columns else layout
    reading = workspace.with_options(Options(**layout))
    room = workspace.budget() // _BYTES_PER_MEMBER
    with open_source(given, reading) as itemsets:
        sizes, members = [np.zeros(0, np.int64)], [pa.nulls(0, itemsets.item_type)]
        for batch in itemsets.batches():
            flat = decoded(batch["item"].flatten())
            if flat.null_count and not itemsets.from_text:
                raise InputError("An itemset holds a NULL, which is no item. Remove it.")
            # Spreadsheets pad short lines with empty cells.
            owners = pc.list_parent_indices(batch["item"]).filter(flat.is_valid())
            sizes.append(np.bincount(to_numpy(owners, np.int64), minlength=len(batch)))
            members.append(flat.drop_null())
            room -= len(flat) + flat.nbytes // 64
            if room < 0:
                raise LimitError(
                    "The itemsets to count do not fit in memory. Count them in several goes, or "
                    "raise --memory-limit."
                )
        items = pa.concat_arrays(members)
        if itemsets.from_text and items[:1].to_pylist() in (["itemset_id"], ["rule_id"]):
            raise InputError(
                "The file of itemsets is a table with a header. Give one itemset a line and "
                "nothing else, or export the itemsets as Parquet."
            )
    return np.concatenate(sizes), items
