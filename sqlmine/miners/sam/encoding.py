"""From a source to its catalog and baskets, in SQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np
import pyarrow as pa

from sqlmine.counter import band_of
from sqlmine.engines import Database
from sqlmine.errors import LimitError
from sqlmine.mined import Catalog, Intake, Needs, thresholds
from sqlmine.miners.sam.insertions import read_penalties, usable
from sqlmine.miners.sam.level import each_item
from sqlmine.miners.sam.thresholds import least_scores, set_thresholds
from sqlmine.miners.sam.work import Work, batch_cells, column, where
from sqlmine.options import Options
from sqlmine.refusals import bad_weight, check_total_weight, mixed_customers, mixed_weights
from sqlmine.runtime import shares
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
lazy from sqlmine.engines.duckdb.database import DuckDB

_BYTES_PER_FREQUENT_ITEM = 200
_CELLS_PER_ROW = 2  # of a batch: at worst each row is a basket, whose list cannot spill


@dataclass
class Encoded:
    """The tables that every search starts from. They know an item by its rank in its group."""

    catalog: Catalog
    ranks: np.ndarray  # int32 by code
    items: str  # (group_id, item, count, rank): the frequent ones
    databases: str  # (prefix, basket, rare, common, weight), where the prefix is the group
    required: str  # the rows of `items` that --require-item names, with their `position` in it
    required_items: int
    baskets: str  # (group_id, basket, weight), and what `Needs` and the options add
    rows: str | None  # with `Needs.rare_items`: (group_id, basket, weight, item)
    bands: str | None  # with `Needs.bands`: (size, band)

    def __post_init__(self) -> None:
        keys = (self.catalog.group.astype(np.int64) << 32) + self.ranks
        self._codes = np.argsort(keys).astype(np.int32)
        self._keys = keys[self._codes]

    def codes(self, groups: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """The catalog's code of each of these items."""
        return self._codes[np.searchsorted(self._keys, (groups << 32) + ranks)]


def encode(source: Source, needs: Needs, work: Work, workspace: Workspace) -> Encoded:
    options = workspace.options
    required = _distinct(source.typed_items(options.require_item, "require_item"))
    excluded = source.typed_items(options.exclude_item, "exclude_item")
    work.shared |= _columns(source, needs, work.database, options)
    if len(excluded):
        table = work.upload("excluded", item=excluded)
        work.shared["is_item"] = f"item IS NOT NULL AND item NOT IN (SELECT item FROM {table})"
    if options.approximate:
        listed, penalties = read_penalties(source, workspace)
        work.shared["penalties"] = work.upload("penalties", item=listed, penalty=penalties)
        rest = usable(float(options.penalty or 0), options)
        work.shared["penalty"] = f"CAST('{rest!r}' AS double precision)"

    workspace.phase("reading")
    # A source that is read from outside needs memory of its own meanwhile.
    work.database.rebudget((shares.MiningInSql if source.query else shares.EncodingInSql).database)
    copy, intake = _read(source, needs, work)
    workspace.phase("forming baskets")
    rows = where(copy, str(work.shared["has_key"]))
    removed = []
    if len(excluded):
        occurring = f"SELECT DISTINCT item FROM {rows} AS source JOIN {table} AS named USING (item)"
        removed = work.download(occurring)["item"].cast(source.item_type).to_pylist()
    stored, numbered = copy, work.subquery("encode/numbered", rows=rows)
    if any(work.shared[reason] for reason in ("grouped", "renumbered", "customers")):
        stored = numbered = work.store("numbered", numbered)
        work.drop(copy)
    ranks = work.create("encode/ranks", numbered=numbered)
    parts = intake.rows * _CELLS_PER_ROW // batch_cells(workspace) + 1
    baskets = all_baskets = _form_baskets(numbered, ranks, parts, work)
    if not (needs.rare_items or needs.bands):
        work.drop(stored)
    _refuse_mixed_baskets(baskets, work, options)
    [intake.repeated_items] = work.numbers(f"SELECT sum(with_repeats - size) FROM {baskets}")
    groups = work.download(work.select("encode/groups", baskets=baskets))
    if options.max_basket_size:
        intake.large_baskets = int(column(groups, "large").sum())
        numbered = work.subquery("encode/small_baskets", numbered=numbered, baskets=baskets)
        baskets = where(baskets, f"size <= {options.max_basket_size}")
    sizes = column(groups, "baskets")
    skipped = sizes < options.min_group_size
    set_thresholds(work, options, sizes, least_scores(sizes, options), ~skipped)

    workspace.phase("ranking items")
    work.shared |= _weights(int(sizes.max(initial=0)), options)
    databases = work.subquery("encode/databases", baskets=baskets)
    masks = work.create("lists/masks", databases=databases)
    items = work.create("encode/items", cells=each_item(work, databases, masks), ranks=ranks)
    from_lowest = work.select("encode/from_lowest")
    databases = work.create(
        "encode/trimmed", databases=databases, items=items, from_lowest=from_lowest
    )
    work.drop(masks, ranks, None if needs.rare_items or needs.bands else all_baskets)
    frequent = _frequent_items(items, work, workspace)
    catalog = Catalog(
        group_keys={
            name: groups[key].combine_chunks().cast(source.schema.field(key).type)
            for name, key in zip(source.group_names, source.group_columns, strict=True)
        },
        baskets=sizes,
        min_count=thresholds(sizes, options),
        skipped=skipped,
        items=frequent["item"].combine_chunks().cast(source.item_type),
        group=column(frequent, "group_id").astype(np.int32),
        count=column(frequent, "count"),
        intake=intake,
        excluded=frozenset(removed),
        weighted_count=column(frequent, "weighted") if options.approximate else None,
    )
    named = work.upload("required", item=required, position=np.arange(len(required)))
    return Encoded(
        catalog,
        ranks=column(frequent, "rank").astype(np.int32),
        items=items,
        databases=databases,
        required=f"(SELECT * FROM {items} AS items JOIN {named} AS named USING (item))",
        required_items=len(required),
        baskets=baskets,
        rows=numbered if needs.rare_items else None,
        bands=_count_bands(catalog, baskets, numbered, work) if needs.bands else None,
    )


def _form_baskets(numbered: str, ranks: str, parts: int, work: Work) -> str:
    """The table of baskets, made in one statement or, where the database needs that, in parts."""
    cutting = work.select("encode/bounds", numbered=numbered, parts=parts, sampled=parts * 256)
    bounds = [bound for (bound,) in work.database.fetch(cutting)] if parts > 1 else []
    first, *others = (
        work.select(
            "encode/baskets",
            lines=work.subquery("encode/lines", numbered=where(numbered, part), ranks=ranks),
            in_parts=bool(cutting),
        )
        for low, end in pairwise([-(2**63), *bounds, 2**63])
        for part in [f"basket BETWEEN {low} AND {end - 1}" if bounds else "true"]
    )
    baskets = work.store("baskets", first)
    for select in others:
        work.execute(f"INSERT INTO {baskets} {select}")
    return baskets


def _count_bands(catalog: Catalog, baskets: str, rows: str, work: Work) -> str:
    """Fill in what `Needs.bands` adds to the catalog. Gives a table of each size's band."""
    found = work.download(work.select("encode/sizes", baskets=baskets))
    bands = band_of(sizes := column(found, "size"))
    catalog.baskets_by_band = np.zeros((len(catalog.baskets), bands.max(initial=0) + 1), np.int64)
    np.add.at(catalog.baskets_by_band, (column(found, "group_id"), bands), column(found, "baskets"))
    occurring = where(rows, f"weight > 0 AND {work.shared['is_item']}")
    catalog.distinct_items = work.count(f"(SELECT DISTINCT item FROM {occurring} AS occurring)")
    return work.upload("bands", size=np.unique(sizes), band=band_of(np.unique(sizes)))


def _distinct(items: pa.Array) -> pa.Array:
    by_value = {item: items[at : at + 1] for at, item in enumerate(items.to_pylist())}
    return pa.concat_arrays([items[:0], *by_value.values()])


def _columns(
    source: Source, needs: Needs, database: Database, options: Options
) -> dict[str, object]:
    """What the statements need to know of the source's columns."""
    basket_keys = source.basket_columns or ["basket_0"]
    keys = [*source.group_columns, *basket_keys]
    types = {"basket_0": pa.int64(), **{f.name: f.type for f in source.schema}}
    types["item"] = source.item_type
    texts = {name for name, kind in types.items() if kind == pa.string()}

    def in_order(*names: str) -> str:
        return ", ".join(database.text_order(name) if name in texts else name for name in names)

    compared = (
        f"{database.exact_text(name)} AS {name}" if name in texts else name
        for name in [*keys, "item", *types.keys() & {"customer"}]
    )
    return {
        "keys": ", ".join(keys),
        "basket_keys": ", ".join(basket_keys),
        "group_keys": ", ".join(source.group_columns),
        "group_order": in_order(*source.group_columns),
        "basket_order": in_order(*basket_keys),
        "item_order": in_order("item"),
        "compared": ", ".join(compared),
        "has_key": " AND ".join(f"{key} IS NOT NULL" for key in basket_keys),
        "is_item": "item IS NOT NULL",
        "keyed": bool(source.basket_columns),
        "keeps_keys": needs.keys,
        "grouped": bool(source.group_columns),
        "renumbered": len(basket_keys) > 1 or not pa.types.is_signed_integer(types["basket_0"]),
        "lists": source.has_lists,
        "weighted": "weight" in types,
        "customers": "customer" in types,
        "valued": "value" in types,
        "size_limit": options.max_basket_size or 0,
    }


def _read(source: Source, needs: Needs, work: Work) -> tuple[str, Intake]:
    wanted = None if needs.only_items is None else work.upload("wanted", item=needs.only_items)
    with _as_relation(source, work) as relation:
        if source.has_lists:
            relation = work.subquery("encode/unnest", source=relation)
        select = work.select("encode/copy", source=relation)
        if wanted:
            select = work.select("encode/only_items", source=f"({select})", wanted=wanted)
        copy = work.read_once("copy", select, source.query.values if source.query else None)
    work.database.rebudget(shares.MiningInSql.database)
    intake = Intake(*work.numbers(work.select("encode/intake", copy=copy)))
    if needs.checksum:
        hashed = copy if source.basket_columns else work.subquery("encode/sorted_lists", copy=copy)
        sums = work.numbers(work.select("encode/checksum", rows=hashed))
        intake.checksum_low, intake.checksum_high = (total % 2**64 for total in sums)
    return copy, intake


@contextmanager
def _as_relation(source: Source, work: Work) -> Iterator[str]:
    if source.query:
        yield f"({source.query.sql}\n)"
        return
    with cast("DuckDB", work.database).registered("sqlmine_source", source.reader()):
        yield "sqlmine_source"


def _refuse_mixed_baskets(baskets: str, work: Work, options: Options) -> None:
    if work.shared["customers"] and work.has_rows(where(baskets, "customer <> last_customer")):
        raise mixed_customers()
    if not work.shared["weighted"]:
        return
    for lowest, highest in work.database.fetch(work.select("encode/bad_weight", baskets=baskets)):
        if lowest is None or lowest < 0:
            raise bad_weight(lowest, options)
        raise mixed_weights(lowest, highest)
    check_total_weight(work.numbers(f"SELECT sum(weight) FROM {baskets}")[0])


def _weights(largest_group: int, options: Options) -> dict[str, object]:
    """The columns that weigh a row, and their sums. Both databases add integers faster."""
    whole = "integer" if largest_group < 2**31 else "bigint"
    counted = "exact" if options.approximate else "weight"
    weights = f"CAST(weight AS {whole}) AS {counted}"
    sums = f"CAST(sum({counted}) AS {whole}) AS {counted}"
    if options.approximate:
        real = "double precision"
        weights = f"CAST(weight AS {real}) AS weight, CAST(1 AS {real}) AS factor, {weights}"
        sums = f"sum(weight) AS weight, {sums}"
    return {"whole": whole, "weights": weights, "sums": sums}


def _frequent_items(items: str, work: Work, workspace: Workspace) -> pa.Table:
    frequent, letters = work.numbers(
        f"SELECT count(*), sum(length(CAST(item AS text))) FROM {items}"
    )
    if frequent * _BYTES_PER_FREQUENT_ITEM + 3 * letters > workspace.memory_limit // 2:
        raise LimitError(
            f"{frequent:,} items are frequent, which is more than fit in memory. "
            "Raise the threshold or --memory-limit."
        )
    return work.download(f"SELECT * FROM {items} ORDER BY group_id, {work.shared['item_order']}")
