// Building the page. Text only ever becomes text nodes, so no label or name can be markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (value instanceof Function) node[name] = value;
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces the children only if they differ, so that focus, selection and a tap survive. */
export function show(parent, ...children) {
  const fresh = el("div", {}, children);
  if (fresh.innerHTML !== parent.innerHTML) parent.replaceChildren(...fresh.childNodes);
}

export const table = (header, rows) =>
  el("table", {},
    el("thead", {}, el("tr", {}, header.map((name) => el("th", {}, name)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell ?? "–"))))));

/** Adds a card to an area of the live page: "top", "wide" or "side". */
export function card(area, id, title, ...tools) {
  const section = el("section", { id, class: "card" }, el("header", {}, el("h2", {}, title), tools));
  return document.getElementById(area).appendChild(section);
}

/** Opens a dialog, and gives its body. It leaves the page when closed. */
export function openDialog(title) {
  const body = el("div");
  const close = el("button", { onclick: () => dialog.close() }, "Close");
  const dialog = el("dialog",
    { "aria-label": title, onclose: () => dialog.remove(), onclick: (e) => e.target === dialog && dialog.close() },
    el("div", { class: "card" }, el("header", {}, el("h2", {}, title), close), body));
  // The second click of the double click that opened it lands on the backdrop, or on a button.
  dialog.addEventListener("click", (click) => click.detail > 1 && click.stopImmediatePropagation(), true);
  document.body.appendChild(dialog).showModal();
  return body;
}

const noticeGroups = new Map();

/** Sets one source's banners on the page, each `[level, headline, detail]`. */
export function setNotices(source, notices) {
  noticeGroups.set(source, notices);
  const isBad = ([level]) => level.startsWith("bad");
  const banners = [...noticeGroups.values()].flat().sort((a, b) => isBad(b) - isBad(a)).map(([level, headline, detail]) =>
    el("p", { class: `notice ${level}` }, el("strong", {}, headline), " ", detail));
  show(document.getElementById("notices"), banners);
}
