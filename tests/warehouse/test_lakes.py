"""Real Delta and Iceberg tables, local and remote."""

import json
import os
import struct
import zlib
from datetime import date
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg import manifest
from pyiceberg.catalog import load_catalog
from pyiceberg.typedef import Record
from pyiceberg.types import LongType
from pyroaring import BitMap

import sqlmine
from sqlmine.sources.formats import row_groups
from tests import commands
from tests.warehouse.sales import FLAGS, MINE, found, mined, naive, sales

SALES, OTHER = sales(), sales(seed=1)
_GROUP_ROWS = "write.parquet.row-group-limit"
THIRD = date(2026, 1, 3)
# After sku 1 was deleted and the third day overwritten.
NEW_DAY = OTHER.filter(pa.compute.field("day") == THIRD)
KEPT = (pa.compute.field("day") != THIRD) & (pa.compute.field("sku") != "sku 1")
CHANGED = pa.concat_tables([SALES.filter(KEPT), NEW_DAY])


@pytest.fixture(params=["local", "remote"])
def root(request, tmp_path):
    return request.getfixturevalue("bucket") / "a b" if request.param == "remote" else str(tmp_path)


@pytest.fixture
def catalog(tmp_path, monkeypatch):
    def create(warehouse=str(tmp_path)):
        settings = {"uri": f"sqlite:///{tmp_path}/catalog.db", "warehouse": warehouse}
        for key, value in settings.items():
            monkeypatch.setenv(f"PYICEBERG_CATALOG__SHOP__{key.upper()}", value)
        if warehouse.startswith("s3"):
            settings |= {"s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": "us-east-1"}
        made = load_catalog("shop", **settings)
        made.create_namespace("retail")
        return made

    return create


def test_delta_with_a_delete_and_an_overwrite(root):
    url, http = f"{root}/sales", {"allow_http": "true"}
    write_deltalake(url, SALES, partition_by=["day"], storage_options=http)
    DeltaTable(url, storage_options=http).delete("sku = 'sku 1'")
    write_deltalake(
        url, NEW_DAY, mode="overwrite", predicate=f"day = '{THIRD}'", storage_options=http
    )
    result = sqlmine.mine(url, **MINE)
    assert (result.name, found(result)) == ("sales", naive(CHANGED))
    result = sqlmine.mine(url, **MINE, where="day <= '2026-01-03'")
    assert found(result) == naive(CHANGED, lambda row: row["day"] <= THIRD)
    assert "3 of 10 files" in result.run.read_as
    for route in (f"{url}/day=2026-01-03", f"{url}/*/*.parquet", root):
        with pytest.raises(sqlmine.InputError, match="deleted rows"):
            mined(route)
    file = DeltaTable(url, storage_options=http).file_uris()[0].replace("%20", " ")
    with pytest.raises(sqlmine.InputError, match="deleted rows"):
        mined(file)
    with pytest.raises(sqlmine.InputError, match="belongs to a lake table"):
        sqlmine.export(sqlmine.mine(SALES, **MINE), file)


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_delta_with_mapped_added_and_oddly_named_columns(mapping):
    table = SALES.set_column(1, "sku", pa.compute.replace_substring(SALES["sku"], " ", " %2F/"))
    settings = {"delta.columnMapping.mode": mapping}
    write_deltalake("t", table[:300], partition_by=["sku"], configuration=settings)
    if mapping == "none":
        more = table[300:].append_column("store", pa.repeat(7, 300))
        write_deltalake("t", more, mode="append", schema_mode="merge")
        assert mined("t", where="store = 7") == naive(table[300:])
    assert mined("t", where="order_id < 100") == naive(table[:300])


def commit(folder, *actions):
    log = Path(folder, "_delta_log")
    version = len(list(log.glob("*.json")))
    (log / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def test_delta_with_a_deletion_vector():
    write_deltalake("t 1", SALES, configuration={"delta.enableDeletionVectors": "true"})
    first = map(json.loads, Path(f"t 1/_delta_log/{0:020}.json").read_text().splitlines())
    add = next(action["add"] for action in first if "add" in action)
    gone = set(range(0, 600, 7))
    vector = struct.pack("<iqi", 1681511377, 1, 0) + BitMap(gone).serialize()
    stored = b"\1" + struct.pack(">i", len(vector)) + vector + struct.pack(">I", zlib.crc32(vector))
    Path(f"t 1/deletion_vector_{UUID(int=0)}.bin").write_bytes(stored)
    described = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1}
    described |= {"sizeInBytes": len(vector), "cardinality": len(gone)}
    commit(
        "t 1",
        {"remove": {"path": add["path"], "dataChange": True}},
        {"add": add | {"deletionVector": described}},
    )
    assert mined("t 1") == naive(SALES.take([at for at in range(600) if at not in gone]))


def test_a_delta_feature_is_refused_by_name():
    write_deltalake("t", SALES)
    features = {"readerFeatures": ["timeWarp"], "writerFeatures": ["timeWarp"]}
    commit("t", {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    assert "timeWarp" in commands.sqlmine("mine", "t", *FLAGS, status=2).stderr


def test_iceberg_with_a_delete_an_overwrite_and_new_names(root, catalog):
    old = {"order_id": "sku", "sku": "order_id"}
    schema = SALES.rename_columns(old).schema
    table = catalog(root.replace(" ", "")).create_table("retail.sales", schema)
    with table.update_spec() as spec:
        spec.add_identity("day")
    table.append(SALES.rename_columns(old))
    for change in [("sku", "id"), ("order_id", "sku"), ("id", "order_id")]:
        table.update_schema().rename_column(*change).commit()
    table.delete("sku = 'sku 1'")
    table.overwrite(NEW_DAY, f"day = '{THIRD}'")
    for source in ("iceberg://shop/retail.sales", table.metadata_location):
        result = sqlmine.mine(source, **MINE)
        assert (result.name, found(result)) == ("sales", naive(CHANGED))
    result = sqlmine.mine(source, **MINE, where="day <= '2026-01-03' AND order_id >= 20")
    assert found(result) == naive(CHANGED, lambda r: r["day"] <= THIRD and r["order_id"] >= 20)
    assert "2 of 10 files" in result.run.read_as
    for route, message in [
        (table.location(), "deleted rows"),
        (f"{table.location()}/data", "deleted rows"),
        ("iceberg://shop/retail.sale", "has no table"),
        ("iceberg://shops/retail.sales", "knows no catalog"),
    ]:
        with pytest.raises(sqlmine.InputError, match=message):
            mined(route)


def test_iceberg_with_added_files_and_columns_and_a_lagging_hint(catalog, tmp_path):
    table = catalog().create_table("retail.sales", SALES.schema)
    pq.write_table(SALES[:300], "plain.parquet")
    table.add_files([str(tmp_path / "plain.parquet")])
    folder = Path(table.location(), "metadata")
    (folder / "v1.metadata.json").write_bytes(Path(table.metadata_location).read_bytes())
    table.update_schema().add_column("store", LongType()).commit()
    table.append(SALES[300:].append_column("store", pa.repeat(7, 300)))
    (folder / "v2.metadata.json").write_bytes(Path(table.metadata_location).read_bytes())
    (folder / "version-hint.text").write_text("1")
    assert mined(table.location()) == naive(SALES)
    assert mined(table.location(), where="store IS NULL") == naive(SALES[:300])


@pytest.mark.parametrize("content", ["POSITION_DELETES", "EQUALITY_DELETES"])
def test_iceberg_delete_files(catalog, tmp_path, monkeypatch, content):
    table = catalog().create_table("retail.sales", SALES.schema, properties={_GROUP_ROWS: "64"})
    table.append(SALES)
    [task], gone = table.scan().plan_files(), range(0, 600, 7)
    rows = {"file_path": [task.file.file_path] * len(gone) + ["other"], "pos": [*gone, 1]}
    pq.write_table(pa.table(rows), path := tmp_path / "deletes.parquet")
    # pyiceberg only reads delete files, so its writer is made to list one.
    deletes = manifest.ManifestContent.DELETES
    monkeypatch.setattr(manifest.ManifestWriterV2, "content", lambda self: deletes)
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(
            manifest.DataFile.from_args(
                content=manifest.DataFileContent[content],
                file_path=str(path),
                file_format=manifest.FileFormat.PARQUET,
                partition=Record(),
                record_count=len(gone) + 1,
                file_size_in_bytes=path.stat().st_size,
            )
        )
    if content == "EQUALITY_DELETES":
        with pytest.raises(sqlmine.InputError, match="equality deletes"):
            mined(table.metadata_location)
        return
    left = SALES.take([at for at in range(600) if at not in gone])
    assert mined(table.metadata_location) == naive(left)
    late = mined(table.metadata_location, where="order_id > 90")
    assert late == naive(left, lambda row: row["order_id"] > 90)


def test_a_job_reads_only_what_may_have_changed(monkeypatch):
    def run(where="day >= $since", min_count=2, **params):
        Path("jobs.toml").write_text(
            f'[jobs.s]\nsource = "t"\nbasket = "order_id"\nitem = "sku"\nmax_size = 2\n'
            f'min_count = {min_count}\nwhere = "{where}"\nparams = {{ since = "2026-01-02" }}'
        )
        read.clear()
        [outcome] = sqlmine.run("jobs.toml", params=params)
        return outcome.status, bool(read)

    read, footer = [], row_groups.DataFile.footer
    monkeypatch.setattr(row_groups.DataFile, "footer", lambda f: read.append(f) or footer(f))
    write_deltalake("t", SALES, partition_by=["day"])
    assert [run(), run()] == [("done", True), ("skipped", False)]
    DeltaTable("t").delete("day = '2026-01-01'")
    assert [run(), run()] == [("skipped", True), ("skipped", False)]
    DeltaTable("t").delete("sku = 'sku 1'")
    assert run() == run(since="2026-01-03") == run(min_count=3) == ("done", True)
    assert run("day > $since") == ("done", True)
    by_clock = "day > $since AND day < current_date + 10000"
    assert [run(by_clock), run(by_clock)] == [("done", True), ("skipped", True)]
    expected = naive(SALES, lambda row: row["day"] >= THIRD and row["sku"] != "sku 1")
    assert found(sqlmine.open("s")) == expected


@pytest.mark.parametrize(
    "layout", ['layout = "wide"', 'layout = "onehot"', 'item = "a"\ntime = "t"\nwindow = "1d"']
)
def test_a_job_with_a_layout_that_looks_at_the_rows_is_skipped_unread(layout):
    days = SALES["day"].cast(pa.timestamp("us"))[:4]
    columns = {"a": [1, 1, 0, 1], "b": [0, 1, 1, 1]} | ({"t": days} if "time" in layout else {})
    write_deltalake("t", pa.table(columns))
    Path("jobs.toml").write_text(f'[jobs.s]\nsource = "t"\nmin_count = 1\n{layout}')
    assert sqlmine.run("jobs.toml")[0].result.run.itemsets >= 3
    next(Path("t").glob("*.parquet")).unlink()
    assert sqlmine.run("jobs.toml")[0].status == "skipped"
    with pytest.raises(sqlmine.SqlmineError, match="cannot be read"):
        sqlmine.run("jobs.toml", fresh=True)
