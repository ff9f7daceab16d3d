-- An expression: the part of the sorted list `rare` that starts at the rank `lowest`.
list_filter(rare, lambda item: item >= lowest)
