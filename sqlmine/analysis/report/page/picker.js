// A box that completes what is typed, from a list. Only a choice from the list has an effect.

const SUGGESTIONS = 50;

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** The choices in which every typed word starts a word; failing that, those that hold them anywhere. */
function matching(choices, typed) {
  const text = folded(typed).trim();
  if (!text) return choices;
  const words = text.split(/[\s=]+/);
  const wholly = (end) =>
    words.map((word) => new RegExp(`(?<![\\p{L}\\p{N}])${RegExp.escape(word)}${end}`, "u"));
  const [starts, equals] = [wholly(""), wholly("(?![\\p{L}\\p{N}])")];
  const holding = choices.filter((choice) =>
    words.every((word) => (choice.folded ??= folded(choice.label)).includes(word)),
  );
  const fits = (patterns) => (choice) => patterns.every((pattern) => pattern.test(choice.folded));
  const starting = holding.filter(fits(starts));
  const closeness = (choice) =>
    (choice.label === typed) + (choice.folded === text) + fits(equals)(choice);
  return starting.length ? descending(starting, closeness) : holding;
}

/** `choices()` gives objects with a `label`, a `hint` and the `change` of state that they stand for. */
function picker(id, label, choices, noMatch) {
  let all = [];
  let offered = [];
  let active = 0;

  function offer() {
    const found = matching(all, input.value);
    offered = found.slice(0, SUGGESTIONS);
    const option = ({ label, hint }, at) =>
      el(
        "li",
        { id: `${id}-${at}`, role: "option", onclick: () => choose(at) },
        el("span", label),
        el("small", hint),
      );
    list.replaceChildren(...offered.map(option));
    const more = found.length - offered.length;
    remark.textContent = more ? `Type to search ${whole(more)} more.` : found.length ? "" : noMatch;
    setOpen(true);
    activate(0);
  }

  function activate(at) {
    active = (at + offered.length) % offered.length;
    for (const option of list.children) option.ariaSelected = option === list.children[active];
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function choose(at) {
    input.value = "";
    setOpen(false);
    go(offered[at].change());
  }

  function setOpen(open) {
    popup.hidden = !open;
    input.ariaExpanded = open;
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && popup.hidden) offer();
    else if (step) activate(active + step);
    else if (event.key === "Enter" && !popup.hidden && offered.length) choose(active);
    else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  }

  const input = el("input", {
    id,
    role: "combobox",
    ariaLabel: label,
    ariaAutoComplete: "list",
    placeholder: label,
    autocomplete: "off",
    spellcheck: false,
    onkeydown,
    oninput: offer,
    onclick: offer,
    onfocus: () => (all = all.length ? all : choices()),
    onblur: () => setOpen(false),
  });
  input.setAttribute("aria-controls", `${id}-list`);
  const list = el("ul", { id: `${id}-list`, role: "listbox", ariaLabel: label, tabIndex: -1 });
  const remark = el("p.aside", { role: "status" });
  // A press in the list must not take the focus, or the list would close before the click.
  const popup = el("div.popup", { onmousedown: (event) => event.preventDefault() }, list, remark);
  setOpen(false);
  return el("div.picker", input, popup);
}

const groupPicker = (id, label, change) =>
  picker(
    id,
    label,
    () =>
      rows.groups.map(({ group }) => ({
        label: group.label,
        hint: counted(group.baskets, "basket"),
        change: () => change(group),
      })),
    `No such ${groupNoun} is on this page.`,
  );
