// The buttons, and the running count.
import { el } from "../dom.js";
import { site } from "../hub.js";
import { classColour, className } from "../words.js";
import { add, finish, onChange, undo } from "./taps.js";

const byId = (id) => document.getElementById(id);
const [first, last] = [site.nodes[0].id, site.nodes.at(-1).id];
// One node cannot tell directions, so none is asked for.
const DIRECTIONS = first === last ? [null] : site.one_way ? ["forward"] : ["forward", "backward"];
const HEADINGS = { forward: `${first} → ${last}`, backward: `${last} → ${first}` };

function button(label, direction, counters) {
  const counter = el("small");
  counters.push([counter, (tap) => tap.label === label && tap.direction === direction]);
  const onclick = () => {
    add(label, direction);
    navigator.vibrate?.(30);
  };
  const name = [className(label), direction].filter(Boolean).join(", ");
  return el("button", { onclick, "aria-label": name, style: { "--colour": classColour(label) } },
    el("span", {}, className(label)), counter);
}

export function buildPad(labels) {
  const counters = [];
  byId("hint").textContent = "Stand near the middle of the site. Tap as each vehicle passes you.";
  byId("buttons").append(...DIRECTIONS.map((direction) =>
    el("div", {},
      DIRECTIONS.length > 1 && el("h2", {}, HEADINGS[direction]),
      labels.map((label) => button(label, direction, counters)))));
  byId("undo").onclick = undo;
  byId("finish").onclick = () => {
    finish();
    byId("teaching").scrollIntoView({ behavior: "smooth" });
  };
  onChange((taps, waiting) => {
    byId("count").textContent = taps.length;
    for (const [counter, counts] of counters) counter.textContent = taps.filter(counts).length;
    byId("undo").textContent = taps.length ? `Undo ${className(taps.at(-1).label)}` : "Undo";
    byId("undo").disabled = !taps.length;
    byId("saved").className = waiting ? "warn" : "good";
    byId("saved").textContent = waiting ? `${waiting} kept on this phone` : "All saved";
  });
}
