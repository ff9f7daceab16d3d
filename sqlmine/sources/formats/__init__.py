"""File formats. Each module turns files into a `Table`, and is imported only when needed."""

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.paths import Files
from sqlmine.sources.formats.text import TextFile
from sqlmine.sources.table import Table
lazy from sqlmine.sources.formats.arff import open_arff
lazy from sqlmine.sources.formats.delimited import open_delimited
lazy from sqlmine.sources.formats.excel import open_excel
lazy from sqlmine.sources.formats.fimi import open_fimi
lazy from sqlmine.sources.formats.jsonl import open_jsonl
lazy from sqlmine.sources.formats.parquet import open_parquet
lazy from sqlmine.sources.formats.sniff import text_format


def open_files(files: Files, options: Options, workspace: Workspace) -> Table:
    if files.format in ("duckdb", "sqlite"):
        raise InputError(
            f"{files.label} is a database. Pass it as --db, with a table or a SELECT as the source."
        )
    if files.format == "parquet":
        return open_parquet(files)
    if files.format == "xlsx":
        return open_excel(files, options, workspace)
    texts = [
        TextFile(path, files.label_of(path), options.encoding, files.partitions(path))
        for path in files.paths
    ]
    texts = [text for text in texts if text.head.strip()]
    if not texts:
        raise InputError(f"{files.label} is empty, so there are no baskets. Check the source.")
    return _open_text(texts, files, options, workspace)


def _open_text(
    texts: list[TextFile], files: Files, options: Options, workspace: Workspace
) -> Table:

    kind = text_format(texts[0], files.format, options)
    if kind == "fimi":
        return open_fimi(texts, files.label, workspace.threads)
    if kind == "jsonl":
        return open_jsonl(texts, files.label, options, workspace.threads)
    if kind == "arff":
        return open_arff(texts, files.label, options, workspace)

    return open_delimited(texts, files.label, options, workspace, "\t" if kind == "tsv" else None)
