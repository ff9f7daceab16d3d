// A table to sort, page through, copy and download.

const PAGE_ROWS = 20;

// A column has its `name` in files, a `label`, and perhaps a `format` for numbers, a `meaning`,
// a `value` other than the row's field of that name, and its own way to `show` a row.
const COLUMNS = {
  group: {
    label: groupNoun,
    value: (row) => row.group.key,
    show: (row) => groupLink(row.group, row.group.key.map((value) => value ?? "NULL").join(", ")),
  },
  item: { label: "Item", show: (row) => itemLink(row.item) },
  items: { label: "Items", show: (row) => itemLinks(row.items) },
  count: { label: "Baskets", format: whole },
  support: {
    label: "Share",
    format: percent,
    meaning: "the share of all baskets, also called support",
  },
  lift: {
    label: "Lift",
    format: times,
    meaning: "how many times as often they meet as if all baskets were alike and filled at random",
  },
  expected: {
    label: "Expected",
    format: rounded,
    meaning: "the baskets that chance would give, allowing for basket sizes",
  },
  strength: {
    label: "Strength",
    format: times,
    meaning: "how many times as often as chance and basket sizes explain",
  },
  evidence: {
    label: "Evidence",
    format: rounded,
    meaning: "how firmly chance is ruled out; it grows with both strength and baskets",
  },
  customers: { label: "Customers", format: whole },
};

const column = (name, changes) => ({
  name,
  value: (row) => row[name],
  ...COLUMNS[name],
  ...changes,
});

/** `caption` says what the rows are. Columns may be given by name; those without a value go. */
function table(id, found, given, caption) {
  if (!found.length) return aside(caption);
  const columns = [grouped && !state.group && "group", ...given]
    .filter(Boolean)
    .map((each) => (typeof each === "string" ? column(each) : each))
    .filter(({ value }) => found.some((row) => value(row) != null));
  const shown = columns.filter(({ label }) => label);
  const pages = Math.ceil(found.length / PAGE_ROWS);
  let order = state.fragment.get(`${id}.order`) ?? ""; // a column's name, after "-" if it falls
  let page = Math.max(0, Math.min(parseInt(state.fragment.get(`${id}.page`)) || 0, pages - 1));
  let ordered = sorted(found, columns, order);

  function turn(to) {
    if (to < 0 || to >= pages) return;
    remember(`${id}.page`, (page = to));
    fill();
  }

  function sortBy({ name, format }) {
    const [first, second] = format ? [`-${name}`, name] : [name, `-${name}`];
    remember(`${id}.order`, (order = order === first ? second : first));
    ordered = sorted(found, columns, order);
    turn(0);
  }

  function fill() {
    const first = page * PAGE_ROWS;
    const visible = ordered.slice(first, first + PAGE_ROWS);
    body.replaceChildren(
      ...visible.map((row) =>
        el(
          "tr",
          shown.map((each) => cell(each, row)),
        ),
      ),
    );
    position.textContent = `${whole(first + 1)}–${whole(first + visible.length)} of ${whole(found.length)}`;
    // Not `disabled`, which would drop the keyboard's focus.
    previous.ariaDisabled = page === 0;
    next.ariaDisabled = page === pages - 1;
    shown.forEach(({ name }, at) => {
      headings[at].ariaSort =
        order === name ? "ascending" : order === `-${name}` ? "descending" : null;
    });
  }

  async function copy() {
    try {
      await navigator.clipboard.writeText(delimited(ordered, columns, "\t"));
      position.textContent = `Copied ${counted(found.length, "row")}`;
    } catch {
      position.textContent = "The browser forbids copying";
    }
  }

  function download() {
    const href = URL.createObjectURL(
      new Blob(["\ufeff", delimited(ordered, columns, ",")], { type: "text/csv" }),
    );
    el("a", { href, download: `${id}.csv` }).click();
  }

  const button = (text, onclick, more) => el("button", { onclick, ...more }, text);
  const previous = button("‹", () => turn(page - 1), { ariaLabel: "Previous" });
  const next = button("›", () => turn(page + 1), { ariaLabel: "Next" });
  const position = el("span.position", { role: "status" });
  const headings = shown.map((each) =>
    el(
      each.format ? "th.number" : "th",
      { scope: "col" },
      button(each.label, () => sortBy(each), { title: each.meaning ?? "" }),
    ),
  );
  const body = el("tbody");
  const meanings = shown.filter(({ meaning }) => meaning);
  fill();
  return el(
    "div.table",
    { id },
    el("p.caption.aside", caption),
    // Above the rows, whose height would move the buttons.
    el(
      "div.tools",
      position,
      pages > 1 && [previous, next],
      button("Copy", copy),
      button("Download CSV", download),
    ),
    el("table", el("thead", el("tr", headings)), body),
    el(
      "p.meanings.aside",
      meanings.map(({ label, meaning }) => [el("strong", label), `: ${meaning}. `]),
    ),
  );
}

function cell({ label, value, format, show }, row) {
  const missing = value(row) == null;
  const td = el(
    format ? "td.number" : "td",
    missing ? "–" : show ? show(row) : format(value(row), row),
  );
  td.dataset.label = label;
  return td;
}

function sorted(found, columns, order) {
  const by = columns.find(({ name }) => name === order.replace(/^-/, ""));
  if (!by) return found;
  const sign = order.startsWith("-") ? -1 : 1;
  const compare = by.format ? (a, b) => a - b : (a, b) => alphabetical(`${a}`, `${b}`);
  const { known = [], unknown = [] } = Object.groupBy(found, (row) =>
    by.value(row) == null ? "unknown" : "known",
  );
  return known.sort((a, b) => sign * compare(by.value(a), by.value(b))).concat(unknown);
}

/** The rows for a spreadsheet, in which no text can become a formula. */
function delimited(found, columns, delimiter) {
  const formula = new RegExp(about.formula);
  const apart = (item) => (/[+"]/.test(item) ? JSON.stringify(item) : item);
  function field(value) {
    if (Array.isArray(value)) value = value.length > 1 ? value.map(apart).join(" + ") : value[0];
    if (typeof value !== "string") return value ?? "";
    return `"${formula.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
  }
  const own = columns.filter(({ name }) => name !== "group");
  const header = [...about.group_names, ...own.map(({ name, prefix = "" }) => prefix + name)];
  const lines = found.map((row) => [...row.group.key, ...own.map(({ value }) => value(row))]);
  return [header, ...lines].map((line) => `${line.map(field).join(delimiter)}\r\n`).join("");
}

/** A caption for the chosen rows of a relation, which says what the page leaves out. */
function listed(found, relation, choice) {
  const noun = relation.slice(0, -1);
  const total = totalOf(relation, state.group && [state.group]);
  const onPage = rows[relation].filter(inChosenGroup).length;
  const caption = `${counted(found.length, noun)}${withItems()}${inGroup()}`;
  if (onPage >= total) return `${caption}.`;
  const among = state.items.length ? `, among the ${whole(onPage)} on this page` : "";
  return [
    `${caption}${among}. The result has ${whole(total)}${inGroup()}: this page holds ${choice}, and `,
    code("sqlmine export"),
    " gives all.",
  ];
}
