// The tally page: the pad, and below it the state of teaching.
import { el, setNotices, show, table } from "../dom.js";
import { ask, poll, reason, Refusal } from "../hub.js";
import { className, dayAndMinute, percent, verifiedWords } from "../words.js";
import { buildPad } from "./pad.js";
import { showTraffic } from "./road.js";
import { showSummary } from "./summary.js";
import { current, finish, send } from "./taps.js";

const EVERY_MS = 2000;
const NOTICE_MS = 15000;
const COMMAND_MS = 60000; // a small board may take long to match many tallies
const LEVELS = { taken: "good", no_better: "idle", too_few: "warn", unrelated: "bad", failed: "bad" };
const STANDINGS = { "set aside": "Set aside", refused: "Refused: its labels do not match the sound" };
const HINTS = {
  real: "Stand near the middle of the site. Tap as each vehicle passes you.",
  simulated: "Simulated traffic: tap as each vehicle crosses the line.",
};
const byId = (id) => document.getElementById(id);
let lessons = [], noticeTimer;
let isAboutOutage = false; // the answer on show, which is then over when the hub is back

/** The answer to a button. It goes by itself, since the cards then show the state. */
function answer(...notices) {
  isAboutOutage = false;
  setNotices("answer", notices);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => setNotices("answer", []), NOTICE_MS);
}

async function command(action, body = {}) {
  try {
    answer(["idle", "Asking the hub…"]);
    const failure = await send();
    if (failure) throw failure;
    const { done } = await ask(`/api/teaching/${action}`, body, COMMAND_MS);
    answer(["good", done]);
    if (action === "train") finish();
  } catch (error) {
    answer(["bad", "Not done.", withCode(reason(error))]);
    isAboutOutage = !(error instanceof Refusal);
  }
  await ask("/api/teaching").then(draw, lost);
}

function classRow({ label, labelled, needs, taught_as }) {
  const meanwhile = taught_as && taught_as !== label ? `; until then ${className(taught_as)}` : "";
  return [className(label), labelled, needs ? `needs ${needs} more${meanwhile}` : "its own class"];
}

const nodeItem = ({ node, model, classes, score, verdict, state }) =>
  el("li", { class: LEVELS[verdict], title: classes.map(className).join(", ") },
    el("div", {}, el("p", {}, el("strong", {}, node), " ", model), el("p", {}, state)),
    score != null && el("strong", {}, percent(score)));

function rollBack({ id, name }, question) {
  if (confirm(`${question} ${name}? Each node then uses the model that it had before.`)) command("roll-back", { lesson: id });
}

function lessonItem(lesson) {
  const { id, time, taps, serving, result } = lesson;
  return el("li", { "data-lesson": id },
    el("div", {},
      el("p", {}, time ? dayAndMinute(time) : id, taps > 0 && `, ${taps} taps`, " ",
        serving > 0 && el("span", { class: "mark" }, `in use on ${serving} ${serving > 1 ? "nodes" : "node"}`)),
      el("p", {}, result)),
    serving > 0 && el("button", { onclick: () => rollBack(lesson, "Undo any later training, and") }, "Undo"));
}

function tallyItem({ id, start, minutes, taps, matched, standing }) {
  const used = standing === "used";
  const onclick = () => command("standing", { tally: id, standing: used ? "set aside" : "used" });
  return el("li", { "data-tally": id, class: standing === "refused" && "bad" },
    el("div", {},
      el("p", {}, `${dayAndMinute(start)}, ${minutes} min`),
      el("p", {}, STANDINGS[standing] ?? `${matched} of ${taps} taps matched`)),
    el("button", { onclick }, used ? "Set aside" : "Use"));
}

const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));
const orNone = (items) => (items.length ? items : el("li", {}, "None yet"));

function draw(state) {
  const { buttons, classes, nodes, tallies, simulated } = state;
  if (!byId("buttons").children.length) buildPad(buttons, HINTS[simulated ? "simulated" : "real"]);
  if (simulated) showTraffic(simulated);
  if (current().running && tallies.some(({ id, standing }) => id === current().id && standing !== "used")) finish();
  lessons = state.lessons;
  const outageOver = isAboutOutage && document.body.classList.contains("unreachable");
  document.body.classList.remove("unreachable");
  setNotices("hub", []);
  if (outageOver) answer();
  showSummary(tallies);
  show(byId("next"), withCode(state.next));
  show(byId("verified"), verifiedWords(state.verified));
  show(byId("classes"), table(["class", "labelled", ""], classes.map(classRow)));
  show(byId("nodes"), nodes.map(nodeItem));
  show(byId("lessons"), orNone(lessons.map(lessonItem)));
  show(byId("tallies"), orNone(tallies.map(tallyItem).reverse()));
}

function lost(error) {
  document.body.classList.add("unreachable");
  setNotices("hub", [["warn", reason(error), "What is shown here may be out of date. You can continue to tap."]]);
}

byId("notices").onclick = () => answer();
byId("train").onclick = () => command("train");
byId("roll-back").onclick = () => {
  const last = lessons.find(({ is_last_change }) => is_last_change);
  return last ? rollBack(last, "Roll back") : command("roll-back"); // the hub says why there is nothing to undo
};
poll("/api/teaching", EVERY_MS, draw, lost);
