"""The miners. Each encodes baskets, searches them, and counts given itemsets in them."""
