// The list of items, and what sells with one of them.

const partnersOf = (item) => rows.partners.filter((row) => row.item === item && inChosenGroup(row));

function itemsView() {
  if (!state.items.length) return section(`Items${inGroup()}`, itemsTable());
  const together = state.items.length > 1;
  return [
    together && itemsetsView(),
    state.items.map((item, at) => partnersSection(item, `partners${together ? at + 1 : ""}`)),
    has("associations") &&
      section(`Associations${withItems()}`, associationsTable(chosenAssociations())),
    !state.group &&
      !together &&
      section(`Where ${state.items[0]} sells`, whereTable(state.items[0])),
  ];
}

function itemsTable() {
  const found = rows.items.filter(inChosenGroup);
  if (!totalOf("items")) return nothingFound();
  const partner = column("best_partner", {
    label: "Best partner",
    show: (row) => itemLink(row.best_partner),
  });
  const caption = state.group
    ? listed(found, "items", "the most frequent")
    : `${counted(found.length, "row")}, one for each frequent item of each ${groupNoun}${allItemsListed ? "" : `, out of ${whole(totalOf("items"))}`}.`;
  return table(
    "items",
    found,
    ["item", partner, "count", "support"],
    [caption, " Choose one to see what sells with it."],
  );
}

function partnersSection(item, id) {
  const title = `What sells with ${item}${inGroup()}`;
  const own = (rowsOfItem.get(item) ?? []).filter(inChosenGroup);
  const found = partnersOf(item);
  if (!own.length && !found.length) return section(title, notice(`${item} is ${notListed()}`));
  const baskets = own.reduce((sum, { count }) => sum + count, 0);
  const lead = state.group
    ? own.length > 0 &&
      `${item} is in ${counted(baskets, "basket")}, ${percent(own[0].support)} of all${inGroup()}. `
    : `${item} is frequent in ${whole(own.length)} of ${counted(groups.length, "group")}, with ${counted(baskets, "basket")} there. `;
  if (about.no_partners) return section(title, el("p.lead", lead), noPartners());
  if (!found.length) {
    const reason = !partnersListed
      ? ["This page had no room for its partners: ask ", code("sqlmine related"), "."]
      : about.exact
        ? [`No other item shares ${threshold()} with it. `, lowerThreshold()]
        : "No stored itemset holds it with another item.";
    return section(title, el("p.lead", lead), notice(reason), boundsNotice());
  }
  const [best] = descending(
    found.filter(({ rank }) => rank === 1),
    (row) => row.score,
  );
  const sentence = [
    `${about.exact ? "" : "At least "}${percent(best.confidence)} of ${state.group ? "these" : `those${inGroup(best.group)}`} also hold `,
    itemLink(best.other),
    `, which is in ${percent(best.confidence / best.lift)} of all baskets${state.group ? "" : " there"}.`,
  ];
  const partner = column("partner", {
    label: "Partner",
    value: (row) => row.other,
    show: (row) => itemLink(row.other),
  });
  const confidence = boundedColumn("confidence", {
    label: "Also hold it",
    format: percent,
    meaning: `the share of the baskets with ${item} that hold the partner, also called confidence`,
  });
  const strength = column("strength", {
    meaning: `${COLUMNS.strength.meaning}, for the pairs that passed the test`,
  });
  const cut = found.some(({ rank }) => rank >= partnersListed);
  const caption = [
    `${counted(found.length, "partner")}, the most relevant first. `,
    cut && [
      `This page stops at ${Math.max(partnersListed, 1)}${state.group ? "" : ` for each ${groupNoun}`}, and `,
      code("sqlmine related"),
      " gives all.",
    ],
  ];
  const ranked = state.group ? found : descending(found, (row) => row.score);
  return section(
    title,
    el("p.lead", lead, sentence),
    boundsNotice(),
    table(
      id,
      ranked,
      [partner, boundedColumn("count"), withBar(confidence), boundedColumn("lift"), strength],
      caption,
    ),
  );
}

/** A column of shares, each with a bar beside it. */
function withBar(shares, longest = 1) {
  const bar = (row) =>
    el("span.track", el("span.bar", { style: `width: ${(100 * shares.value(row)) / longest}%` }));
  return { ...shares, show: (row) => [shares.format(shares.value(row), row), bar(row)] };
}

function whereTable(item) {
  const found = descending(rowsOfItem.get(item) ?? [], (row) => row.support);
  const caption = `${counted(found.length, "group")} in which it is frequent.`;
  return table("where", found, ["count", withBar(column("support"), found[0]?.support)], caption);
}

const notListed = () =>
  allItemsListed
    ? `not in ${threshold()}${inGroup()}, so it was not mined.`
    : `not among the ${whole(rows.items.length)} most frequent items that this page holds.`;
