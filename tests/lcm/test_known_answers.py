import csv

import pytest

import sqlmine

DIGEST = """
    select count(*) as itemsets, sum(count) as sum_count, sum(size) as sum_size,
        sum((list_sum(list_transform(items, lambda i: (i + 1)::bigint * (i + 1))) % 1000003)
            * ((list_sum(items) + size) % 1000003) * count % 1000003) as checksum
    from itemsets
"""


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
@pytest.mark.parametrize(
    "dataset", ["chess", "mushroom", "connect", "census", "retail", "t10i4d100k", "bms1"]
)
def test_public_data_gives_the_known_answers(shared_data, dataset, target):
    with (shared_data / "expected.csv").open() as file:
        rows = [r for r in csv.DictReader(file) if (r["dataset"], r["target"]) == (dataset, target)]
    assert rows
    for row in rows:
        path = shared_data / "fimi" / f"{dataset}.dat"
        result = sqlmine.mine(path, min_count=row["min_count"], target=target)
        [digest] = result.sql(DIGEST).to_pylist()
        assert digest == {name: int(row[name]) for name in digest}
