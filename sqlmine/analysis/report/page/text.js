// Elements and numbers. Users' text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);

/** An element, from "tag.class", its properties if any, and children. False and null are no child. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat(Infinity).filter((child) => child || child === ""));
  return node;
}

const aside = (...children) => el("p.aside", children);
const notice = (...children) => el("p.notice", children);
const code = (text) => el("code", text);
const section = (title, ...children) => el("section", el("h2", title), children);

const { compare: alphabetical } = new Intl.Collator("en", { numeric: true });
const { format: whole } = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const { format: twoDigits } = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const rounded = (number) =>
  Math.abs(number) >= 10 ? whole(number) : number < 1 ? twoDigits(number) : number.toFixed(1);
const times = (ratio) => `${rounded(ratio)}×`;
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const pValue = (chance) => (chance < 0.001 ? "< 0.001" : chance.toFixed(3));

/** Only all is 100%, and only none is 0%. */
function percent(share) {
  if (share > 0.99 && share < 1) return `${Math.floor(share * 10_000) / 100}%`;
  return `${share && rounded(share * 100)}%`;
}

const descending = (rows, measure) =>
  rows
    .map((row) => [measure(row), row])
    .sort((a, b) => b[0] - a[0])
    .map(([, row]) => row);
