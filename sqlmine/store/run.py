"""What is recorded about a run: one row of sqlmine_runs."""

import json
import os
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any, Self

from sqlmine.engines import redact_password
from sqlmine.errors import SqlmineError
from sqlmine.mined import Mined
from sqlmine.options import Options
from sqlmine.runtime import memory
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.decode import published_codes

# Raise it with any change to the stored layout that this version could misread or damage.
FORMAT_VERSION = 1


@dataclass(kw_only=True)
class Run:
    """The fields are the columns of sql/store/create_runs.sql, in order."""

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

    @classmethod
    def from_plain(cls, values: dict[str, Any]) -> Self:
        times = {name: values[name] for name in ("started_at", "finished_at") if values[name]}
        parsed: dict[str, Any] = {
            name: datetime.fromisoformat(text).astimezone(UTC) for name, text in times.items()
        }
        return cls(**values | parsed)

    def plain(self) -> dict[str, Any]:
        """As JSON can hold it."""
        return json.loads(json.dumps(asdict(self), default=datetime.isoformat))

    def count(self, mined: Mined) -> None:
        catalog, intake = mined.catalog, mined.catalog.intake
        thresholds = catalog.min_count[~catalog.skipped]
        alike = len(thresholds) and thresholds.min() == thresholds.max()
        self.baskets = int(catalog.baskets.sum())
        self.min_count = int(thresholds[0]) if alike else None
        self.itemsets = mined.itemsets.rows
        self.rules = None if mined.rules is None else mined.rules.rows
        self.items = len(published_codes(mined))
        self.groups, self.skipped_groups = len(catalog.baskets), int(catalog.skipped.sum())
        self.rows_read, self.null_baskets = int(intake.rows), int(intake.null_baskets)
        self.null_items, self.repeated_items = int(intake.null_items), int(intake.repeated_items)

    def finish(self, workspace: Workspace, error: BaseException | None = None) -> None:
        workspace.phase(None)
        for phase, seconds in workspace.phase_seconds.items():
            self.phase_seconds[phase] = round(seconds, 3)
        self.finished_at = datetime.now(UTC)
        self.peak_memory = max(self.peak_memory or 0, memory.peak_resident() or 0) or None
        self.status, self.error = "done", None
        if isinstance(error, Exception):
            kind = "" if isinstance(error, SqlmineError) else f"{type(error).__name__}: "
            self.status, self.error, self.store = "failed", storable(f"{kind}{error}"), None
        elif error:
            self.status, self.error, self.store = "interrupted", "Stopped by a signal.", None

    def abandon(self) -> None:
        """For a run that its process never finished."""
        if self.status == "running":
            self.status, self.error = "interrupted", "Its process or its connection ended early."


def recorded_options(options: Options) -> dict[str, Any]:
    """The options that were given, as JSON can hold them, without passwords."""
    recorded = {name: _plain(value) for name, value in options.changed().items()}
    if isinstance(options.penalties, os.PathLike):
        recorded["penalties"] = storable(os.fspath(options.penalties))
    elif not isinstance(options.penalties, str | None):
        recorded["penalties"] = f"<{type(options.penalties).__name__}>"
    for name in recorded.keys() & {"db", "out", "penalties", "spark"}:
        recorded[name] = redact_password(recorded[name])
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
