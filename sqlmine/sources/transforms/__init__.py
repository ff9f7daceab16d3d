"""What changes a source's rows before they form baskets."""
