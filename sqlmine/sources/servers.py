"""Any other database that SQLAlchemy reaches, as a stream of rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import sqlalchemy as sa

from sqlmine.engines import parameter_names, redact_password, redact_secrets, replace_parameters
from sqlmine.errors import InputError, RunError, did_you_mean
from sqlmine.sources.formats.paths import from_folder
from sqlmine.sources.relations import as_select, label_of, name_parts
from sqlmine.sources.table import BatchStream, Table
from sqlmine.sources.values import python_values, settle_types

_ROWS = 20_000


@contextmanager
def open_server(
    given: str, url: str, params: Mapping[str, object], folder: Path
) -> Iterator[tuple[Table, str | None]]:
    """The table and its name. The transaction is never committed."""
    with _translating(url):
        engine = sa.create_engine(_read_only(sa.make_url(url), folder), poolclass=sa.NullPool)
        connection = engine.connect().execution_options(stream_results=True)
    with connection:
        with _translating(url):
            if select := as_select(given):
                name, result = None, connection.execute(_bound(select, params))
                names = list(result.keys())
            else:
                table = _find_table(given, connection, url)
                name, names = table.name, list(table.columns.keys())
        label = label_of(name)

        def read(wanted: list[str], repeating: list[str]) -> BatchStream:
            def batches() -> Iterator[pa.RecordBatch]:
                with _translating(url):
                    rows = _bound(select, params).columns().subquery() if select else table
                    kinds = _mixed_types(rows, wanted, connection)
                    chosen = (
                        result.columns(*map(names.index, wanted))
                        if select
                        else connection.execute(sa.select(*(table.c[each] for each in wanted)))
                    )
                    for part in chosen.partitions(max(100, 4 * _ROWS // max(len(wanted), 4))):
                        yield pa.RecordBatch.from_arrays(
                            list(map(python_values, zip(*part, strict=True), kinds)), wanted
                        )

            return settle_types(wanted, batches(), label)

        yield Table(label, "table" if name else "SELECT", names, read), name


def _read_only(url: sa.URL, folder: Path) -> sa.URL:
    if "@" in f"{url.host}" or (url.password and "@" in f"{url.database}"):
        raise sa.exc.ArgumentError("Write an @ in the password as %40")
    if url.get_backend_name() != "sqlite" or "uri" in url.query:
        return url
    # Or SQLite would create a file that is missing.
    path = from_folder(url.database or "", folder).resolve()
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


def _mixed_types(
    rows: sa.FromClause, names: list[str], connection: sa.Connection
) -> list[pa.DataType | None]:
    """A type for each column whose values have several, as SQLite allows."""
    if connection.dialect.name != "sqlite":
        return [None] * len(names)
    listed = (sa.func.group_concat(sa.func.typeof(sa.column(name)).distinct()) for name in names)
    found = connection.execute(sa.select(*listed).select_from(rows)).one()
    kinds = [set((each or "").split(",")) - {"null"} for each in found]
    mixed = {frozenset(["integer", "real"]): pa.float64()}
    return [
        pa.string() if {"text"} < k and "blob" not in k else mixed.get(frozenset(k)) for k in kinds
    ]


def _bound(select: str, params: Mapping[str, object]) -> sa.TextClause:
    used = parameter_names(select) & params.keys()
    text = replace_parameters(select.replace(":", r"\:") + "\n", {n: f" :{n} " for n in used})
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
        reason = redact_secrets(str(getattr(error, "orig", None) or error).partition("\n")[0], url)
        # SQLite calls every error operational, and it has no connection to lose.
        is_down = isinstance(error, sa.exc.OperationalError) and not url.startswith("sqlite")
        kind = RunError if is_down else InputError
        raise kind(f"{label}: {reason}. Check --db and the source.") from None
