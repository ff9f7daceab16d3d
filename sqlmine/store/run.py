"""What is recorded about a run: one row of sqlmine_runs."""

import json
import os
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any, Self

import pyarrow as pa

from sqlmine.engines import redact_password, redact_secrets
from sqlmine.errors import SqlmineError
from sqlmine.mined import Mined
from sqlmine.options import Options
from sqlmine.runtime import memory
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.source import Reading
from sqlmine.store.decode import published_codes
from sqlmine.store.relations import ResultSchema, optional_kinds

# Raise it with any change to the stored layout that this version could misread or damage.
FORMAT_VERSION = 2


@dataclass(kw_only=True)
class Run:
    """One row of sqlmine_runs, whose columns and their types are these fields.

    A new column is a new field at the end, with None for older runs. The next run adds it.
    """

    run_id: int | None = None
    name: str
    status: str = "running"  # then done, skipped, failed or interrupted
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    finished_at: datetime | None = None
    source: str | None = None
    options: dict[str, Any]
    group_columns: list[str] = field(default_factory=list)
    baskets: int | None = None
    min_count: int | None = None  # None where groups differ
    itemsets: int | None = None
    rules: int | None = None  # None unless rules were asked for
    items: int | None = None
    groups: int | None = None
    skipped_groups: int | None = None
    rows_read: int | None = None
    null_baskets: int | None = None
    null_items: int | None = None
    repeated_items: int | None = None
    phase_seconds: dict[str, float] = field(default_factory=dict)
    peak_memory: int | None = None
    error: str | None = None
    fingerprint: str | None = None
    store: int | None = None  # which tables hold its rows; None if none do
    format_version: int = FORMAT_VERSION
    read_as: str | None = None
    skipped_rows: dict[str, int] | None = None  # by reason
    large_baskets: int | None = None
    associations: int | None = None  # these two are None unless they were asked for
    contrasts: int | None = None

    # No column: it is for the summary, and users' data is stored only as a result.
    example_basket: list[str] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> Self:
        times = {name: values[name] for name in ("started_at", "finished_at") if values[name]}
        parsed: dict[str, Any] = {
            name: datetime.fromisoformat(text).astimezone(UTC) for name, text in times.items()
        }
        return cls(**values | parsed)

    def plain(self) -> dict[str, Any]:
        """Its columns, as JSON can hold them."""
        columns = {name: getattr(self, name) for name in RUN_COLUMNS}
        return json.loads(json.dumps(columns, default=datetime.isoformat))

    def outline(self) -> ResultSchema:
        """Its relations and their columns, with NULL for the type of items and groups."""
        groups = tuple(pa.field(name, pa.null()) for name in self.group_columns)
        approximate = "penalty" in self.options or "penalties" in self.options
        optional = optional_kinds(self.options, self.group_columns)
        return ResultSchema(pa.null(), groups, approximate, optional)

    def note_reading(self, reading: Reading) -> None:
        self.read_as = storable(reading.description) or None
        self.skipped_rows = {reason: int(n) for reason, n in reading.skipped_rows.items() if n}
        self.example_basket = reading.example

    def count(self, mined: Mined) -> None:
        catalog, intake = mined.catalog, mined.catalog.intake
        thresholds = catalog.min_count[~catalog.skipped]
        alike = len(thresholds) and thresholds.min() == thresholds.max()
        self.baskets = int(catalog.baskets.sum())
        self.min_count = int(thresholds[0]) if alike else None
        self.itemsets = mined.itemsets.rows
        self.rules, self.associations, self.contrasts = (
            None if part is None else part.rows
            for part in (mined.rules, mined.associations, mined.contrasts)
        )
        self.items = len(published_codes(mined))
        self.groups, self.skipped_groups = len(catalog.baskets), int(catalog.skipped.sum())
        self.rows_read, self.null_baskets = int(intake.rows), int(intake.null_baskets)
        self.null_items, self.repeated_items = int(intake.null_items), int(intake.repeated_items)
        self.large_baskets = int(intake.large_baskets)

    def finish(self, workspace: Workspace, error: BaseException | None = None) -> None:
        workspace.phase(None)
        for phase, seconds in workspace.phase_seconds.items():
            self.phase_seconds[phase] = round(seconds, 3)
        self.finished_at = datetime.now(UTC)
        self.peak_memory = max(self.peak_memory or 0, memory.peak_resident() or 0) or None
        self.status, self.error = "done", None
        if isinstance(error, Exception):
            kind = "" if isinstance(error, SqlmineError) else f"{type(error).__name__}: "
            message = storable(redact_secrets(f"{kind}{error}"))
            self.status, self.error, self.store = "failed", message, None
        elif error:
            self.status, self.error, self.store = "interrupted", "Stopped by a signal.", None

    def abandon(self) -> None:
        """For a run that its process never finished."""
        if self.status == "running":
            self.status, self.error = "interrupted", "Its process or its connection ended early."


RUN_COLUMNS = [column.name for column in fields(Run) if column.name != "example_basket"]


def recorded_options(options: Options) -> dict[str, Any]:
    """The options that were given, as JSON can hold them, without passwords."""
    recorded = {name: _plain(value) for name, value in options.changed().items()}
    if isinstance(options.penalties, os.PathLike):
        recorded["penalties"] = storable(os.fspath(options.penalties))
    elif not isinstance(options.penalties, str | None):
        recorded["penalties"] = f"<{type(options.penalties).__name__}>"
    for name in recorded.keys() & {"db", "out", "out_parquet", "penalties", "spark", "where"}:
        recorded[name] = (redact_secrets if name == "where" else redact_password)(recorded[name])
    return recorded


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(member) for member in value]
    if isinstance(value, Fraction):
        return float(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.6f}".rstrip("0").rstrip(".") + "s"
    return value if isinstance(value, int) else storable(str(value))


def storable(text: str) -> str:
    """Without what databases refuse: NUL, and the bytes of a file name that is not UTF-8."""
    return text.encode(errors="replace").decode().replace("\0", "?")
