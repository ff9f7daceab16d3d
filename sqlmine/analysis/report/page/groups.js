// The list of groups, and what is different in one of them.

const chosenContrasts = () => descending(rows.contrasts.filter(isChosen), (row) => row.evidence);

function groupsView() {
  const { group } = state;
  if (!group)
    return [
      contrastsSection(`What is different by ${groupNoun}`),
      section(`Every ${groupNoun}`, groupsTable()),
    ];
  const title = `What is different${inGroup()}`;
  if (group.skipped) {
    return section(
      title,
      notice(
        `With ${counted(group.baskets, "basket")}, it is below `,
        code("--min-group-size"),
        " and was not mined.",
      ),
    );
  }
  if (group.baskets === about.run.baskets)
    return section(title, notice("There is no other group to compare it with."));
  const comparison = comparisonSection(has("contrasts") ? `Item by item` : title);
  return state.versus ? comparison : [contrastsSection(title), comparison];
}

function contrastsSection(title) {
  if (!has("contrasts")) return null;
  const found = chosenContrasts();
  if (!totalOf("contrasts", state.group && [state.group])) {
    return section(
      title,
      notice(
        `Nothing is more common${inGroup() || " in one group"} than chance and the sizes of baskets explain.`,
      ),
    );
  }
  const here = column("support", { label: "Share here" });
  const elsewhere = column("other_support", {
    label: "Elsewhere",
    format: percent,
    meaning: "the share of the baskets of all other groups",
  });
  return section(
    title,
    cards(found, contrastCard),
    table(
      "contrasts",
      found,
      ["items", "count", here, elsewhere, "strength", "customers", "evidence"],
      listed(found, "contrasts", "those with the most evidence"),
    ),
  );
}

function contrastCard(row) {
  const sentences = [
    `In ${counted(row.count, "basket")}${byCustomers(row)} here, `,
    el("strong", `${rounded(row.strength)} times`),
    " as many as if it sold alike everywhere.",
  ];
  const bar = (label, share) => [label, share, percent(share)];
  return findingCard(row, sentences, bar("Here", row.support), bar("Elsewhere", row.other_support));
}

/** An item's share in a group beside that in other baskets. A count may be only an upper bound. */
function compared(item, group, here, there, otherBaskets) {
  const [support, other_support] = [here.count / group.baskets, there.count / otherBaskets];
  const expected = (group.baskets * (here.count + there.count)) / (group.baskets + otherBaskets);
  const bound = here.bounded ? "support" : there.bounded ? "other_support" : null;
  const ratio = other_support ? support / other_support : null;
  return {
    item,
    items: [item],
    group,
    support,
    other_support,
    bound,
    ratio,
    excess: (here.count - expected) / Math.sqrt(expected || 1),
  };
}

const againstAllOthers = ({ item, group, count, seen, unseen }) =>
  compared(
    item,
    group,
    { count },
    { count: seen + unseen, bounded: unseen > 0 },
    about.run.baskets - group.baskets,
  );

function againstOne(group, versus) {
  const counts = (group) => {
    const rare = group.skipped
      ? Infinity
      : Math.max(group.min_count - 1, allItemsListed ? 0 : rows.items.at(-1).count);
    return [group.items ?? new Map(), { count: Math.min(rare, group.baskets), bounded: rare > 0 }];
  };
  const [[here, rareHere], [there, rareThere]] = [counts(group), counts(versus)];
  return [...new Set([...here.keys(), ...there.keys()])].map((item) =>
    compared(item, group, here.get(item) ?? rareHere, there.get(item) ?? rareThere, versus.baskets),
  );
}

function comparisonSection(title) {
  const { group, versus } = state;
  const all = versus
    ? againstOne(group, versus)
    : rows.items.filter(inChosenGroup).map(againstAllOthers);
  const found = descending(
    all.filter(({ item }) => !state.items.length || state.items.includes(item)),
    (row) => row.excess,
  );
  const others = versus?.label ?? "all others";
  const share = (name, label) =>
    column(name, {
      label,
      meaning: null,
      format: (n, row) => (row.bound === name ? "≤ " : "") + percent(n),
    });
  const ratio = column("ratio", {
    label: "Ratio",
    format: (n, { bound }) => (({ support: "≤ ", other_support: "≥ " })[bound] ?? "") + times(n),
    meaning:
      "the first share over the second. Where an item is too rare to be mined, only a bound is known",
  });
  const card = (row) =>
    findingCard(
      row,
      row.ratio
        ? [
            el("strong", `${row.bound ? "At least " : ""}${rounded(row.ratio)} times`),
            ` as common here as in ${others}.`,
          ]
        : `Bought here, and never in ${others}.`,
      ["Here", row.support, percent(row.support)],
      ["There", row.other_support, (row.bound ? "≤ " : "") + percent(row.other_support)],
    );
  const leads = versus || !has("contrasts");
  return section(
    versus ? `How ${group.label} differs from ${versus.label}` : title,
    groups.length > 1 &&
      el(
        "div.compare",
        groupPicker("versus", `Compare with another ${groupNoun}`, (versus) => ({ versus })),
        versus && link({ versus: null }, "Compare with all others"),
      ),
    leads && cards(found.filter(standsOut), card),
    aside(
      "These shares were not tested, and do not allow for the sizes of baskets.",
      !has("contrasts") && [" For that, mine with ", code("--contrast"), "."],
    ),
    table(
      "comparison",
      found,
      [
        "item",
        share("support", `Share in ${group.label}`),
        share("other_support", `In ${others}`),
        ratio,
        { name: "upper_bound", value: (row) => row.bound },
      ],
      `${counted(found.length, "item")}, those most in excess here first.`,
    ),
  );
}

// Two standard deviations, so that no card is made of a basket or two.
const standsOut = (row) => row.bound !== "support" && row.excess > 2;

function groupsTable() {
  const leading = has("contrasts")
    ? chosenContrasts()
    : descending(
        rows.items.map(againstAllOthers).filter((row) => standsOut(row) && isChosen(row)),
        (row) => row.excess,
      );
  const ofGroup = Map.groupBy(leading, (row) => row.group);
  const first = ({ group }) => ofGroup.get(group)?.[0].items;
  const skipped = about.run.skipped_groups;
  return table(
    "groups",
    rows.groups,
    [
      {
        name: "stands_out_for",
        label: "Stands out for",
        value: first,
        show: (row) => itemLinks(first(row)),
      },
      column("baskets", COLUMNS.count),
      column("min_count", {
        label: "Threshold",
        format: whole,
        value: (row) => (row.skipped ? null : row.min_count),
        meaning: "the baskets that an itemset needed to be mined there",
      }),
    ],
    [
      `${counted(rows.groups.length, "group")}${rows.groups.length < about.run.groups ? ` out of ${whole(about.run.groups)}` : ""}, the largest first. `,
      skipped > 0 && `${whole(skipped)} had too few baskets to be mined. `,
      "Choose one to see what is different there.",
    ],
  );
}
