"""Random inputs for the property tests."""

ITEMS = "abcdefg"
RULE_OPTIONS = {
    "min_confidence": [0, 0.3, 0.5, 0.6, 0.8, 1],
    "min_lift": [1, 1.2],
    "max_p_value": [0.2, 0.5],
    "antecedent": [["b"], ["a", "c", "d", "e"]],
    "consequent": [["a"], ["b", "c", "f"]],
    "max_consequent_size": [2, 9],
    "non_redundant": [True],
}
SEARCH_OPTIONS = {
    "target": ["closed", "maximal"],
    "min_size": [2, 3],
    "max_size": [3, 4],
    "require_item": [["b"]],
    "exclude_item": [["d"]],
    "top_k": [30],
}


def random_baskets(rng):
    density = rng.uniform(0.4, 0.8)
    return [[i for i in ITEMS if rng.random() < density] for _ in range(rng.randint(6, 25))]


def random_options(rng):
    options = {"min_count": rng.randint(1, 3)}
    for name, values in (RULE_OPTIONS | SEARCH_OPTIONS).items():
        often = name in ("target", "non_redundant", "max_consequent_size")
        if name == "min_confidence" or rng.random() < (0.5 if often else 0.2):
            options[name] = rng.choice(values)
    return options
