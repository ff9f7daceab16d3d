"""Connects to PostgreSQL, and explains its errors without showing a password."""

import os
import re
import select
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import psycopg
from sqlalchemy.engine import make_url
from sqlalchemy.exc import ArgumentError

from sqlmine.engines import sql_files
from sqlmine.errors import BusyError, InputError, RunError, SqlmineError
from sqlmine.runtime.passwords import redact_password

_URL_FORM = (
    "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with characters such as @ in the "
    "password percent-encoded (%40)."
)
# Without these, a server that vanishes would hold up a scheduled job for hours.
_DEFAULTS = {"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "6"}
_OLDEST_VERSION = 14  # the first with bit_count
_SEVERAL_HOSTS = re.compile(r"([\w+]+://(?:.*@)?)([^/?@]*,[^/?@]*)([/?][^@]*)?")
_HOST_AND_PORT = re.compile(r"\[?(.*?)\]?(?<!:):(\d+)|\[?(.*?)\]?")
# Not every server allows them, and sqlmine works without.
_OPTIONAL_SETTINGS = (
    # Ends the statement of a killed client, and so frees its locks.
    "SET client_connection_check_interval = '250ms'",
    # Room for work tables. It is fixed for good once any client of the backend has used one.
    "SET temp_buffers = '128MB'",
)
_POOLER_SECONDS = 1.0
_session_poolers: set[str] = set()  # their URLs, which need no second look

type Connection = psycopg.Connection[Any]


def open_connection(url: str) -> Connection:
    """A session of sqlmine's own, with its settings."""
    label, connection = redact_password(url), _connect(url)
    try:
        with translating(label):
            if (version := connection.info.server_version // 10_000) < _OLDEST_VERSION:
                raise InputError(
                    f"{label} runs PostgreSQL {version}, and sqlmine needs {_OLDEST_VERSION} or "
                    "later. Upgrade the server, or export the source to a file."
                )
            _refuse_shared_session(connection, url)
            connection.execute(sql_files.render("engines/session", "postgres", {}).encode())
        for setting in _OPTIONAL_SETTINGS:
            with suppress(psycopg.Error):
                connection.execute(setting.encode())
    except BaseException:
        connection.close()
        raise
    return connection


def _connect(url: str) -> Connection:
    label = redact_password(url)
    try:
        return psycopg.connect(autocommit=True, prepare_threshold=None, **_settings(url))
    except psycopg.ProgrammingError as error:
        raise InputError(f"Cannot use {label}: {_one_line(error)}. {_URL_FORM}") from None
    except psycopg.Error as error:
        raise _refused(_one_line(error), label) from None


def _refuse_shared_session(connection: Connection, url: str) -> None:
    """A pooler in transaction mode would hand our settings, tables and locks to other clients.

    It shows by moving us to another backend, or by lending ours to a second connection.
    """
    ours = _backend(connection)
    if ours == connection.info.backend_pid or url in _session_poolers:  # a pooler makes up its own
        return
    shared = _backend(connection) != ours
    # With a full pool, a pooler in session mode refuses the second connection or makes it wait.
    with suppress(RunError, psycopg.Error), closing(_connect(url)) as second:
        second.pgconn.send_query(b"SELECT pg_backend_pid()")
        if select.select([second], [], [], _POOLER_SECONDS)[0]:
            answer = second.pgconn.get_result()
            shared |= bool(answer and answer.ntuples and answer.get_value(0, 0) == b"%d" % ours)
            second.pgconn.get_result()
    if shared or _backend(connection) != ours:
        raise InputError(
            f"{redact_password(url)} is a pooler in transaction mode, and sqlmine needs a session "
            "of its own. Connect to the server directly, or through a pool in session mode."
        )
    _session_poolers.add(url)


def _backend(connection: Connection) -> int:
    [(process,)] = connection.execute("SELECT pg_backend_pid()")
    return process


def _settings(location: str) -> dict[str, Any]:
    several = _SEVERAL_HOSTS.fullmatch(location)  # as libpq spells them, which SQLAlchemy cannot
    try:
        url = make_url(several[1] + (several[3] or "") if several else location)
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
    settings = {
        **_DEFAULTS,
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", "10"),
        "fallback_application_name": "sqlmine",
        **url.translate_connect_args(username="user", database="dbname"),
        **{name: ",".join(given) for name, given in url.normalized_query.items()},
        "client_encoding": "UTF8",
    }
    if hosts := several[2] if several else ",".join(url.normalized_query.get("host", ())):
        places = [_HOST_AND_PORT.fullmatch(host) for host in hosts.split(",")]
        settings["host"] = ",".join(place[1] or place[3] for place in places if place)
        if any(ports := [place[2] or "" for place in places if place]):
            settings["port"] = ",".join(ports)
    return settings


def _one_line(error: Exception) -> str:
    return " ".join(str(error).splitlines()[0].split()).rstrip(".")


def _refused(reason: str, label: str) -> RunError:
    reason = reason.rpartition("FATAL: ")[2].removeprefix("connection failed: ")
    if "too many" in reason or "connection slots" in reason or "no more connections" in reason:
        cure = "A run needs two connections. Raise the limit, or try again when others have ended."
    elif "password" in reason or "role" in reason:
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
