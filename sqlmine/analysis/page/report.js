// The summary, the table and the search. Users' text enters the page only as textContent.

const PAGE_ROWS = 25;
const FORMATS = { support: percent, confidence: percent, count: whole, size: whole };
const RANKINGS = {
  rules: "by each of lift, confidence and count",
  itemsets: "by each of count, count among those of two or more items, and size",
};

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const relations = { rules: data.rules && load(data.rules), itemsets: load(data.itemsets) };
const view = { tab: data.rules?.total ? "rules" : "itemsets", page: 0, column: null, rising: false };

function element(tag, text, className) {
  return Object.assign(document.createElement(tag), { textContent: text, className: className ?? "" });
}

function load({ names, columns: sent, ...about }) {
  const named = ({ items, lists }) => lists.map((list) => JSON.parse(list).map((code) => items[code]));
  const columns = sent.map((column) => (column.lists ? named(column) : column));
  const groups = data.groups.length;
  const rows = columns[0].map((_, position) => {
    const cells = columns.map((column) => column[position] ?? "NULL");
    const row = Object.fromEntries(names.map((name, at) => [name, cells[at]]).slice(groups));
    row.items ??= [...row.antecedent, ...row.consequent];
    row.group = data.groups.map((name, at) => `${name}=${cells[at]}`).join(", ");
    return { ...row, cells, words: [row.group, ...row.items].join("\n").toLowerCase() };
  });
  return { ...about, names, rows, found: rows };
}

function showSummary({ run, skipped, finished, options, chosen, groups }) {
  const only = chosen.length ? ` Below the totals, only ${chosen.join(" and ")} is shown.` : "";
  byId("origin").textContent = `Mined at ${finished}.${only}`;
  const figures = [
    ["baskets", run.baskets],
    ["minimum count", run.min_count],
    groups.length ? ["groups", run.groups] : ["frequent items", run.items],
    ["itemsets", run.itemsets],
    ["rules", run.rules],
  ];
  for (const [name, number] of figures.filter(([, number]) => number !== undefined)) {
    const card = byId("figures").appendChild(element("div"));
    card.append(element("dt", name), element("dd", whole(number)));
  }
  const intake = [
    ["Rows read", run.rows_read],
    ["Rows skipped", skipped],
    ["Left out for a NULL basket key", run.null_baskets],
    ["NULL items ignored", run.null_items],
    ["Repeated items merged", run.repeated_items],
    ["Large baskets left out", run.large_baskets],
    ["Groups skipped", run.skipped_groups],
  ].filter(([, number]) => number);
  byId("intake").textContent = intake.map(([name, number]) => `${name}: ${whole(number)}.`).join(" ");
  const typed = ([flag, values]) => [values].flat().map((v) => (v === true ? flag : `${flag} ${v}`));
  byId("options").textContent = options.flatMap(typed).join(" ");
}

function share(name) {
  const { rows, total, each } = relations[name];
  if (rows.length === total) return `Showing all ${whole(total)} ${name}.`;
  return (
    `Showing ${whole(rows.length)} of ${whole(total)} ${name} (${percent(rows.length / total)}): ` +
    `the top ${whole(each)} ${RANKINGS[name]}. The search covers only these.`
  );
}

function cell(value, name) {
  if (typeof value === "number") return element("td", (FORMATS[name] ?? decimal)(value), "number");
  if (!Array.isArray(value)) return element("td", value);
  const list = element("td");
  list.append(...value.map((item) => element("span", item, "item")));
  return list;
}

function heading(name, column) {
  const numeric = typeof relations[view.tab].rows[0]?.cells[column] === "number";
  const th = element("th", "", numeric ? "number" : "");
  if (view.column === column) th.ariaSort = view.rising ? "ascending" : "descending";
  th.append(element("button", name));
  th.onclick = () => update({ column, rising: view.column === column ? !view.rising : !numeric });
  return th;
}

function sorted(rows) {
  if (view.column === null) return rows;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const order = (a, b) => (typeof a === "number" ? a - b : compare(`${a}`, `${b}`));
  const sign = view.rising ? 1 : -1;
  return [...rows].sort((a, b) => sign * order(a.cells[view.column], b.cells[view.column]));
}

function update(change) {
  Object.assign(view, { page: 0 }, change);
  const { names, found } = relations[view.tab];
  const first = view.page * PAGE_ROWS;
  const shown = sorted(found).slice(first, first + PAGE_ROWS);
  for (const tab of byId("tabs").children) tab.ariaSelected = tab.textContent === view.tab;
  byId("share").textContent = share(view.tab);
  byId("head").replaceChildren(...names.map(heading));
  byId("rows").replaceChildren();
  for (const row of shown) {
    byId("rows").insertRow().append(...row.cells.map((value, at) => cell(value, names[at])));
  }
  byId("position").textContent = found.length
    ? `${whole(first + 1)} to ${whole(first + shown.length)} of ${whole(found.length)}`
    : "Nothing matches.";
  byId("previous").disabled = !first;
  byId("next").disabled = first + PAGE_ROWS >= found.length;
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  for (const relation of Object.values(relations).filter(Boolean)) {
    relation.found = relation.rows.filter((row) => words.every((word) => row.words.includes(word)));
  }
  update({});
  const { rules, itemsets } = relations;
  const associations = chooseAssociations((rules ?? itemsets).found);
  const kind = rules ? "rules with the highest lift" : "most frequent itemsets";
  byId("graph-note").textContent = associations.length
    ? `Rings are items. Dots are the ${kind} that add an item or a pair to the picture. ` +
      "Point at a dot to read it."
    : "No association to draw.";
  byId("graph").hidden = !associations.length;
  drawGraph(associations);
  if (!rules) return;
  const partial = rules.rows.length < rules.total;
  byId("scatter-note").textContent = partial
    ? `Dots are the ${whole(rules.rows.length)} listed rules; grey cells count all ${whole(rules.total)}.`
    : "One dot for each rule.";
  drawRules(rules.found, partial && data.density);
}

function start() {
  showSummary(data);
  for (const name of Object.keys(relations).filter((name) => relations[name])) {
    const tab = Object.assign(element("button", name), { role: "tab" });
    tab.onclick = () => update({ tab: name, column: null });
    byId("tabs").append(tab);
  }
  byId("scatter-panel").hidden = !relations.rules;
  byId("previous").onclick = () => update({ page: view.page - 1 });
  byId("next").onclick = () => update({ page: view.page + 1 });
  let pause;
  byId("search").oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(search, 200);
  };
  drawSizes(data.sizes);
  search();
}

start();
