"""Sources and exports in a real S3 server."""

import gc
import gzip
import io
import random
import time
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import sqlmine
from sqlmine.sources import object_store
from sqlmine.sources.formats import row_groups
from tests import commands
from tests.warehouse.sales import FLAGS, MINE, found, logged, mined, naive, sales
from tests.warehouse.servers import SECRET

SALES = sales()


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def csv(table):
    pyarrow.csv.write_csv(table, file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def by_day(bucket, tmp_path):
    """Ten partitions, in which the items take some bytes and an unused column far more."""
    table, draw = sales(60_000), random.Random(0)
    noise = pa.array([draw.randbytes(24) for _ in range(len(table))])
    pq.write_to_dataset(
        table.append_column("noise", noise), "s", partition_cols=["day"], row_group_size=6000
    )
    return table, bucket.upload(tmp_path / "s")


def test_a_file_a_folder_and_a_glob(bucket):
    for day in range(1, 11):
        part = SALES.filter(pa.compute.day(SALES["day"]).to_numpy() == day).drop_columns("day")
        bucket.put(f"p [1]/day={day}/a b.parquet", parquet(part))
        bucket.put(f"athena/day={day}/000000_0", parquet(part))
        bucket.put(f"c/day={day}/a.csv.gz", gzip.compress(csv(part)))
    for key in ("p [1]/_SUCCESS", "p [1]/_temporary/a.parquet", "c/README.md", "c_$folder$"):
        bucket.put(key, b"no data")
    bucket.put("all.parquet", parquet(SALES, row_group_size=7))
    for key in ("all.parquet", "p [1]", "athena/", "c", "c/**/*.gz", "p*/day=*/*.parquet"):
        assert mined(bucket / key) == naive(SALES), key
    for key in ("athena/day=[12]", "c/day=[12]/*"):
        assert mined(bucket / key) == naive(SALES, lambda row: row["day"].day <= 2), key
    result = sqlmine.mine(bucket / "c/day=3/*.gz", **MINE, group_by="day")
    assert [str(day) for day in result.groups()["day"].to_pylist()] == ["3"]
    assert sqlmine.mine(bucket / "all.parquet", **MINE).name == "all"


def test_the_other_formats(bucket):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("sales")
    for row in [("order_id", "sku"), (1, "a"), (2, "a")]:
        sheet.append(row)
    book.save("b.xlsx")
    bucket.put("b.xlsx", Path("b.xlsx").read_bytes())
    bucket.put("j.jsonl", b'{"order_id": 1, "sku": "a"}\n{"order_id": 2, "sku": "a"}\n')
    bucket.put("f.dat", b"1 2\n1 3\n")
    for key in ("b.xlsx#sales", "j.jsonl"):
        assert mined(bucket / key) == {frozenset("a"): 2}
    assert found(sqlmine.mine(bucket / "f.dat", min_count=2)) == {frozenset([1]): 2}


def test_a_listing_of_several_pages_is_complete(bucket):
    for at in range(1001):  # a page has 1,000
        bucket.put(f"s/_{at}", b"")
    bucket.put("s/z.parquet", parquet(SALES[300:]))
    bucket.put("s/A.parquet", parquet(SALES[:300]))
    assert mined(bucket / "s") == naive(SALES)


def test_only_the_needed_columns_and_partitions_are_fetched(bucket, by_day, tmp_path):
    table, url = by_day
    assert mined(url) == naive(table)
    whole = bucket.relay.sent
    assert whole < sum(path.stat().st_size for path in tmp_path.glob("s/*/*")) / 4
    assert mined(url, where="day = '2026-01-04'") == naive(table, lambda row: row["day"].day == 4)
    assert bucket.relay.sent - whole < whole / 7


def test_a_server_that_dies_in_mid_read(bucket, by_day):
    table, url = by_day
    commands.sqlmine("mine", url, *FLAGS)
    bucket.relay.die_after(bucket.relay.sent // 2)
    message = commands.sqlmine("mine", url, *FLAGS, status=1).stderr.splitlines()[-1]
    assert f"Cannot reach {url}/day=" in message
    assert found(sqlmine.open("s")) == naive(table)
    assert SECRET not in message + logged()


@pytest.mark.parametrize("fault", ["cut", "stalled"])
def test_a_failed_request_is_tried_again(bucket, fault, monkeypatch):
    bucket.put("s.csv", csv(table := sales(3000)))
    monkeypatch.setattr(object_store, "STALL_SECONDS", 1 if fault == "stalled" else 10)

    def once():
        if bucket.relay.sent > 50_000:
            bucket.relay.on_reply = lambda: None
            time.sleep(20 * (fault == "stalled"))
            raise ConnectionError

    bucket.relay.on_reply = once
    assert mined(bucket / "s.csv") == naive(table)
    assert bucket.relay.on_reply is not once


def test_an_object_that_changes_in_mid_read(bucket, monkeypatch):
    def content(sku):
        table = pa.table({"order_id": [1, 2], "sku": [sku, sku]})
        return parquet(table, row_group_size=1, compression="none")

    def changing(self, position, batches=row_groups._Reader.batches):
        yield from batches(self, position)
        bucket.put("s.parquet", content("b"))  # of the same size, and within the same second

    bucket.put("s.parquet", content("a"))
    monkeypatch.setattr(row_groups._Reader, "batches", changing)
    with pytest.raises(sqlmine.RunError, match="changed while it was read"):
        mined(bucket / "s.parquet")


def test_refusals(bucket):
    bucket.put("mixed/a.csv", csv(SALES))
    bucket.put("mixed/b.parquet", parquet(SALES))
    bucket.put("cut.parquet", parquet(SALES)[:-20])
    bucket.put("ragged/a.csv", b"order_id,sku\n1,a\n")
    bucket.put("ragged/b.csv", b"order_id,sku\n1,a\n2,b,c\n")
    for source, message in [
        (bucket / "absent", "There is no object"),
        (bucket / "mixed/*.tsv", "There is no object"),
        (bucket / "mixed", "several formats"),
        (bucket / "cut.parquet", "cannot be read as Parquet"),
        (bucket / "ragged", bucket / "ragged/b.csv"),
        (f"s3://me:{SECRET}@{bucket.name}/a.csv", "belong in the environment"),
        (bucket / f"a.csv?X-Amz-Signature={SECRET}", "belong in the environment"),
    ]:
        stderr = commands.sqlmine("mine", source, *FLAGS, "--name", "x", status=2).stderr
        assert message in stderr
        assert SECRET not in stderr + logged()


def test_exports_replace_objects_but_no_input(bucket):
    bucket.put("s/a.parquet", data := parquet(SALES))
    for source in ("s/a.parquet", "s", "s/*.parquet"):
        result = sqlmine.mine(bucket / source, **MINE)
        with pytest.raises(sqlmine.InputError, match="is an input"):
            sqlmine.export(result, bucket / "s/a.parquet")
    assert bucket.get("s/a.parquet") == data
    for _ in range(2):
        sqlmine.export(result, bucket / "out/i.parquet")
        assert pq.read_table(io.BytesIO(bucket.get("out/i.parquet"))).num_rows == len(naive(SALES))
    sqlmine.export(result, bucket / "out/i.csv", what="items")
    assert bucket.get("out/i.csv").count(b"\n") == 13
    assert bucket.keys() == ["out/i.csv", "out/i.parquet", "s/a.parquet"]


def test_an_upload_that_loses_a_part_leaves_the_old_object(bucket, capfd):
    def lose_the_second_part(request):
        if "partNumber=2" in request:
            raise ConnectionError

    bucket.put("a.csv", b"old")
    Path("new").write_bytes(data := b"1234567\n" * 3 * 2**20)
    remote = object_store.Remote.at(bucket / "a.csv")
    bucket.relay.on_request = lose_the_second_part
    with pytest.raises(sqlmine.RunError, match="Cannot reach"):
        remote.upload(Path("new"))
    gc.collect()
    assert (bucket.get("a.csv"), capfd.readouterr().err) == (b"old", "")
    bucket.relay.on_request = len
    remote.upload(Path("new"))
    assert bucket.get("a.csv") == data
