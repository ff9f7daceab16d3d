"""Approximate mining: the penalties, and what inserting an item does to a row's weight."""

import math
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from sqlmine.engines import Database, quote
from sqlmine.errors import InputError, LimitError, counted
from sqlmine.mined import Catalog
from sqlmine.miners.sam.thresholds import TOLERANCE
from sqlmine.miners.sam.work import Work
from sqlmine.options import Options
from sqlmine.options.values import share
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source, read_columns
from sqlmine.sources.formats.paths import names_files
from sqlmine.sources.relations import find_relation
from sqlmine.sources.roles import find_column

T_NORMS = {
    "product": "factor * penalty",
    "minimum": "least(factor, penalty)",
    "lukasiewicz": "greatest(factor + penalty - 1, 0)",
    "nilpotent": f"CASE WHEN factor + penalty > {1 + TOLERANCE}"
    " THEN least(factor, penalty) ELSE 0 END",
    "hamacher": "factor * penalty / (factor + penalty - factor * penalty)",
}

# Far below the tolerance. PostgreSQL fails on a product that underflows.
_NEGLIGIBLE = 1e-100
_LONGEST_RUN = 64
_COLUMNS = ["item", "penalty"]
_ADVICE = "Set --min-exact-count or --min-weight, lower the penalty factors"


def insertion_fragments(options: Options) -> dict[str, str]:
    """SQL over a row's `weight` and `factor`, whose product it counts as, and an item's `penalty`.

    Under the product with no minimum weight, the penalty goes into `weight` and every factor stays
    1, so that equal suffixes always merge. Otherwise only rows with the same factor do.
    """
    combined = T_NORMS[options.t_norm]
    least = float(options.min_weight) - TOLERANCE
    inserted = f"(CASE WHEN {combined} >= {least!r} THEN {combined} ELSE 0 END)"
    folds = options.t_norm == "product" and not options.min_weight
    weight_and_factor = "weight * penalty, factor" if folds else f"weight, {combined}"
    return {
        "inserted": inserted,
        "survives_insertion": f"least(weight, 1) * {inserted} > {_NEGLIGIBLE}",
        "after_insertion": f"{weight_and_factor}, 0",
    }


def usable(penalty: float, options: Options) -> float:
    """A penalty below the minimum weight forbids the insertion."""
    return penalty if penalty >= max(float(options.min_weight) - TOLERANCE, _NEGLIGIBLE) else 0.0


def read_penalties(source: Source, workspace: Workspace) -> tuple[pa.Array, np.ndarray]:
    """The items that --penalties lists, each once, and their penalties."""
    listed, penalties = _listed_penalties(source, workspace)
    items = source.typed_items(listed, "penalties")
    found: dict[object, tuple[int, float]] = {}
    for position, (item, given) in enumerate(zip(items.to_pylist(), penalties, strict=True)):
        try:
            penalty = float(share(given))
        except ValueError as expected:
            raise InputError(
                f"In --penalties, the penalty of {item!r} must be {expected}, not {given!r}."
            ) from None
        if found.setdefault(item, (position, penalty))[1] != penalty:
            raise InputError(f"--penalties gives {item!r} two different penalties. Keep one.")
    firsts = [items[position : position + 1] for position, _ in found.values()]
    usable_penalties = [usable(penalty, workspace.options) for _, penalty in found.values()]
    return pa.concat_arrays([items[:0], *firsts]), np.array(usable_penalties, np.float64)


def _listed_penalties(source: Source, workspace: Workspace) -> tuple[list, list]:
    given = workspace.options.penalties
    if given is None or isinstance(given, Mapping):
        return list(given or {}), list((given or {}).values())
    location = workspace.options.db
    if not (isinstance(given, str) and location) or names_files(given, workspace.folder):
        table = read_columns(given, _COLUMNS, workspace)
    elif source.query:
        table = _read_penalty_table(given, source.query.database, workspace)
    else:  # a server that only sources can read: the penalty takes the place of the basket key
        reading = workspace.with_options(Options(db=location, basket=("penalty",), item="item"))
        with open_source(given, reading) as listed:
            table = listed.reader().read_all().select(["item", "basket_0"])
    return table[0].to_pylist(), table[1].to_pylist()


def _read_penalty_table(given: str, database: Database, workspace: Workspace) -> pa.Table:
    found = find_relation(given, database, {}, workspace)
    item, penalty = (quote(find_column(name, found.columns, found.label)) for name in _COLUMNS)
    if database.describe(f"SELECT {item} FROM {found.sql} AS listed").types == [pa.string()]:
        item = database.exact_text(item)  # which also takes off the padding of a char(n)
    return database.stream(
        f"SELECT {item} AS item, {penalty} FROM {found.sql} AS listed"
    ).read_all()


def refuse_insertions_alone(work: Work, items: str, catalog: Catalog, options: Options) -> None:
    """Fail at once if too many itemsets would be frequent whatever the baskets hold."""
    if options.min_exact_count or options.top_k or options.require_item:
        return
    longest = min(options.max_size or _LONGEST_RUN, _LONGEST_RUN)
    select = work.select("approximate/insertions_alone", items=items, longest=longest)
    total = 0
    for group, size, among in work.database.fetch(select):
        total += math.comb(among, size)
        if total > options.max_itemsets:
            place = f" in the group {catalog.describe_group(group)}" if catalog.group_keys else ""
            most = counted(options.max_itemsets, "itemset")
            raise LimitError(
                f"Insertions alone make more than {most} frequent{place}, whatever the baskets "
                f"hold. {_ADVICE}, raise the threshold, or raise --max-itemsets."
            )
