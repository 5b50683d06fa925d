// The buttons, and the running count.
import { el, show } from "../dom.js";
import { Refusal, site } from "../hub.js";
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

function savedState({ unsent, failure }) {
  if (!unsent) return ["good", "All saved"];
  return failure ? ["warn", `${unsent} kept on this phone`] : ["idle", `Saving ${unsent}…`];
}

/** It stands above the buttons, which is all that a person who is tapping can see. */
function warning({ running, replaces, unsent, failure }) {
  if (unsent && failure instanceof Refusal) return `The hub does not take the taps. ${failure.message}`;
  return running && replaces ? "The tally before was set aside. Your later taps are in this new one." : null;
}

export function buildPad(labels, hint) {
  const counters = [];
  byId("buttons").append(...DIRECTIONS.map((direction) =>
    el("div", {},
      DIRECTIONS.length > 1 && el("h2", {}, HEADINGS[direction]),
      labels.map((label) => button(label, direction, counters)))));
  byId("undo").onclick = undo;
  byId("finish").onclick = () => {
    finish();
    byId("teaching").scrollIntoView({ behavior: "smooth" });
  };
  onChange((tally) => {
    const taps = tally.recent ? tally.taps : [];
    const isOver = !tally.running && taps.length > 0;
    const canUndo = tally.running && taps.length > 0;
    show(byId("count"), taps.length ? `${taps.length} tallied${isOver ? ", finished" : ""}` : "New tally");
    for (const [counter, counts] of counters) show(counter, taps.filter(counts).length);
    show(byId("undo"), canUndo ? `Undo ${className(taps.at(-1).label)}` : "Undo");
    byId("undo").disabled = !canUndo;
    show(byId("finish"), tally.running ? "Finish ↓" : "Results ↓");
    const [level, words] = savedState(tally);
    byId("saved").className = level;
    show(byId("saved"), words);
    byId("hint").className = warning(tally) ? "warn" : "muted";
    show(byId("hint"), warning(tally) ?? (isOver ? "The next tap begins a new tally." : hint));
  });
}
