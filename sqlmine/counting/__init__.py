"""Exact counts of given itemsets, frequent or not, as SQL where the baskets lie."""

from sqlmine.counting.counts import count_itemsets

__all__ = ["count_itemsets"]
