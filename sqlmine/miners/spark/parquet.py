"""Results as a folder of Parquet, which the executors write to storage that they share.

Spark's commit protocol keeps the files of exactly one attempt of each task. `run.json` is written
last, so a folder that has it is complete.
"""

import glob
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sqlmine.engines import Database, literal, work_database
from sqlmine.errors import InputError, RunError
from sqlmine.mined import Catalog, Mined
from sqlmine.miners.spark.frames import data_frame, nearest_type, spark_schema
from sqlmine.miners.spark.inputs import explaining_url
from sqlmine.miners.spark.miner import Found
from sqlmine.miners.spark.stages import JVM_GONE, Cluster, bodies, task_number
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.store import Result, Run
from sqlmine.store.decode import Decoded
from sqlmine.store.relations import STORED_KINDS, ResultSchema
from sqlmine.store.run import recorded_options, storable

_RUN_ID = 1
_CLAIM = "_unfinished"


class ParquetResult(Result):
    location: str

    def __init__(self, run: Run, location: str, workspace: Workspace) -> None:
        super().__init__(run, workspace.options)
        self.location = location

    @property
    def relations(self) -> tuple[str, ...]:
        return tuple(kind for kind in super().relations if kind in STORED_KINDS)

    def relation(self, kind: str) -> str:
        return f"{self.location}/{kind}"

    @contextmanager
    def _session(self, workspace: Workspace) -> Iterator[Database]:
        if "://" in self.location:
            raise InputError(f"Only Spark reads {self.location}. Use sqlmine.to_spark(result).")
        with work_database(workspace) as database:
            files = {
                k: literal(f"{glob.escape(self.relation(k))}/*.parquet") for k in self.relations
            }
            database.alias({k: database.sql("spark/written", files=files[k]) for k in files})
            yield database


def read_written(folder: str, session: SparkSession) -> DataFrame:
    return session.read.parquet(re.sub(r"[][{}*?\\]", r"\\\g<0>", _url(folder)))


def _url(location: str) -> str:
    """Spark would look for a plain path on the cluster's default file system."""
    return location if "://" in location else f"file://{location}"


@contextmanager
def open_folder(source: Source, cluster: Cluster, workspace: Workspace) -> Iterator[Folder]:
    folder = Folder(source, cluster.session, workspace)
    try:
        yield folder
    except BaseException:
        cluster.close()  # or its tasks would go on writing
        with suppress(*JVM_GONE):
            folder.take_back()
        raise


class Folder:
    """Claims a folder that is new or empty."""

    def __init__(self, source: Source, session: SparkSession, workspace: Workspace) -> None:
        self._session, self._workspace = session, workspace
        shape = ResultSchema.of(source, approximate=False)
        groups = tuple(field.with_type(nearest_type(field.type)) for field in shape.groups)
        self._shape = replace(shape, item=nearest_type(shape.item), groups=groups)
        given = str(workspace.options.out_parquet)
        self._location = (
            given.rstrip("/") if "://" in given else str(Path(given).expanduser().absolute())
        )
        self._run = Run(
            run_id=_RUN_ID,
            name=storable(source.name or "result"),
            source=storable(source.identity),
            options=recorded_options(workspace.options),
            group_columns=list(source.group_names),
        )
        context = session.sparkContext
        assert context._jvm
        path = context._jvm.org.apache.hadoop.fs.Path
        self._path = lambda name: path(_url(f"{self._location}/{name}"))
        with explaining_url(self._location, "Pass an --out-parquet that can be written."):
            self._files = self._path("").getFileSystem(context._jsc.hadoopConfiguration())
            taken = self._files.exists(self._path("")) and len(
                self._files.listStatus(self._path(""))
            )
            if not taken:
                self._files.create(self._path(_CLAIM), False).close()
        if taken:
            raise InputError(
                f"{self._location} is not an empty folder, and sqlmine overwrites no files. "
                "Pass a new --out-parquet."
            )

    def publish(self, found: Found, mined: Mined) -> Result:
        """The itemsets go from the executors; the rest, which the driver has, goes from here."""
        run, schema = self._run, self._shape.schema("itemsets")
        run.count(mined)
        run.itemsets = int(found.itemsets.sum())
        self._workspace.phase("writing Parquet")
        first_ids = np.cumsum(found.itemsets) - found.itemsets + 1
        decode = partial(_decode, mined.catalog, self._shape, first_ids)
        self._append("itemsets", found.batches.mapInArrow(decode, spark_schema(schema)))
        written = read_written(f"{self._location}/itemsets", self._session).count()
        if written != run.itemsets:
            raise RunError(
                f"{self._location} got {written:,} of {run.itemsets:,} itemsets. Pass an "
                "--out-parquet that the driver and all executors share."
            )
        result = ParquetResult(run, self._location, self._workspace)
        decoded = Decoded(mined, self._shape)
        for kind in result.relations[1:]:
            self._send(kind, decoded.reader(kind, _RUN_ID))
        run.finish(self._workspace)
        file = self._files.create(self._path(_CLAIM), True)
        file.write(json.dumps(result.summary(), indent=2).encode())
        file.close()
        if not self._files.rename(self._path(_CLAIM), self._path("run.json")):
            raise RunError(f"Cannot write {self._location}/run.json. Check the storage.")
        return result

    def take_back(self) -> None:
        for name in ("itemsets", "items", "rules", "groups", _CLAIM):
            self._files.delete(self._path(name), True)

    def _send(self, kind: str, reader: pa.RecordBatchReader) -> None:
        table = None
        size = min(self._workspace.budget() // 8, 2**25)
        for batch in joined_to(size, reader, pa.concat_batches):
            table = pa.Table.from_batches([batch])
            self._append(kind, data_frame(table, self._session).coalesce(1))
        if table is None:  # a file with no rows still tells the columns
            self._append(kind, data_frame(reader.schema.empty_table(), self._session))

    def _append(self, kind: str, rows: DataFrame) -> None:
        rows.write.mode("append").parquet(_url(f"{self._location}/{kind}"))


def _decode(
    catalog: Catalog, shape: ResultSchema, first_ids: np.ndarray, messages: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    next_id = first_ids[task_number()]
    mined = Mined(catalog, cast(Spool, bodies(messages)), None)
    for batch in Decoded(mined, shape).reader("itemsets", _RUN_ID):
        ids = to_arrow(np.arange(next_id, next_id + len(batch)))
        next_id += len(batch)
        yield batch.set_column(0, "itemset_id", ids)
