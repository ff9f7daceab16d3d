"""A fingerprint of all that decides a result: the rows, the options and sqlmine's own code."""

import hashlib
from dataclasses import fields

import sqlmine
from sqlmine.mined import Catalog
from sqlmine.options import Options, deciding_options
from sqlmine.runtime.code import code_digest
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
lazy from sqlmine.miners.sam.insertions import read_penalties

_INDIFFERENT = ("out", "keep", "wait", "memory_limit", "threads", "work_dir")


def fingerprint(source: Source, catalog: Catalog, workspace: Workspace) -> str:
    """The catalog must have a checksum. That shows what the options of the source did."""
    intake = catalog.intake
    rows = intake.rows, intake.checksum_low, intake.checksum_high
    return _digest(source, rows, deciding_options(), workspace)


def snapshot_fingerprint(source: Source, workspace: Workspace) -> str:
    """For a source that knows its version, so that no row need be read. Every option counts."""
    names = [each.name for each in fields(Options) if each.name not in _INDIFFERENT]
    return _digest(source, source.version, names, workspace)


def _digest(source: Source, rows: object, option_names: list[str], workspace: Workspace) -> str:
    options = workspace.options
    chosen = {name: getattr(options, name) for name in option_names}
    if options.penalties is not None:
        items, penalties = read_penalties(source, workspace)
        chosen["penalties"] = sorted(zip(items.to_pylist(), penalties.tolist(), strict=True))
    columns = [(column.name, str(column.type)) for column in source.schema]
    code = sqlmine.__version__, code_digest()
    deciding = [code, columns, source.group_names, source.from_text, chosen, rows]
    return hashlib.sha256(ascii(deciding).encode()).hexdigest()[:32]
