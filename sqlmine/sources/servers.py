"""Any other database that SQLAlchemy reaches, as a stream of rows."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import sqlalchemy as sa

from sqlmine.engines import redact_password
from sqlmine.errors import InputError, RunError, did_you_mean
from sqlmine.sources.relations import Relation, as_select, name_parts
from sqlmine.sources.table import BatchStream, Table
from sqlmine.sources.values import python_values, settle_types

_ROWS = 20_000
# Everything in which a `$name` is no parameter comes first.
_TOKENS = re.compile(r"""(?s)--[^\n]*|/\*.*?\*/|"[^"]*"|'[^']*'|\w[\w$]*|\$(\w+)""")


@contextmanager
def open_server(
    given: str, url: str, params: Mapping[str, object]
) -> Iterator[tuple[Table, str | None]]:
    """Gives the table and its name. The transaction is never committed."""
    with _translating(url):
        engine = sa.create_engine(_read_only(sa.make_url(url)), poolclass=sa.NullPool)
        connection = engine.connect().execution_options(stream_results=True)
    with connection:
        with _translating(url):
            if select := as_select(given):
                name, result = None, connection.execute(_bound(select, params))
                names = list(result.keys())
            else:
                table = _find_table(given, connection, url)
                name, names = table.name, list(table.columns.keys())
        label = Relation(given, name).label

        def read(wanted: list[str], repeating: list[str]) -> BatchStream:
            def batches() -> Iterator[pa.RecordBatch]:
                with _translating(url):
                    chosen = (
                        result.columns(*map(names.index, wanted))
                        if select
                        else connection.execute(sa.select(*(table.c[each] for each in wanted)))
                    )
                    for rows in chosen.partitions(max(100, 4 * _ROWS // max(len(wanted), 4))):
                        yield pa.RecordBatch.from_arrays(
                            list(map(python_values, zip(*rows, strict=True))), wanted
                        )

            return settle_types(wanted, batches(), label)

        yield Table(label, names, read), name


def _read_only(url: sa.URL) -> sa.URL:
    if "@" in f"{url.host}" or (url.password and "@" in f"{url.database}"):
        raise sa.exc.ArgumentError("Write an @ in the password as %40")
    if url.get_backend_name() != "sqlite" or "uri" in url.query:
        return url
    # Or SQLite would create a file that is missing.
    path = Path(url.database or "").expanduser().resolve()
    if not path.is_file():
        raise InputError(f"There is no SQLite file {url.database}. Check the path.")
    return url.set(database=path.as_uri()).update_query_dict({"mode": "ro", "uri": "true"})


def _find_table(given: str, connection: sa.Connection, url: str) -> sa.TableClause:
    *qualifiers, name = name_parts(given) or [given]
    schema = ".".join(qualifiers) or None
    inspector = sa.inspect(connection)
    known = inspector.get_table_names(schema) + inspector.get_view_names(schema)
    alike = [name] if name in known else [one for one in known if one.lower() == name.lower()]
    if len(alike) != 1:
        raise InputError(
            f"{redact_password(url)} has no table or view {given!r}.{did_you_mean(name, known)}"
        )
    # Untyped columns, since SQLAlchemy's types would round or refuse what SQLite stores.
    names = [column["name"] for column in inspector.get_columns(alike[0], schema)]
    return sa.table(alike[0], *map(sa.column, names), schema=schema)


def _bound(select: str, params: Mapping[str, object]) -> sa.TextClause:
    used = {token[1] for token in _TOKENS.finditer(select)} & params.keys()
    text = _TOKENS.sub(
        lambda token: f" :{token[1]} " if token[1] in used else token[0], select.replace(":", r"\:")
    )
    return sa.text(text).bindparams(**{name: params[name] for name in used})


@contextmanager
def _translating(url: str) -> Iterator[None]:
    label = redact_password(url)
    try:
        yield
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        raise InputError(f"{label} needs a driver ({error}). Install it with pip.") from None
    except InputError:
        raise
    except sa.exc.ArgumentError, ValueError:
        raise InputError(
            f"{label} is not a URL that SQLAlchemy can read. Write it as "
            "DIALECT://USER:PASSWORD@HOST/DATABASE, with an @ in the password as %40."
        ) from None
    except sa.exc.SQLAlchemyError as error:
        reason = str(getattr(error, "orig", None) or error).partition("\n")[0]
        if password := sa.make_url(url).password:
            reason = reason.replace(password, "***")
        # SQLite calls every error operational, and it has no connection to lose.
        is_down = isinstance(error, sa.exc.OperationalError) and not url.startswith("sqlite")
        kind = RunError if is_down else InputError
        raise kind(f"{label}: {reason}. Check --db and the source.") from None
