// What the reader has chosen. It lives in the URL's fragment alone, so reload and Back keep it.

const state = {};

function readState() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const group = (name) => groups.find(({ id }) => id === fragment.get(name));
  Object.assign(state, {
    fragment,
    view: fragment.get("view"),
    items: [...new Set(fragment.getAll("item"))],
    group: groups.length === 1 ? groups[0] : group("group"),
    versus: group("versus"),
  });
}

/** The address of the present state with a change. Tables start again at their first page. */
function address(change) {
  const { view, items, group, versus } = { ...state, ...change };
  const fragment = new URLSearchParams(view ? { view } : {});
  for (const item of items) fragment.append("item", item);
  if (group && groups.length > 1) fragment.set("group", group.id);
  if (group && versus && versus !== group) fragment.set("versus", versus.id);
  return `#${fragment}`;
}

/** Keeps a table's order or page, without a step for Back. */
function remember(name, value) {
  state.fragment.set(name, value);
  history.replaceState(null, "", `#${state.fragment}`);
}

const go = (change) => location.assign(address(change));
const link = (change, ...children) => el("a", { href: address(change) }, children);
const itemLink = (item) => el("a.item", { href: address({ view: "items", items: [item] }) }, item);
const groupLink = (group, text = group.label) => link({ view: "groups", group, items: [] }, text);
const itemLinks = (items) =>
  items.map((item, at) => [at > 0 && el("span.plus", " + "), itemLink(item)]);

const inChosenGroup = (row) => !state.group || row.group === state.group;
const isChosen = (row) =>
  inChosenGroup(row) && state.items.every((item) => row.items.includes(item));
const withItems = () => (state.items.length ? ` with ${state.items.join(" and ")}` : "");
const inGroup = (group = state.group) => (grouped && group ? ` in ${group.label}` : "");
