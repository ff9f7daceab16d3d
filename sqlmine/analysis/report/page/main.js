// The frame of the page: its pickers, and the view that the state names.

const VIEWS = [
  ["findings", "Findings", findingsView],
  ["items", "Items", itemsView],
  grouped && ["groups", `By ${groupNoun}`, groupsView],
  has("rules") && ["rules", "Rules", rulesView],
  ["itemsets", "Itemsets", itemsetsView],
  ["about", "About", aboutView],
].filter(Boolean);
// A run that asked only for contrasts is about its groups.
const firstView = has("contrasts") && !has("associations") ? "groups" : "findings";

function show() {
  readState();
  if (!VIEWS.some(([name]) => name === state.view)) state.view = firstView;
  VIEWS.forEach(([name, , draw], at) => {
    const current = name === state.view;
    Object.assign(byId("views").children[at], {
      href: address({ view: name }),
      ariaCurrent: current ? "page" : null,
    });
    if (current) byId("view").replaceChildren(el("div", draw()));
  });
  const chip = (label, change) =>
    el("a.chip", { href: address(change), ariaLabel: `Remove ${label}` }, label);
  byId("chosen").replaceChildren(
    ...state.items.map((item) =>
      chip(item, { items: state.items.filter((other) => other !== item) }),
    ),
    ...(state.group && groups.length > 1 ? [chip(state.group.label, { group: null })] : []),
  );
}

/** In a list, another item narrows the rows. Elsewhere, it opens that item. */
const withItem = (item) =>
  ["rules", "itemsets", "groups"].includes(state.view)
    ? { items: [...state.items, item] }
    : { view: "items", items: [item] };

function itemChoices() {
  const choices = names.map((item) => {
    const baskets = rowsOfItem.get(item)?.reduce((sum, { count }) => sum + count, 0) ?? 0;
    const hint = baskets ? (groups.length > 1 ? "≥ " : "") + counted(baskets, "basket") : "";
    return { label: item, baskets, hint, change: () => withItem(item) };
  });
  return descending(choices, ({ baskets }) => baskets);
}

function start() {
  const baskets = about.chosen
    ? groups.reduce((sum, group) => sum + (group.baskets ?? 0), 0)
    : about.run.baskets;
  const scope = !grouped
    ? ""
    : groups.length === 1
      ? inGroup(groups[0])
      : ` in ${counted(about.chosen ? groups.length : about.run.groups, "group")}`;
  byId("origin").textContent =
    `${counted(baskets, "basket")}${scope} · mined ${about.finished.slice(0, 10)}`;
  byId("views").append(...VIEWS.map(([, label]) => el("a", label)));
  const unknown = `No item of that name is on this page. It may be spelt otherwise, or ${allItemsListed ? `not be in ${threshold(about.run)}` : "be too rare to be listed"}.`;
  byId("pickers").append(picker("item", "Find an item", itemChoices, unknown));
  if (groups.length > 1) {
    byId("pickers").append(groupPicker("group", `Choose ${groupNoun}`, (group) => ({ group })));
  }
  addEventListener("hashchange", () => {
    show();
    // The link that had the focus may have gone with the old view.
    if (document.activeElement === document.body) byId("view").focus({ preventScroll: true });
  });
  // Back restores the reader's place by itself, and a link leads to the top.
  addEventListener(
    "click",
    ({ target }) => target.closest("a[href^='#']") && setTimeout(() => scrollTo(0, 0)),
  );
  show();
}

start();
