"""Connects to PostgreSQL, and explains its errors without showing a password."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from sqlalchemy.engine import make_url
from sqlalchemy.exc import ArgumentError

from sqlmine.engines import sql_files
from sqlmine.engines.passwords import redact_password
from sqlmine.errors import BusyError, InputError, RunError, SqlmineError

_URL_FORM = (
    "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with characters such as @ in the "
    "password percent-encoded (%40)."
)
# Without these, a server that vanishes would hold up a scheduled job for hours.
_DEFAULTS = {"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "6"}


def open_connection(url: str) -> psycopg.Connection[Any]:
    label = redact_password(url)
    try:
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **_settings(url))
    except psycopg.ProgrammingError as error:
        raise InputError(f"Cannot use {label}: {_one_line(error)}. {_URL_FORM}") from None
    except psycopg.Error as error:
        raise _refused(_one_line(error), label) from None
    with translating(label):
        connection.execute(sql_files.render("engines/session", "postgres", {}).encode())
    # Ends the statement of a killed client, and so frees its locks. Not every server can.
    with suppress(psycopg.Error):
        connection.execute("SET client_connection_check_interval = '250ms'")
    return connection


def _settings(location: str) -> dict[str, Any]:
    try:
        url = make_url(location)
    except ArgumentError, ValueError:
        url = None
    if url is None or "@" in f"{url.host}{url.database}":
        raise InputError(
            f"{redact_password(location)} is not a URL that sqlmine can read. {_URL_FORM}"
        )
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError(
            f"{redact_password(location)} is not PostgreSQL. Pass a postgresql:// URL, or the "
            "path of a DuckDB file."
        )
    return {
        **_DEFAULTS,
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "10"),
        "fallback_application_name": "sqlmine",
        **url.translate_connect_args(username="user", database="dbname"),
        **{name: ",".join(given) for name, given in url.normalized_query.items()},
        "client_encoding": "UTF8",
    }


def _one_line(error: Exception) -> str:
    return " ".join(str(error).splitlines()[0].split()).rstrip(".")


def _refused(reason: str, label: str) -> RunError:
    reason = reason.rpartition("FATAL: ")[2].removeprefix("connection failed: ")
    if "password" in reason or "role" in reason:
        cure = "Check the user and the password, which may also come from PGPASSWORD or ~/.pgpass."
    elif "does not exist" in reason:
        cure = "Check the database's name."
    else:
        cure = "Check that the server is running, and that the host and port are right."
    return RunError(f"Cannot connect to {label}: {reason}. {cure}")


@contextmanager
def translating(label: str) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise _explained(error, label) from None


def _explained(error: psycopg.Error, label: str) -> SqlmineError:
    state = error.sqlstate or ""
    reason = error.diag.message_primary or _one_line(error)
    if state.startswith(("08", "57P")) or (
        not state and isinstance(error, psycopg.OperationalError)
    ):
        return RunError(
            f"Lost the connection to {label}: {reason}. Earlier results are whole. "
            "Run again when the server is back."
        )
    if state == "42501":
        return RunError(f"A privilege is missing on {label}: {reason}. Ask its owner to GRANT it.")
    if state == "25006":
        return RunError(
            f"{label} is read-only: {reason}. Mine with --algorithm lcm and pass another --out."
        )
    if state == "53100":
        return RunError(
            f"The disk of {label} is full: {reason}. Free some space. Earlier results are whole."
        )
    if state == "55P03":
        return BusyError(f"Another session of {label} holds a lock: {reason}. Try again later.")
    hint = f" {error.diag.message_hint}" if error.diag.message_hint else ""
    kind = InputError if state.startswith(("42", "22", "3F", "0A")) else RunError
    return kind(f"{label}: {reason}.{hint}")
