// The rules and the itemsets, as they are stored.

function rulesView() {
  const byLift = descending(
    descending(rows.rules.filter(isChosen), (row) => row.count),
    (row) => row.lift,
  );
  // A rule is about the chosen items if they are one of its sides, and else merely holds them.
  const isSide = (side) =>
    side.length === state.items.length && side.every((item) => state.items.includes(item));
  const found = descending(byLift, (row) => isSide(row.antecedent) || isSide(row.consequent));
  const side = (name, label, meaning) =>
    column(name, { label, meaning, show: (row) => itemLinks(row[name]) });
  const columns = [
    side("antecedent", "Baskets with", "the rule's antecedent"),
    side("consequent", "Also hold", "its consequent"),
    "count",
    column("confidence", {
      label: "Confidence",
      format: percent,
      meaning: "the share of the baskets with the antecedent that also hold the consequent",
    }),
    "lift",
    column("p_value", {
      label: "p-value",
      format: pValue,
      meaning:
        "how likely so many meetings would be if all baskets were alike. Like lift, it ignores that large baskets hold more of everything",
    }),
    { name: "support", value: (row) => row.support },
  ];
  return section(
    `Rules${withItems()}${inGroup()}`,
    totalOf("rules")
      ? table(
          "rules",
          found,
          columns,
          listed(
            found,
            "rules",
            "the top by lift, by confidence and by baskets, and a frequent one of each item",
          ),
        )
      : notice(
          "No rule was found. Lower ",
          code("--min-confidence"),
          ", the other rule filters or the threshold.",
        ),
    !found.length &&
      state.items.length > 0 &&
      el("p", link({ view: "items" }, `See what sells${withItems()}`)),
  );
}

function itemsetsView() {
  const byCount = descending(
    rows.itemsets.filter(isChosen),
    (row) => row.weighted_count ?? row.count,
  );
  const found = descending(byCount, (row) => row.size > 1);
  const weighted = column("weighted_count", {
    label: "Weighted",
    format: rounded,
    meaning: "the count with a part of each basket that lacks some of the items",
  });
  const columns = [
    "items",
    column("size", { label: "Size", format: whole }),
    weighted,
    "count",
    "support",
  ];
  const target = about.options["--target"];
  return section(
    `Frequent itemsets${withItems()}${inGroup()}`,
    target &&
      aside(
        `Only ${target} itemsets were kept: those to which no item can be added without ${target === "closed" ? "losing a basket" : "falling below the threshold"}.`,
      ),
    totalOf("itemsets")
      ? table(
          "itemsets",
          found,
          columns,
          listed(found, "itemsets", "the most frequent and the largest"),
        )
      : nothingFound(),
  );
}
