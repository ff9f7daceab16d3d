"""A fingerprint of all that decides a result: the rows, the options and sqlmine's own code."""

import hashlib

import sqlmine
from sqlmine.mined import Catalog
from sqlmine.options import deciding_options
from sqlmine.runtime.code import code_digest
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
lazy from sqlmine.miners.sam.insertions import read_penalties


def fingerprint(source: Source, catalog: Catalog, workspace: Workspace) -> str:
    """The catalog must have a checksum. That shows what the options of the source did."""
    options, intake = workspace.options, catalog.intake
    chosen = {name: getattr(options, name) for name in deciding_options()}
    if options.penalties is not None:
        items, penalties = read_penalties(source, workspace)
        chosen["penalties"] = sorted(zip(items.to_pylist(), penalties.tolist(), strict=True))
    columns = [(column.name, str(column.type)) for column in source.schema]
    code = sqlmine.__version__, code_digest()
    rows = intake.rows, intake.checksum_low, intake.checksum_high
    deciding = [code, columns, source.group_names, source.from_text, chosen, rows]
    return hashlib.sha256(ascii(deciding).encode()).hexdigest()[:32]
