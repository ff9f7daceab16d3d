"""Dividing a source among tasks. Each task reads its share with the readers of one machine."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from sqlmine.errors import InputError
from sqlmine.miners.spark import is_data_frame
from sqlmine.miners.spark.stages import Cluster, task_number
from sqlmine.options import Options
from sqlmine.runtime.passwords import redact_password
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source
from sqlmine.sources.batches import decode_dictionaries
from sqlmine.sources.formats.lakes import refuse_lake_tables
from sqlmine.sources.formats.paths import Files, find_files
from sqlmine.sources.formats.text import TextFile
from sqlmine.sources.roles import assign_roles, normalize_name
from sqlmine.sources.source import Reading

_ROWS_PER_TASK = 2**25
_BYTES_PER_ROW = 8  # of a file, roughly; it only sets the number of tasks
_JUDGED_CELLS = 200_000  # of a DataFrame, which the driver looks at for signs of a misreading


class Share(NamedTuple):
    """What a task reads."""

    sources: Callable[[Iterator[pa.RecordBatch]], Iterator[Any]]  # from its partition's batches
    params: dict[str, object]  # for --where


@dataclass(frozen=True)
class Input:
    source: Source  # names and types; it has no rows
    partitions: DataFrame
    share: Share
    tasks: int
    shards: int  # how many tasks should form its baskets


def open_input(
    given: Any, params: Mapping[str, object], cluster: Cluster, workspace: Workspace
) -> Input:
    if is_data_frame(given):
        return _of_frame(given, "a Spark DataFrame", dict(params), cluster, workspace)
    if isinstance(given, str) and "://" in given:
        return _of_frame(_read_url(given, cluster), given, dict(params), cluster, workspace)
    if isinstance(given, str | os.PathLike) and given != "-":
        files = find_files(given, workspace)
        if not files.paths[0].is_relative_to(workspace.scratch.folder):
            return _of_files(files, dict(params), cluster, workspace)
    raise InputError(
        "Spark's executors cannot read this source, which only this process holds. Pass a Spark "
        "DataFrame or files that all executors see, or drop --spark."
    )


def read_share(
    share: Share, source: Source, batches: Iterator[pa.RecordBatch], workspace: Workspace
) -> Iterator[pa.RecordBatch]:
    """A task's rows, in the types of the whole source, whose `reading` counts the skipped ones."""
    workspace = workspace.with_options(_settled(workspace.options, source))
    for given in share.sources(batches):
        with open_source(given, workspace, share.params) as part:
            yield from decode_dictionaries(part.batches(), source.schema)
        source.reading.skipped_rows += part.reading.skipped_rows


def _settled(options: Options, source: Source) -> Options:
    """Options that say what the driver saw, since a share may be too small to judge by itself."""
    layout = ("baskets" if source.has_lists else "long") if options.item else options.layout
    return replace(options, layout=layout, ignore_column=(*options.ignore_column, "none"))


def _described(given: Any, params: dict[str, object], workspace: Workspace) -> Source:
    with open_source(given, workspace, params) as source:
        reading = Reading(source.reading.description)
        return replace(source, batches=partial(iter, ()), query=None, rows=None, reading=reading)


def _of_frame(
    frame: DataFrame,
    identity: str,
    params: dict[str, object],
    cluster: Cluster,
    workspace: Workspace,
) -> Input:
    options = workspace.options
    if frame.isStreaming:
        raise InputError("A streaming DataFrame has no end. Mine each batch in foreachBatch.")
    if options.layout == "wide":
        raise InputError(
            "--layout wide judges each column by all of its values, and a Spark task sees only "
            "some. Unpivot the table, and pass --basket and --item."
        )
    names = frame.columns
    roles = assign_roles(names, options, "The DataFrame")
    condition, is_all = normalize_name(options.where or ""), options.ignore_column or roles.spread
    used = {
        f"c{position}": name  # plain names, since Spark reads dots and backticks as syntax
        for position, name in enumerate(names)
        if is_all or name in roles.used or normalize_name(name) in condition
    }
    plain = frame.toDF(*(f"c{position}" for position in range(len(names)))).select(*used)
    types = to_arrow_schema(plain.schema, timezone="UTC").types
    schema = pa.schema(zip(used.values(), types, strict=True))
    is_text = schema.field(roles.items[0]).type == pa.string()
    needs_look = roles.spread or (is_text and options.layout != "long")
    first = plain.limit(_JUDGED_CELLS // len(used)).toArrow().to_batches() if needs_look else []
    [rows] = _as_stream(schema, iter(first))
    source = replace(_described(rows, params, workspace), identity=identity)
    source.reading.description = "Spark DataFrame," + source.reading.description.partition(",")[2]
    tasks = max(plain.rdd.getNumPartitions(), 1)
    return Input(
        source, plain, Share(partial(_as_stream, schema), params), tasks, max(tasks, cluster.slots)
    )


def _as_stream(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> Iterator[Any]:
    named = (batch.rename_columns(schema.names).cast(schema) for batch in batches)
    yield pa.RecordBatchReader.from_batches(schema, named)


def _read_url(url: str, cluster: Cluster) -> DataFrame:
    with explaining_url(url, "A URL must name Parquet; pass other formats as a Spark DataFrame."):
        frame = cluster.session.read.parquet(url)
    session: Any = cluster.session

    def exists(pattern: str) -> bool:
        path = session._jvm.org.apache.hadoop.fs.Path(pattern)
        with suppress(Py4JJavaError):  # a role may be denied the folders above its own
            return bool(path.getFileSystem(session._jsc.hadoopConfiguration()).globStatus(path))
        return False

    refuse_lake_tables(map(unquote, frame.inputFiles()), exists, _escaped)
    return frame


def _escaped(path: str) -> str:
    """The path as a Hadoop glob that matches only itself."""
    return "".join(f"\\{mark}" if mark in "\\*?[]{}" else mark for mark in path)


@contextmanager
def explaining_url(url: str, cure: str) -> Iterator[None]:
    if redact_password(url) != url:
        raise InputError("Spark logs its URLs. Put the password into Spark's configuration.")
    try:
        yield
    except Exception as error:
        condition = error.getCondition() if isinstance(error, PySparkException) else None
        raise InputError(f"Spark cannot use {url} ({condition or 'no access'}). {cure}") from error


def _of_files(
    files: Files, params: dict[str, object], cluster: Cluster, workspace: Workspace
) -> Input:
    source = _described(files, params, workspace)
    pieces = list(_pieces(files, workspace.options))
    total = sum(rows for _, rows in pieces)
    shards = max(-(-total // _ROWS_PER_TASK), cluster.slots)
    shares: dict[int, list[Files]] = {}
    before = 0
    for piece, rows in pieces:
        _join(shares.setdefault((before + rows // 2) * shards // (total + 1), []), piece)
        before += rows
    share = Share(partial(_own_files, list(shares.values())), params)
    return Input(source, cluster.tasks(len(shares)), share, len(shares), shards)


def _pieces(files: Files, options: Options) -> Iterator[tuple[Files, int]]:
    """The smallest parts that mean the same when read alone, with a guess at their rows."""
    if files.format == "parquet" and options.layout != "wide":
        for path in files.paths:
            footer = pq.read_metadata(path)
            for position in range(max(footer.num_row_groups, 1)):
                groups = range(position, min(position + 1, footer.num_row_groups))
                values = sum(_most_values(footer.row_group(each)) for each in groups)
                yield replace(files, paths=[path], row_groups=groups), values
    elif files.format in ("csv", "tsv") and options.item:
        for path in files.paths:
            text = TextFile(path, files.label_of(path), options.encoding, {}, options.skip_lines)
            if text.head.strip():
                piece = replace(files, paths=[path], label=files.label_of(path))
                yield piece, path.stat().st_size // _BYTES_PER_ROW
    else:
        yield files, sum(path.stat().st_size for path in files.paths) // _BYTES_PER_ROW


def _most_values(group: pq.RowGroupMetaData) -> int:
    return max(group.column(leaf).num_values for leaf in range(group.num_columns))


def _join(share: list[Files], piece: Files) -> None:
    """Neighbouring row groups are read together, so that their file is opened once."""
    last = share[-1] if share else None
    if last and last.paths == piece.paths and last.row_groups and piece.row_groups:
        share[-1] = replace(last, row_groups=range(last.row_groups.start, piece.row_groups.stop))
    else:
        share.append(piece)


def _own_files(shares: list[list[Files]], batches: Iterator[pa.RecordBatch]) -> Iterator[Files]:
    for files in shares[task_number()]:
        if missing := [path for path in files.paths if not path.exists()]:
            raise InputError(
                f"An executor cannot see {missing[0]}. Put the source on storage that all "
                "executors mount at the same path."
            )
        yield files
