"""Event logs: each sliding window that holds an event is a basket. Written once, as SQL."""

from datetime import timedelta

import pyarrow as pa

from sqlmine.engines.database import Database
from sqlmine.errors import InputError, LimitError
from sqlmine.options import Options
from sqlmine.sources.batches import decode_dictionaries, plain_type
from sqlmine.sources.items import is_text
from sqlmine.sources.limits import MOST_WINDOWS
from sqlmine.sources.relations import first_fault
from sqlmine.sources.roles import Roles
from sqlmine.sources.source import Query
from sqlmine.sources.table import BatchStream

_TIME = '"time"'


def windows_per_event(options: Options) -> int:
    window, step = _microseconds(options)
    if (windows := -(-window // step)) > MOST_WINDOWS:
        raise LimitError(
            f"Each event would fall in {windows:,} windows, and the limit is {MOST_WINDOWS:,}. "
            "Pass a longer --step or a shorter --window."
        )
    return windows


def load_events(rows: BatchStream, database: Database) -> Query:
    """A query of events that lay in no database, which are copied into this one."""
    batches = decode_dictionaries(rows.batches, rows.schema)
    database.create_table("events", rows.schema)
    database.insert("events", pa.RecordBatchReader.from_batches(rows.schema, batches))
    return Query(database, "SELECT * FROM events", {})


def windowed(events: Query, roles: Roles, options: Options) -> Query:
    """Each event once for each of its windows, whose start is the basket key's last column."""
    database = events.database
    schema = database.describe(events.sql, events.values)
    kind = plain_type(schema.field("time").type)
    microseconds = database.sql(
        "sources/microseconds", seconds=_seconds(kind, roles.singles["time"], database)
    )
    if (fault := first_fault(events, _TIME, microseconds)) is not None:
        raise InputError(
            f"--time {options.time} holds {fault!r}, which is no time or could be read in several "
            "ways. Write times year first, as in 2024-01-31 13:45:00, or as seconds (not "
            "milliseconds or spreadsheet days)."
        )
    window, step = _microseconds(options)
    sql = database.sql(
        "sources/windows",
        relation=f"({events.sql})",
        keys="".join(f"{name}, " for name in schema.names if name not in ("time", "item")),
        window_key=f"basket_{len(roles.keys)}",
        microseconds=microseconds,
        window=f"CAST({window} AS bigint)",
        stride=f"CAST({step} AS bigint)",
        windows=windows_per_event(options),
    )
    return Query(database, sql, events.values)


def _seconds(kind: pa.DataType, name: str, database: Database) -> str:
    if is_text(kind):
        return database.sql("sources/text_seconds", value=f"trim(CAST({_TIME} AS text))")
    if pa.types.is_temporal(kind):
        return f"extract(epoch FROM {_TIME})"
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return f"CAST({_TIME} AS double precision)"
    raise InputError(
        f"--time {name} has the type {kind}. Name a column of timestamps, dates or seconds."
    )


def _microseconds(options: Options) -> tuple[int, int]:
    assert options.window
    tick = timedelta(microseconds=1)
    return options.window // tick, (options.step or options.window) // tick
