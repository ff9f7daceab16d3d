"""Spark's part in a result's folder: its storage, and the itemsets that executors write.

Spark's commit protocol keeps the files of exactly one attempt of each task.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sqlmine.errors import InputError, RunError
from sqlmine.mined import Catalog, Mined
from sqlmine.miners.spark.frames import nearest_type, spark_schema
from sqlmine.miners.spark.inputs import explaining_url
from sqlmine.miners.spark.miner import Found
from sqlmine.miners.spark.stages import bodies, task_number
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.spool import Spool
from sqlmine.store.decode import Decoded
from sqlmine.store.parquet_folder import RUN_ID, Folder
from sqlmine.store.relations import ResultSchema


def read_written(folder: str, session: SparkSession) -> DataFrame:
    return session.read.parquet(re.sub(r"[][{}*?\\]", r"\\\g<0>", _url(folder)))


def _url(location: str) -> str:
    """Spark would look for a plain path on the cluster's default file system."""
    return location if "://" in location else f"file://{location}"


class HadoopStorage:
    """A folder at a URL, which Spark reaches with its own settings and credentials."""

    def __init__(self, url: str, session: SparkSession) -> None:
        self.location, context = url.rstrip("/"), session.sparkContext
        assert context._jvm
        self._new_path = context._jvm.org.apache.hadoop.fs.Path
        with self._explaining():
            self._files = self._path("").getFileSystem(context._jsc.hadoopConfiguration())

    def names(self) -> list[str]:
        with self._explaining():
            listed = self._files.exists(self._path("")) and self._files.listStatus(self._path(""))
            return [each.getPath().getName() for each in listed or ()]

    def put(self, file: Path, name: str) -> None:
        draft = self._path(f"{name}.tmp")
        with self._explaining():
            self._files.copyFromLocalFile(self._new_path(_url(str(file))), draft)
            if not self._files.rename(draft, self._path(name)):
                raise OSError

    def remove(self, name: str) -> None:
        for each in (name, f"{name}.tmp"):
            self._files.delete(self._path(each), True)

    def files(self, name: str) -> Iterator[pa.NativeFile]:
        raise InputError(f"Only Spark reads {self.location}. Use sqlmine.to_spark(result).")

    def _path(self, name: str) -> Any:
        return self._new_path(f"{self.location}/{name}")

    def _explaining(self) -> Any:
        return explaining_url(self.location, "Pass an --out-parquet that can be written.")


def in_spark_types(shape: ResultSchema) -> ResultSchema:
    groups = tuple(field.with_type(nearest_type(field.type)) for field in shape.groups)
    return replace(shape, item=nearest_type(shape.item), groups=groups)


def write_itemsets(found: Found, catalog: Catalog, folder: Folder, session: SparkSession) -> int:
    """Has the executors write what they found, and returns the number of rows."""
    location, shape = folder.storage.location, folder.result_schema
    folder.workspace.phase("writing Parquet")
    first_ids = np.cumsum(found.itemsets) - found.itemsets + 1
    decode = partial(_decode, catalog, shape, first_ids)
    rows = found.batches.mapInArrow(decode, spark_schema(shape.schema("itemsets")))
    rows.write.mode("append").parquet(_url(f"{location}/itemsets"))
    written, total = read_written(f"{location}/itemsets", session).count(), found.itemsets.sum()
    if written != total:
        raise RunError(
            f"{location} got {written:,} of {total:,} itemsets. Pass an --out-parquet that the "
            "driver and all executors share."
        )
    return written


def _decode(
    catalog: Catalog, shape: ResultSchema, first_ids: np.ndarray, messages: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    next_id = first_ids[task_number()]
    mined = Mined(catalog, cast(Spool, bodies(messages)), None)
    for batch in Decoded(mined, shape).reader("itemsets", RUN_ID):
        ids = to_arrow(np.arange(next_id, next_id + len(batch)))
        next_id += len(batch)
        yield batch.set_column(0, "itemset_id", ids)
