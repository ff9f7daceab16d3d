// What sells together: the associations, or else the best pairs among the items' partners.

const CARDS = 6;

const ratioOf = (row) => row.strength ?? row.lift;
const rarerFirst = ({ items, group }) =>
  descending(items, (item) => -(itemRow(item, group)?.count ?? 0));
// Where the result leaves itemsets out, the figures of partners are lower bounds.
const atLeast = about.exact ? "" : "at least ";
const boundedColumn = (name, changes) => {
  const { format, ...plain } = column(name, changes);
  return about.exact
    ? { ...plain, format }
    : { ...plain, prefix: "least_", format: (n) => `≥ ${format(n)}` };
};

function findingsView() {
  const title = `What sells together${withItems()}${inGroup()}`;
  if (has("associations")) return associationsSections(title);
  if (!totalOf("itemsets")) return section(title, nothingFound());
  if (about.no_partners) return [section(title, noPartners()), itemsetsView()];
  const pairs = chosenPairs();
  if (!pairs.length) return section(title, noPairs());
  const striking = pairs.filter(({ lift }) => lift > 1);
  const caption = `${counted(pairs.length, "pair")}${withItems()}${inGroup()}, from the best partners of each item.`;
  return [
    section(
      title,
      striking.length
        ? cards(striking, pairCard)
        : notice("No pair here meets more often than chance would give."),
      aside(
        "These pairs were not tested. Large baskets hold more of everything, which raises every lift. To allow for that, mine with ",
        code("--associations"),
        ".",
      ),
    ),
    state.group && familiesSection(striking),
    section(
      "Pairs",
      boundsNotice(),
      table("pairs", pairs, ["items", boundedColumn("count"), boundedColumn("lift")], caption),
    ),
  ];
}

function chosenPairs() {
  const pairs = new Map();
  for (const row of rows.partners.filter(inChosenGroup)) {
    const { item, other } = row;
    if (!state.items.every((each) => each === item || each === other)) continue;
    row.items ??= item < other ? [item, other] : [other, item];
    if (!pairs.has(row.group)) pairs.set(row.group, new Map());
    pairs.get(row.group).set(`${row.items[0].length} ${row.items[0]}${row.items[1]}`, row);
  }
  return descending(
    [...pairs.values()].flatMap((each) => [...each.values()]),
    (row) => row.score,
  );
}

const chosenAssociations = () =>
  descending(rows.associations.filter(isChosen), (row) => row.evidence);

function associationsSections(title) {
  const found = chosenAssociations();
  if (!totalOf("associations")) {
    return section(
      title,
      notice(
        "No items were found together more often than chance and the sizes of baskets explain. More baskets, broader items such as categories, or a lower threshold may find some.",
      ),
    );
  }
  if (!found.length) return section(title, associationsTable(found));
  return [
    section(
      title,
      cards(found, associationCard),
      aside(
        "Each finding has passed a test against chance, which allows for the sizes of baskets.",
      ),
    ),
    state.group && familiesSection(found),
    section("Associations", associationsTable(found)),
  ];
}

function associationsTable(found) {
  const value = column("value", {
    label: "Value",
    format: whole,
    meaning: "what these items add up to in those baskets",
  });
  const excess = column("excess_value", {
    label: "Excess value",
    format: whole,
    meaning: "the part of it beyond chance",
  });
  const parts = about.chosen || about.run.associations > totalOf("associations");
  return table(
    "associations",
    found,
    ["items", "count", "expected", "strength", "customers", value, excess, "evidence"],
    [
      listed(found, "associations", "those with the most evidence"),
      parts && " Those that are mostly part of a larger one are left out.",
    ],
  );
}

/** The first rows that each bring a new item, so that one finding does not fill every card. */
function cards(found, card) {
  const seen = new Set(state.items);
  const leading = [];
  for (const row of found) {
    if (
      leading.length &&
      row.items.filter((item) => !seen.has(item)).length <
        Math.min(row.items.length - state.items.length, 2)
    )
      continue;
    for (const item of row.items) seen.add(item);
    if (leading.push(row) === CARDS) break;
  }
  return el("div.cards", leading.map(card));
}

/** `bars` are a label, a number and its text each. */
function findingCard(row, sentences, ...bars) {
  const longest = Math.max(...bars.map(([, number]) => number));
  const bar = ([label, number, text]) => [
    el("span", label),
    el("span.bar", { style: `width: ${(100 * number) / longest}%` }),
    el("span.number", text),
  ];
  return el(
    "article.card",
    !state.group && el("p.aside", groupLink(row.group)),
    el("h3", itemLinks(row.items)),
    el("p", sentences),
    el("div.bars", { ariaHidden: true }, bars.map(bar)),
  );
}

function togetherCard(row, bound, expected, more) {
  const [rarer, ...others] = rarerFirst(row);
  const alone = itemRow(rarer, row.group)?.count;
  const sentences = [
    `Bought together in ${bound}${counted(row.count, "basket")}${byCustomers(row)}, `,
    el("strong", `${bound}${rounded(ratioOf(row))} times`),
    " as often as by chance. ",
    alone &&
      `Of the baskets with ${rarer}, ${bound}${percent(row.count / alone)} hold ${others.length > 1 ? "them all" : "both"}. `,
    more,
  ];
  return findingCard(
    row,
    sentences,
    ["Together", row.count, whole(row.count)],
    ["By chance", expected, rounded(expected)],
  );
}

const byCustomers = ({ customers }) => (customers ? ` of ${counted(customers, "customer")}` : "");
const pairCard = (row) => togetherCard(row, atLeast, row.count / row.lift);
const associationCard = (row) =>
  togetherCard(
    row,
    "",
    row.expected,
    row.excess_value != null &&
      `The excess is worth ${whole(row.excess_value)} in ${about.options["--value"]}.`,
  );

const noPartners = () =>
  about.options["--max-size"] === 1
    ? notice(
        "Only single items were mined. Mine with a larger ",
        code("--max-size"),
        " to find what sells together.",
      )
    : notice(about.no_partners);
const boundsNotice = () =>
  !about.exact &&
  notice(
    "This result leaves some itemsets out, so partners may be missing and the figures are lower bounds.",
  );
const threshold = ({ min_count: least } = state.group ?? about.run) =>
  least ? counted(least, "basket") : "enough baskets";
const lowerThreshold = () => [
  "Mine with a lower ",
  code("--min-support"),
  " or ",
  code("--min-count"),
  ", or let ",
  code("--top-k 100"),
  " choose one.",
];
const nothingFound = () =>
  notice(`Nothing that was asked for is in ${threshold()}${inGroup()}. `, lowerThreshold());
const noPairs = () =>
  notice(
    `This page holds no pair${withItems()} that is in ${threshold()}${inGroup()}. `,
    lowerThreshold(),
  );
