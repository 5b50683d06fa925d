// The cursor, the order of the marks, and the keys.
import { el, setNotices, show } from "../dom.js";
import { site } from "../hub.js";
import { percent, whole } from "../words.js";
import { drawOverview, drawView, placePlayhead, timeInOverview, timeInView } from "./drawing.js";
import { NO_VEHICLE, added, colourOf, labelOf, marks, nameOf, nearest, setAnswer, stamp } from "./marks.js";
import { play, playhead, stop, viewAt } from "./sound.js";

const PLAYED_S = 2; // either side of the cursor
const STEP_S = 0.25, SNAP_S = 0.2;
const LISTED = 40, LISTED_BEFORE = 4;

const $ = (id) => document.getElementById(id);
const history = [];
let inTimeOrder = localStorage.getItem("review-order") === "time";
let queue, place; // the marks in the chosen order, and the one of them that was last visited
let cursor, middle, view;

const chosen = () => nearest(cursor, 0.0005);
const nextOpen = () => [...queue.slice(place + 1), ...queue.slice(0, place + 1)].find((mark) => !mark.answer);

function sortQueue() {
  const last = queue?.[place];
  queue = inTimeOrder ? [...marks] : marks.toSorted((a, b) => a.certainty - b.certainty);
  place = queue.includes(last) ? queue.indexOf(last) : Math.min(place ?? -1, queue.length - 1);
}

/** `heard` plays it, once its sound has come. */
async function moveTo(time, { centred = false, heard = false } = {}) {
  stop();
  cursor = Math.floor(1000 * Math.min(Math.max(time, 0), site.duration_s) + 1e-3) / 1000;
  if (centred || Math.abs(cursor - middle) > site.shown_s - PLAYED_S) [middle, view] = [cursor, null];
  showAll();
  const [wanted, from] = [middle, cursor];
  try {
    const fetched = await viewAt(wanted);
    if (wanted !== middle) return;
    view = fetched;
    setNotices("sound", []);
    drawNear();
    if (heard && from === cursor) listen(cursor - PLAYED_S, cursor + PLAYED_S);
    const next = nextOpen();
    if (next) viewAt(next.time);
  } catch (error) {
    setNotices("sound", [["warn", "The sound cannot be read.", error.message]]);
  }
}

function visit(mark, heard = true) {
  if (!mark) return showAll();
  place = queue.indexOf(mark);
  moveTo(mark.time, { centred: true, heard });
}

function moveNear(time, reach, heard) {
  const mark = nearest(time, reach);
  if (mark && inTimeOrder) place = queue.indexOf(mark);
  moveTo(mark?.time ?? time, { heard });
}

function listen(from, to) {
  if (!view) return;
  play(view, from, to);
  followSound();
}

function change(mark, label) {
  setAnswer(mark, label);
  if (mark.isAdded) sortQueue();
}

/** With no mark at the cursor, a class adds a pass. The open question beside it then returns. */
function answer(label, returning = true) {
  const mark = chosen() ?? added(cursor);
  if (mark.isAdded && label === NO_VEHICLE) label = null;
  if (label === null && !mark.answer) return;
  history.push([mark, mark.answer]);
  const wasInTurn = mark === queue[place];
  change(mark, label);
  const waiting = queue[place];
  if (label && wasInTurn) visit(nextOpen());
  else if (returning && label && waiting && !waiting.answer && Math.abs(waiting.time - cursor) < site.shown_s) visit(waiting);
  else showAll();
}

function add() {
  const time = playhead() ?? cursor;
  moveTo(nearest(time, SNAP_S)?.time ?? time);
  if (!chosen()) answer("unknown", false);
}

function undo() {
  if (!history.length) return;
  const [mark, label] = history.pop();
  change(mark, label);
  if (queue.includes(mark)) visit(mark);
  else moveTo(mark.time);
}

function changeOrder() {
  inTimeOrder = !inTimeOrder;
  localStorage.setItem("review-order", inTimeOrder ? "time" : "certainty");
  place = undefined;
  sortQueue();
  visit(nextOpen() ?? queue[0]);
}

function step(seconds) {
  const mark = nearest(cursor + seconds / 2 + Math.sign(seconds) / 1000, Math.abs(seconds) / 2);
  moveNear(Math.abs(seconds) <= STEP_S && mark ? mark.time : cursor + seconds, SNAP_S / 2);
}

// Each is the key's name on the page, what it does in words, `event.key`, and what it does.
const ANSWERS = [
  ["Enter", "agree", ["Enter"], () => chosen() && answer(labelOf(chosen()))],
  ...[...site.classes.map((label, at) => [`${at + 1}`, label]), ["0", "unknown"], ["X", NO_VEHICLE, "Delete"]]
    .map(([key, label, ...more]) => [key, label === "unknown" ? "class unknown" : nameOf(label), [key.toLowerCase(), ...more], () => answer(label), label]),
];
const MOVES = [
  ["Space", "play", [" "], () => (playhead() === null ? listen(cursor - PLAYED_S, cursor + PLAYED_S) : stop())],
  ["W", "play all shown", ["w"], () => listen(middle - site.shown_s, middle + site.shown_s)],
  ["A", "add a missed one", ["a"], add],
  ["↓", "next", ["ArrowDown"], () => visit(queue[place + 1])],
  ["↑", "previous", ["ArrowUp"], () => visit(queue[place - 1])],
  ["←", "earlier", ["ArrowLeft"], (event) => step(event.shiftKey ? -5 : -STEP_S)],
  ["→", "later", ["ArrowRight"], (event) => step(event.shiftKey ? 5 : STEP_S)],
  ["Z", "undo", ["z"], undo],
  ["C", "clear", ["c", "Backspace"], () => answer(null)],
  ["O", "order", ["o"], changeOrder],
];

const button = ([key, words, , onclick, label]) =>
  el("button", { onclick, tabindex: -1, "data-label": label, style: label ? { "--colour": colourOf(label) } : {} },
    el("kbd", {}, key), words);

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // By position too, for keyboards whose digits need Shift.
  const key = event.code.match(/^Digit(\d)$/)?.[1] ?? (event.key.length === 1 ? event.key.toLowerCase() : event.key);
  const action = [...ANSWERS, ...MOVES].find(([, , keys]) => keys.includes(key));
  if (!action) return;
  event.preventDefault();
  // A held key must not answer for passes that were never heard.
  if (!event.repeat || key.startsWith("Arrow")) action[3](event);
});

function question(mark) {
  if (!mark) return ["No pass here", "Press a class to add one."];
  const heard = mark.isAdded ? "You added it" : mark.heard ? `passby: ${nameOf(mark.heard)}` : "passby did not count it";
  const detail = mark.isAdded ? heard : `${heard}, ${percent(mark.certainty)} certain`;
  if (mark.answer) return [`✓ ${nameOf(mark.answer)}`, detail];
  return [mark.heard ? `Is it ${mark.heard === "unknown" ? "a vehicle" : nameOf(mark.heard)}?` : "Is this a missed vehicle?", detail];
}

function row(mark) {
  const words = mark.answer || mark.heard ? nameOf(labelOf(mark)) : "missed?";
  return el("li", { "aria-current": mark === queue[place] && "true", onclick: () => visit(mark) },
    el("span", {}, stamp(mark.time, false)),
    el("span", { class: "tag", style: { "--colour": colourOf(labelOf(mark)) } }, words),
    mark.answer ? el("span", { class: "done" }, "✓") : el("span", { class: "muted" }, percent(mark.certainty)));
}

function showAll() {
  const [mark, done] = [chosen(), marks.filter((each) => each.answer)];
  const [words, detail] = question(mark);
  const count = (test) => whole(done.filter(test).length);
  $("question").textContent = `${stamp(cursor)} · ${words}`;
  $("detail").textContent = detail;
  $("answers").firstChild.lastChild.textContent = mark ? `agree: ${nameOf(labelOf(mark))}` : "agree";
  $("progress").textContent =
    `${done.length === marks.length ? "All" : `${whole(done.length)} of`} ${whole(marks.length)} reviewed: ` +
    `${count((each) => each.heard && each.answer === NO_VEHICLE)} false, ` +
    `${count((each) => !each.heard && each.answer !== NO_VEHICLE)} missed`;
  $("order").textContent = inTimeOrder ? "In order of time" : "Least certain first";
  const first = Math.max(place - LISTED_BEFORE, 0);
  $("list").replaceChildren(...queue.slice(first, first + LISTED).map(row));
  for (const each of $("answers").querySelectorAll("[data-label]")) each.ariaPressed = each.dataset.label === mark?.answer;
  drawOverview($("overview"), cursor);
  drawNear();
}

function drawNear() {
  drawView($("view"), middle, view, cursor);
  $("view").ariaBusy = !view;
}

let frame;
function followSound() {
  cancelAnimationFrame(frame);
  placePlayhead($("playhead"), middle, playhead());
  if (playhead() !== null) frame = requestAnimationFrame(followSound);
}

document.title = `${site.name} · Review · passby`;
$("name").textContent = site.name;
$("saved").textContent = `Answers are saved in ${site.tally}`;
show($("answers"), ANSWERS.map(button));
show($("moves"), MOVES.map(button));
$("view").onclick = (event) => moveNear(timeInView(event, middle), SNAP_S, true);
$("overview").onclick = (event) => {
  middle = Infinity; // so that the view is centred
  moveNear(timeInOverview(event), site.shown_s / 2, true);
};
addEventListener("resize", showAll);
sortQueue();
if (marks.length) visit(nextOpen() ?? queue[0], false);
else moveTo(0, { centred: true });
