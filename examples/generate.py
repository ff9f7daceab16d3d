"""Write the example data of an invented shop: sales.csv, products.csv and baskets.dat."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

ORDERS = 1200
CATEGORIES = {
    "bakery": "bread bagels buns tortillas",
    "dairy": "milk butter eggs yogurt parmesan cheddar cream-cheese",
    "produce": "bananas apples onions basil avocados limes lemons",
    "pantry": "pasta tomato-sauce flour sugar jam cereal ketchup beans",
    "meat and fish": "sausages bacon salmon",
    "drinks": "coffee tea beer wine",
    "snacks": "crisps salsa biscuits",
}
# What people shop for, and how often in the north, the centre and the south.
ERRANDS = {
    "pasta tomato-sauce parmesan basil": (0.10, 0.20, 0.14),
    "bread butter jam": (0.18, 0.12, 0.10),
    "cereal milk bananas": (0.14, 0.14, 0.14),
    "flour sugar eggs butter": (0.12, 0.05, 0.06),
    "sausages buns ketchup beer": (0.04, 0.04, 0.18),
    "tortillas beans avocados limes salsa": (0.02, 0.08, 0.10),
    "bagels cream-cheese salmon": (0.03, 0.12, 0.02),
    "tea biscuits milk": (0.15, 0.05, 0.03),
    "beer crisps": (0.08, 0.10, 0.10),
}
STORES = ["north", "centre", "south"]


def draw_order(rng: random.Random, store: int, skus: list[str]) -> list[str]:
    order = {skus[int(rng.random() * len(skus))] for _ in range(1 + (rng.random() < 0.5))}
    for errand, chances in ERRANDS.items():
        if rng.random() < chances[store]:
            order.update(sku for sku in errand.split() if rng.random() < 0.8)
    return sorted(order)


def write(folder: Path) -> None:
    rng = random.Random(1)
    category_of = {sku: name for name, skus in CATEGORIES.items() for sku in skus.split()}
    skus = list(category_of)
    products = [(sku, sku.replace("-", " ").capitalize(), category_of[sku]) for sku in skus]
    sales, baskets = [], []
    for number in range(ORDERS):
        store = int(rng.random() * len(STORES))
        day = date(2026, 3, 1) + timedelta(days=number * 28 // ORDERS)
        order = draw_order(rng, store, skus)
        sales += [(number + 1, STORES[store], day, sku) for sku in order]
        baskets.append(" ".join(map(str, sorted(skus.index(sku) + 1 for sku in order))))
    for name, rows in [
        ("sales.csv", [("order_id", "store", "day", "sku"), *sales]),
        ("products.csv", [("sku", "name", "category"), *products]),
    ]:
        with (folder / name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
    (folder / "baskets.dat").write_text("\n".join(baskets) + "\n")


if __name__ == "__main__":
    write(Path(__file__).parent)
