"""The public data sets give their known answers as they lie."""

import pytest

import sqlmine
from tests.sources.reading import bag, baskets


@pytest.mark.parametrize(
    ("name", "options", "basket_count", "itemsets"),
    [
        ("groceries.csv", {"min_support": "1%"}, 9835, 333),
        (
            "Groceries_dataset.csv",
            {"basket": ["Member_number", "Date"], "item": "itemDescription", "min_count": 15},
            14_963,
            750,
        ),
        (
            "online_retail.parquet",
            {"basket": "InvoiceNo", "item": "StockCode", "min_count": 259},
            25_900,
            1087,
        ),
    ],
)
def test_real_files(shared_data, name, options, basket_count, itemsets):
    result = sqlmine.mine(shared_data / "real" / name, **options)
    assert (result.run.baskets, result.itemsets().num_rows) == (basket_count, itemsets)


def test_groceries_rules(shared_data):
    path = shared_data / "real" / "groceries.csv"
    assert sqlmine.mine(path, min_support="1%", min_confidence=0.5).rules().num_rows == 15


def test_supermarket_equals_its_baskets(shared_data):
    path = shared_data / "real" / "supermarket.arff"
    header, data = path.read_text().split("@data")
    names = [line.split("'")[1] for line in header.splitlines() if line.startswith("@attribute")]
    wanted = [
        [
            name if cell == "t" else f"{name}={cell}"
            for name, cell in zip(names, line.split(","), strict=True)
            if cell != "?"
        ]
        for line in data.split()
    ]
    assert len(wanted) == 4627
    assert baskets(path) == bag(*wanted)
