"""What is worked out from mined itemsets and their baskets."""
