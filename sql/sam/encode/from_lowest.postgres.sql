-- An expression: the part of the sorted list `rare` that starts at the rank `lowest`.
rare[width_bucket(lowest - 1, rare) + 1:]
