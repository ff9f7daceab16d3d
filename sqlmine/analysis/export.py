"""A relation of a result as Parquet, CSV or FIMI text, one batch at a time."""

import codecs
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet as pq

from sqlmine.analysis.files import replacing
from sqlmine.analysis.session import ResultSession
from sqlmine.errors import InputError, RunError
from sqlmine.options.values import MIB, checked, one_of
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spreadsheet import csv_header, csv_lines
from sqlmine.runtime.text import as_json, as_text, concatenated, is_number, joined
from sqlmine.runtime.threads import threaded_map
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.relations import KINDS, OPTIONAL_KINDS

FORMATS = {".parquet": "parquet", ".csv": "csv", ".txt": "fimi", ".dat": "fimi", ".fimi": "fimi"}

Target = str | os.PathLike[str] | IO[bytes]

_SCAN_BYTES = 256 * MIB
_ROW_GROUP_BYTES = 24 * MIB
_SLICE_BYTES = MIB
_NEEDS = {
    "rules": "--min-confidence",
    "rules_text": "--min-confidence",
    "associations": "--associations",
    "contrasts": "--group-by and --contrast",
}
_FIMI = ("items", "antecedent", "consequent"), ("count", "weighted_count", "confidence", "lift")


def export_rows(session: ResultSession, out: Target, what: str, format: str | None) -> int:
    """Returns the number of rows. A path is replaced atomically; an open file gets CSV."""
    result = session.result
    groups = [name for name in result.group_names if name not in session.group]
    what, format = check_export(out, what, format, result.relations, groups)
    if what == "itemset_items" and session.group:
        raise InputError("itemset_items has no group columns. Drop --group, or export itemsets.")
    workspace = session.workspace
    workspace.phase("exporting", None if session.group else getattr(result.run, what, None))
    session.database.rebudget(min(0.3, _SCAN_BYTES / workspace.budget()))
    with _opened(out, format, session, ()) as file, session.stream("rows", relation=what) as rows:
        return _write(rows, format, file, workspace)


def write_rows(
    rows: pa.RecordBatchReader,
    out: Target,
    format: str,
    session: ResultSession,
    also_read: Iterable[Path] = (),
) -> int:
    """As `export_rows`, for any rows. `also_read` are inputs besides those of the result."""
    with _opened(out, format, session, also_read) as file:
        return _write(rows, format, file, session.workspace)


@contextmanager
def _opened(
    out: Target, format: str, session: ResultSession, also_read: Iterable[Path]
) -> Iterator[IO[bytes]]:
    if isinstance(out, str | os.PathLike):
        with replacing(out, session, also_read) as file:
            if format == "csv":
                file.write(codecs.BOM_UTF8)  # without it, Excel misreads all but ASCII
            yield file
        return
    try:
        yield out
    except BrokenPipeError:
        raise
    except OSError as error:  # or a full disk would be blamed on the scratch folder
        raise RunError(f"Could not write the export: {error}") from None


def check_export(
    out: Target, what: str, format: str | None, relations: Sequence[str], groups: Sequence[str]
) -> tuple[str, str]:
    """The relation and the format of a possible export. The rows vary in the columns `groups`."""
    what = checked("what", what, one_of(*KINDS, *OPTIONAL_KINDS))
    format = chosen_format(out, format)
    if what not in relations:
        has = f"It has {', '.join(relations)}"
        cure = f"Mine it with {_NEEDS[what]}" if what in _NEEDS else has
        raise InputError(f"The result has no {what} to export. {cure}.")
    if format == "fimi" and what not in ("itemsets", "rules"):
        raise InputError(f"FIMI text holds itemsets or rules. Export {what} as CSV or Parquet.")
    if format == "fimi" and groups:
        raise InputError(
            "FIMI text has no place for groups. Use CSV or Parquet, or have sqlmine export choose "
            f"one with {' '.join(f'--group {name}=VALUE' for name in groups)}."
        )
    return what, format


def chosen_format(out: Target, given: str | None) -> str:
    if given is not None:
        return checked("format", given, one_of(*dict.fromkeys(FORMATS.values())))
    if not isinstance(out, str | os.PathLike):
        return "csv"
    if format := FORMATS.get(Path(out).suffix.lower()):
        return format
    raise InputError(
        f"The name {os.fspath(out)} tells no format. End it in one of {', '.join(FORMATS)}, or "
        "pass --format. To read from a database, pass --db."
    )


def _write(rows: pa.RecordBatchReader, format: str, file: IO[bytes], workspace: Workspace) -> int:
    written = 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal written
        for batch in rows:
            yield batch
            written += batch.num_rows
            workspace.progress.advance(batch.num_rows)

    if format == "parquet":
        _write_parquet(rows.schema, counted(), file)
    else:
        file.write(csv_header(rows.schema) if format == "csv" else b"")
        spell = csv_lines if format == "csv" else _fimi_lines
        file.writelines(threaded_map(spell, _slices(counted()), workspace.threads))
    return written


def _write_parquet(schema: pa.Schema, batches: Iterable[pa.RecordBatch], file: IO[bytes]) -> None:
    with pq.ParquetWriter(file, schema) as writer:
        for row_group in joined_to(_ROW_GROUP_BYTES, batches, pa.Table.from_batches):
            writer.write_table(row_group)


def _slices(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Small parts of the batches, since making text copies its input several times."""
    for batch in batches:
        rows = max(1, batch.num_rows * _SLICE_BYTES // max(batch.nbytes, 1))
        yield from (batch.slice(start, rows) for start in range(0, batch.num_rows, rows))


def _fimi_lines(batch: pa.RecordBatch) -> pa.Buffer:
    """`a b (count)` for an itemset, and `a b => c (count, confidence, lift)` for a rule."""
    sides, measures = ([batch[n] for n in names if n in batch.schema.names] for names in _FIMI)
    items = concatenated(*map(_words, sides), separator=" => ")
    numbers = concatenated(*map(as_text, measures), separator=", ")
    lines = concatenated(items, " (", numbers, ")\n")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _words(lists: pa.Array) -> pa.Array:
    """Items between spaces, in quotes where they could be misread."""
    items = lists.flatten()
    words = as_text(items)
    if not is_number(items.type):
        unclear = pc.match_substring_regex(words, r'^$|^=>$|[\pZ\pC"()]')
        if pc.any(unclear).as_py():
            words = pc.if_else(unclear, as_json(items), words)
    return joined(lists, words, " ")
