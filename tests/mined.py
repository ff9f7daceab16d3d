"""What a miner reports, as plain Python."""


def itemsets_by_group(batches, catalog):
    """{group key: {itemset: count}}. With penalties a count is (count, weighted count)."""
    items = catalog.items.to_pylist()
    keys = list(zip(*(column.to_pylist() for column in catalog.group_keys.values()), strict=True))
    groups = {}
    for batch in batches:
        for codes, *counts in zip(*batch.to_pydict().values(), strict=True):
            itemsets = groups.setdefault(keys[catalog.group[codes[0]]] if keys else (), {})
            itemset = tuple(items[code] for code in codes)
            assert itemset not in itemsets
            itemsets[itemset] = tuple(counts) if counts[1:] else counts[0]
    return groups
