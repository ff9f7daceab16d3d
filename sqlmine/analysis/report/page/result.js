// The result, from the lines that page_data.py wrote. Rows get the names of their items,
// and the one object of their group.

const names = [];
const groups = [];
const rows = {
  groups: [],
  totals: [],
  items: [],
  partners: [],
  itemsets: [],
  rules: [],
  associations: [],
  contrasts: [],
};
const about = {};

for (const line of byId("data").textContent.split("\n").filter(Boolean)) {
  const [kind, content] = JSON.parse(line);
  if (kind === "about") Object.assign(about, content);
  else if (kind === "names") for (const name of content) names.push(name);
  else if (kind === "keys") for (const key of content) groups.push({ key, totals: {} });
  else addRows(rows[kind], content);
}
byId("data").remove();

function addRows(table, columns) {
  const named = (positions) => positions.map((position) => names[position]);
  columns.group = columns.group.map((position) => groups[position]);
  for (const name of ["item", "other"]) if (columns[name]) columns[name] = named(columns[name]);
  for (const name of ["items", "antecedent", "consequent"]) {
    if (columns[name]) columns[name] = columns[name].map(named);
  }
  const entries = Object.entries(columns);
  for (let at = 0; at < columns.group.length; at++) {
    const row = {};
    for (const [name, values] of entries) row[name] = values[at];
    if (row.antecedent) row.items = [...row.antecedent, ...row.consequent];
    table.push(row);
  }
}

const grouped = about.group_names.length > 0;
const groupWords = about.group_names.map((name) =>
  name.replace(/(?<=.)_(id|name)$/i, "").replaceAll("_", " "),
);
const groupNoun = groupWords.join(" and ");
const has = (relation) => about.relations.includes(relation);

for (const { group, ...figures } of rows.groups) Object.assign(group, figures);
for (const total of rows.totals) total.group.totals[total.relation] = total.rows;
for (const group of groups) {
  group.id = JSON.stringify(group.key);
  group.label = group.key.map((value, at) => `${groupWords[at]} ${value ?? "NULL"}`).join(", ");
}

const rowsOfItem = Map.groupBy(rows.items, (row) => row.item);
const itemRow = (item, group) => group.items?.get(item);
for (const row of rows.items) (row.group.items ??= new Map()).set(row.item, row);
for (const { item, group, other, rank } of rows.partners) {
  if (rank === 1 && itemRow(item, group)) itemRow(item, group).best_partner = other;
}
const totalOf = (relation, among = groups) =>
  among.reduce((sum, group) => sum + (group.totals[relation] ?? 0), 0);
const allItemsListed = rows.items.length < about.most_rows;
// Every item gets its first partner before any gets a second, so all ranks but the last are whole.
const partnersListed =
  rows.partners.length < about.most_rows ? about.most_partners : rows.partners.at(-1).rank - 1;
