// The graph of the strongest pairs, cut into small families. Each item has a line of its own and
// arcs join the lines, so that no label can overlap another at any width.

const FAMILIES = 6;
const FAMILY_ITEMS = 7;
const FAMILY_PAIRS = 120;
const LINE_HEIGHT = 30;
const ARCS_WIDTH = 84;

/** Joins the items of the best pairs first, as long as a family stays small. */
function familiesOf(findings) {
  const familyOf = new Map();
  const best = findings.filter(({ items }) => items.length === 2).slice(0, FAMILY_PAIRS);
  // The weakest quarter would make a hub of whatever is in most baskets.
  const weakest = descending(best, ratioOf)[Math.floor(best.length * 0.75)];
  for (const finding of best.filter((pair) => ratioOf(pair) >= ratioOf(weakest))) {
    const [one, other] = finding.items.map(
      (item) => familyOf.get(item) ?? { items: [item], pairs: [] },
    );
    if (one === other || one.items.length + other.items.length > FAMILY_ITEMS) continue;
    one.items.push(...other.items);
    one.pairs.push(...other.pairs, finding);
    for (const item of one.items) familyOf.set(item, one);
  }
  return [...new Set(familyOf.values())].filter(({ items }) => items.length > 2).slice(0, FAMILIES);
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function familyCard({ items: members, pairs }) {
  const items = rarerFirst({ items: members, group: state.group });
  const height = (item) => (items.indexOf(item) + 0.5) * LINE_HEIGHT;
  const tip = ARCS_WIDTH - 4;
  function arc(pair) {
    const [from, to] = pair.items.map(height).sort((a, b) => a - b);
    const bend = tip - 24 - Math.abs(to - from) * 0.4;
    const width = Math.min(1 + Math.log10(Math.max(ratioOf(pair), 1)) * 1.5, 4.5);
    return shape(
      "a",
      {
        href: address({ view: "items", items: pair.items }),
        "aria-label": pair.items.join(" and "),
      },
      shape("title", {}, `${pair.items.join(" + ")}: ${times(ratioOf(pair))}`),
      shape("path", {
        class: "arc",
        "stroke-width": width,
        d: `M${tip - 8},${from} C${bend},${from} ${bend},${to} ${tip - 8},${to}`,
      }),
      shape("path", { d: `M${tip},${to} l-9,-5 v10 z` }),
    );
  }
  const arcs = shape(
    "svg",
    { width: ARCS_WIDTH, height: items.length * LINE_HEIGHT },
    ...pairs.map(arc),
  );
  const line = (item) =>
    el("li", { title: item, style: `line-height: ${LINE_HEIGHT}px` }, itemLink(item));
  return el("div.card.family", arcs, el("ul", items.map(line)));
}

function familiesSection(findings) {
  const families = descending(familiesOf(findings), ({ items }) => items.length);
  return (
    families.length > 0 &&
    section(
      "Families of items",
      aside(
        "An arrow leads down from an item to a more common one that is bought with it. A thicker line is a stronger tie.",
      ),
      el("div.cards", families.map(familyCard)),
    )
  );
}
