"""File formats. Each module turns files into a `Table`, and is imported only when needed."""

from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.paths import Files
from sqlmine.sources.formats.text import TextFile
from sqlmine.sources.source import Reading
from sqlmine.sources.table import Table
lazy from sqlmine.sources.formats.arff import open_arff
lazy from sqlmine.sources.formats.delimited import open_delimited
lazy from sqlmine.sources.formats.excel import open_excel
lazy from sqlmine.sources.formats.fimi import open_fimi
lazy from sqlmine.sources.formats.jsonl import open_jsonl, open_lists
lazy from sqlmine.sources.formats.parquet import open_parquet
lazy from sqlmine.sources.formats.row_groups import Scan
lazy from sqlmine.sources.formats.sniff import text_format
lazy from sqlmine.sources.transforms.where import Where


def open_files(
    files: Files, workspace: Workspace, reading: Reading, where: Where | None = None
) -> Table:
    """With `where`, the table may lack rows that do not meet it."""
    options, label = workspace.options, files.label
    if files.format in ("duckdb", "sqlite"):
        raise InputError(
            f"{label} is a database. Pass it as --db, with a table or a SELECT as the source."
        )
    if files.format == "parquet":
        return open_parquet(files, Scan(workspace, reading, where))
    reading.skip("--skip-lines", options.skip_lines * len(files.paths))
    if files.format == "xlsx":
        return open_excel(files, workspace, reading)
    texts = [
        TextFile(p, files.label_of(p), options.encoding, files.partitions(p), options.skip_lines)
        for p in files.paths
    ]
    if not (texts := [text for text in texts if text.head.strip()]):
        raise InputError(f"{label} is empty, so there are no baskets. Check the source.")
    match text_format(texts[0], files.format, options):
        case "fimi":
            return open_fimi(texts, label, workspace, reading)
        case "jsonl":
            return open_jsonl(texts, label, workspace, reading)
        case "lists":
            return open_lists(texts, label, reading)
        case "arff":
            return open_arff(texts, label, workspace, reading)
    spaces = None if options.item_separator else " "
    usual = {"tsv": "\t", "fimi": spaces, "text": spaces}
    return open_delimited(texts, label, workspace, reading, usual.get(files.format))
