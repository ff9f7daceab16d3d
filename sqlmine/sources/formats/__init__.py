"""File formats. Each module turns files into a `Table`, and is imported only when needed."""

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.paths import Files
from sqlmine.sources.table import Table


def open_files(files: Files, options: Options, workspace: Workspace) -> Table:
    if files.format == "parquet":
        from sqlmine.sources.formats.parquet import open_parquet

        return open_parquet(files)
    if files.format == "database":
        raise InputError(
            f"{files.label} is a database. Pass it as --db, with a table or a SELECT as the source."
        )
    from sqlmine.sources.formats.text import TextFile

    texts = [TextFile(path, files.label_of(path), options.encoding) for path in files.paths]
    from sqlmine.sources.formats.plain import open_plain

    return open_plain(texts, files, options, workspace)
