"""Write the example data of two invented shops.

The corner shop has small baskets: sales.csv, products.csv and baskets.dat. The supermarket, in
shop.csv, has baskets of one to dozens of items, and customers with habits.
"""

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

SUPERMARKET_ORDERS = 4000
STAPLES = (
    "milk bananas bread eggs apples yogurt potatoes chicken carrots water juice rice tomatoes ham "
    "cola chocolate cucumber lettuce oranges grapes mince pizza soup peppers tuna mushrooms "
    "peas honey oil cabbage pears soap nuts olives spinach garlic sardines liquorice"
)
TRIPS = {
    "pasta tomato-sauce parmesan": (0.04, 0.04, 0.04),
    "shampoo conditioner": (0.03, 0.03, 0.03),
    "cake-mix frosting": (0.025, 0.025, 0.025),
    "tortillas beans salsa avocados": (0.025, 0.025, 0.025),
    "gin tonic": (0.02, 0.02, 0.02),
    "sausages buns charcoal": (0.005, 0.005, 0.09),
    "bagels cream-cheese": (0.005, 0.08, 0.005),
}


def draw_order(rng: random.Random, store: int, skus: list[str]) -> list[str]:
    order = {skus[int(rng.random() * len(skus))] for _ in range(1 + (rng.random() < 0.5))}
    for errand, chances in ERRANDS.items():
        if rng.random() < chances[store]:
            order.update(sku for sku in errand.split() if rng.random() < 0.8)
    return sorted(order)


def supermarket_rows(rng: random.Random) -> list[tuple[object, ...]]:
    """Only the errands tie items together. All else is drawn by popularity, to fill the basket."""
    skus = list(
        dict.fromkeys([*STAPLES.split(), *" ".join([*CATEGORIES.values(), *TRIPS]).split()])
    )
    popularity = [1 / (rank + 6) for rank in range(len(skus))]
    price = {sku: round(0.5 + 5 * rng.random() ** 2, 2) for sku in skus}
    rows: list[tuple[object, ...]] = []
    for order in range(1, SUPERMARKET_ORDERS + 1):
        customer = 1 if rng.random() < 0.015 else 2 + int(rng.random() * 900)
        store = customer % len(STORES)
        basket = set(rng.choices(skus, popularity, k=int(26 ** rng.random() ** 1.5)))
        for trip, chances in TRIPS.items():
            if rng.random() < chances[store]:
                basket.update(sku for sku in trip.split() if rng.random() < 0.9)
        if customer == 1:
            basket.update(["sardines", "liquorice"])
        rows += [(order, customer, STORES[store], sku, price[sku]) for sku in sorted(basket)]
    return rows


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
        ("shop.csv", [("order", "customer", "store", "sku", "price"), *supermarket_rows(rng)]),
    ]:
        with (folder / name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
    (folder / "baskets.dat").write_text("\n".join(baskets) + "\n")


if __name__ == "__main__":
    write(Path(__file__).parent)
