// The tally page: the pad, and below it the state of teaching.
import { el, setNotices, show, table } from "../dom.js";
import { ask, poll, Refusal } from "../hub.js";
import { className, day, minute, percent } from "../words.js";
import { buildPad } from "./pad.js";
import { showTraffic } from "./road.js";
import { finish, send } from "./taps.js";

const EVERY_MS = 2000;
const LEVELS = { taken: "good", no_better: "idle", too_few: "warn", unrelated: "bad", failed: "bad" };
const STANDINGS = { "set aside": "Set aside", refused: "Refused: its labels do not match the sound" };
const byId = (id) => document.getElementById(id);

async function command(action, body = {}) {
  try {
    if (!(await send())) throw new Error("taps are waiting");
    await ask(`/api/teaching/${action}`, body);
    setNotices("order", []);
    await ask("/api/teaching").then(draw);
    return true;
  } catch (error) {
    const notice = error instanceof Refusal ? ["warn", "Not done:", error.message] : ["bad", "The hub cannot be reached.", "Try again."];
    setNotices("order", [notice]);
    return false;
  }
}

function classRow({ label, labelled, needs, taught_as }) {
  const meanwhile = taught_as && taught_as !== label ? `; until then ${className(taught_as)}` : "";
  return [className(label), labelled, needs ? `needs ${needs} more${meanwhile}` : "its own class"];
}

const nodeItem = ({ node, model, classes, score, verdict, state }) =>
  el("li", { class: LEVELS[verdict], title: classes.map(className).join(", ") },
    el("div", {}, el("p", {}, el("strong", {}, node), " ", model), el("p", {}, state)),
    el("strong", {}, percent(score)));

function tallyItem({ id, start, minutes, taps, matched, standing }) {
  const used = standing === "used";
  const onclick = () => command("standing", { tally: id, standing: used ? "set aside" : "used" });
  return el("li", { "data-tally": id, class: standing === "refused" && "bad" },
    el("div", {},
      el("p", {}, `${day(start)} ${minute(start)}, ${minutes} min`),
      el("p", {}, STANDINGS[standing] ?? `${matched} of ${taps} taps matched`)),
    el("button", { onclick }, used ? "Set aside" : "Use"));
}

function draw({ buttons, classes, nodes, tallies, simulated }) {
  if (!byId("buttons").children.length) buildPad(buttons);
  if (simulated) showTraffic(simulated);
  show(byId("classes"), table(["class", "labelled", ""], classes.map(classRow)));
  show(byId("nodes"), nodes.map(nodeItem));
  show(byId("tallies"), tallies.length ? tallies.map(tallyItem).reverse() : el("li", {}, "None yet"));
  const refused = tallies.at(-1)?.standing === "refused";
  setNotices("tally", refused ? [["bad", "The nodes refused the last tally.", "Its labels do not match the sound."]] : []);
}

byId("train").onclick = async () => (await command("train")) && finish();
byId("roll-back").onclick = () => confirm("Restore the models from before the last training?") && command("roll-back");
poll("/api/teaching", EVERY_MS, draw);
