"""The rows of `sqlmine recommend`: for each basket, its best items and the rule behind each."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.analysis.export import chosen_format, write_rows
from sqlmine.analysis.inputs import named_inputs
from sqlmine.analysis.recommend.baskets import BasketReader
from sqlmine.analysis.recommend.rules import MEASURES, RankedRules
from sqlmine.analysis.recommend.table import OutputTable
from sqlmine.analysis.recommend.trees import Baskets, Lists, extend_lists
from sqlmine.analysis.session import ResultSession
from sqlmine.errors import InputError
from sqlmine.options.keywords import Location
from sqlmine.options.values import checked, one_of, switch, whole
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import from_lists, to_arrow
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.threads import threaded_map
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source
from sqlmine.sources.relations import as_select
from sqlmine.store import Result

ROWS_AT_ONCE = 2**16


class Recommender:
    """Applies a result to one source, which the workspace's options tell how to read.

    The result is closed before the source is opened, since both may lie in one file.
    """

    def __init__(
        self,
        result: Result,
        given: Any,
        workspace: Workspace,
        top: Any = 10,
        fill: Any = False,
        params: Mapping[str, object] = frozendict(),
    ) -> None:
        if "rules" not in result.relations:
            raise InputError(
                f"{result.name!r} has no rules to recommend from. Mine it with --min-confidence."
            )
        self._top, self._fill = checked("top", top, whole(1)), checked("fill", fill, switch)
        self._result, self._given, self._params = result, given, params
        self._workspace = workspace.with_options(
            replace(workspace.options, group_by=_group_by(result, workspace.options.group_by))
        )

    @contextmanager
    def rows(self) -> Iterator[pa.RecordBatchReader]:
        with self._opened() as (rows, _):
            yield rows

    def to_file(self, out: Location, format: str | None = None) -> int:
        """Replace a Parquet or CSV file, and return the number of rows."""
        format = checked("format", chosen_format(out, format), one_of("parquet", "csv"))
        given = os.fspath(self._given) if isinstance(self._given, str | os.PathLike) else ""
        params, folder = self._params.values(), self._workspace.folder
        inputs = named_inputs(given, bool(as_select(given)), params, folder)
        with self._opened() as (rows, session):
            return write_rows(rows, out, format, session, inputs)

    def to_table(self, name: str) -> int:
        """Replace a table beside the result, and return the number of rows."""
        workspace = self._workspace
        table = OutputTable(name, self._result, workspace)
        table.check(self._given if workspace.options.db else "")
        with self.rows() as rows:
            staged = Spool(
                rows.schema, workspace.scratch, shares.Recommending.rows.of(workspace.budget())
            )
            for batch in rows:
                staged.append(batch)
        table.replace(staged)
        return staged.rows

    @contextmanager
    def _opened(self) -> Iterator[tuple[pa.RecordBatchReader, ResultSession]]:
        workspace = self._workspace
        prepare_kernels(workspace.progress)
        with self._result.session(workspace) as database:
            session = ResultSession(self._result, database, workspace, {})
            rules = RankedRules(session, self._fill)
        with open_source(self._given, workspace, self._params) as source:
            reader, top = BasketReader(source, rules, workspace), min(self._top, len(rules.items))
            shown = _key_columns(source, reader.key_schema, bool(workspace.options.time))
            ranking = _Ranking(rules, max(top, 1), shown)
            with closing(reader.batches(ROWS_AT_ONCE // ranking.top + 1)) as baskets:
                rows = filter(None, threaded_map(ranking.rows, baskets, workspace.threads))
                yield pa.RecordBatchReader.from_batches(ranking.schema, rows), session


def _group_by(result: Result, named: tuple[str, ...]) -> tuple[str, ...]:
    """The source's columns for the result's groups. They may have other names."""
    own = result.group_names
    if own and named and len(named) != len(own):
        raise InputError(
            f"{result.name!r} is grouped by {', '.join(own)}. Drop --group-by, or name the "
            "source's column for each of those, in that order."
        )
    return own if set(named) <= set(own) else named


def _key_columns(source: Source, keys: pa.Schema, windows: bool) -> dict[str, pa.Field]:
    """What the user sees for each column of the keys. A group that is also a key is shown once."""
    names = [*source.group_names, *(source.basket_names or ["basket"])]
    fields = [field.with_name(name) for field, name in zip(keys, names, strict=True)]
    if windows:
        fields[-1] = pa.field("window_start", pa.timestamp("us"))  # from microseconds
    return {
        key: field
        for key, field in zip(keys.names, fields, strict=True)
        if key in source.group_columns
        or not source.basket_names
        or field.name not in source.group_names
    }


class _Ranking:
    def __init__(self, rules: RankedRules, top: int, keys: dict[str, pa.Field]) -> None:
        self._rules, self.top, self._keys = rules, top, list(keys)
        item = rules.items.type
        own = {"rank": pa.int32(), "item": item, "antecedent": pa.list_(item)} | MEASURES
        self.schema = pa.schema([*keys.values(), *own.items()])
        names = [name.lower() for name in self.schema.names]
        if clash := next((name for name in names if names.count(name) > 1), None):
            raise InputError(
                f"The column {clash!r} is named like a column of the answer. Rename it in the "
                "source."
            )

    def rows(self, keyed: tuple[pa.RecordBatch, Baskets]) -> pa.RecordBatch | None:
        keys, baskets = keyed
        places, parts = self._best_rules(baskets)
        if not parts:
            return None
        place, best = places[0], parts[0]
        if len(parts) > 1:
            order = np.argsort(place := np.concatenate(places), kind="stable")
            place, best = place[order], pa.concat_batches(parts).take(to_arrow(order))
        basket, rank = np.divmod(place.astype(np.int32), self.top)
        offsets, members = from_lists(best["antecedent"])
        antecedents = pa.ListArray.from_arrays(
            to_arrow(offsets),
            self._rules.items.take(to_arrow(members)),
            mask=to_arrow(np.diff(offsets) == 0),
        )
        columns = keys.select(self._keys).take(to_arrow(basket)).columns
        columns += [to_arrow(rank + 1), self._rules.items.take(best["item"]), antecedents]
        columns += [best[name] for name in MEASURES]
        return pa.record_batch(columns, names=self.schema.names).cast(self.schema)

    def _best_rules(self, baskets: Baskets) -> tuple[list[np.ndarray], list[pa.RecordBatch]]:
        """From each part that has any: their places in the baskets' lists, and the rules."""
        rules, count = self._rules, len(baskets.groups)
        lengths, places, parts = np.zeros(count, np.int32), [], []
        items = np.empty(count * self.top, np.int32)
        for part, tree in enumerate(rules.trees):
            lists = Lists(items, np.full(len(items), -1, np.int32), lengths)
            extend_lists(tree, baskets, lists, len(rules.items))
            if len(place := np.flatnonzero(lists.rules >= 0)):
                places.append(place)
                parts.append(rules.parts[part].take(to_arrow(lists.rules[place])))
            if lengths.min() == self.top:
                break
        return places, parts
