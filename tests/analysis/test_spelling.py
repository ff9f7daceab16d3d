"""Every command spells a value in the same way."""

import pyarrow as pa
import pytest

import sqlmine
from sqlmine.engines import connect
from tests import commands


def test_plain_numerics_are_not_padded(postgres_url):
    with connect(postgres_url) as database:
        database.execute(
            "CREATE TABLE t AS SELECT 1 AS id, 2.5 AS shop, "
            "unnest(ARRAY[0, 100, -1.5, 0.0000001]) AS sku"
        )
    db = ["--db", postgres_url]
    source = ["t", *db, "--basket=id", "--item=sku", "--group-by=shop"]
    shown = [commands.sqlmine("mine", *source, "--min-count=1").stdout]
    for format in ("table", "csv", "json"):
        shown.append(commands.sqlmine("related", "t", "0", *db, "--format", format).stdout)
        assert all(number in shown[-1] for number in ("2.5", "100", "-1.5", "0.0000001"))
    for options in (["--what=items"], ["--what=itemsets"], ["--format=fimi", "--group=shop=2.5"]):
        shown.append(commands.sqlmine("export", "t", *db, *options).stdout)
    for text in shown:
        assert not any(wrong in text for wrong in (".50000", "100.0000", "E-", "'-1.5")), text


def test_booleans_are_exported_as_sql_spells_them(tmp_path):
    rows = pa.table({"sale": [True, False, None], "items": [["a"]] * 3})
    result = sqlmine.mine(rows, item="items", group_by="sale", min_count=1)
    sqlmine.export(result, file := tmp_path / "groups.csv", what="groups")
    assert '"true"' in file.read_text() and '"false"' in file.read_text()


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
@pytest.mark.parametrize(("most", "words"), [(1, "is more than 1 itemset:"), (2, "2 itemsets:")])
def test_a_refusal_counts_in_good_english(algorithm, most, words):
    rows = pa.table({"shop": [1], "items": [["a", "b"]]})
    options = {"min_count": 1, "max_itemsets": most, "algorithm": algorithm}
    with pytest.raises(sqlmine.LimitError, match=f"{words} .* has 1 basket and"):
        sqlmine.mine(rows, item="items", group_by="shop", **options)
