// What came of this phone's latest tally, once it is over.
import { el, show } from "../dom.js";
import { className, dayAndMinute, duration } from "../words.js";
import { current, onChange } from "./taps.js";

const card = document.getElementById("summary");
let stored = [];

function atHub({ id, unsent }) {
  const row = stored.find((tally) => tally.id === id);
  if (unsent || !row) return "Keep this page open until every tap is saved.";
  if (row.standing !== "used") return `It is ${row.standing}, so training leaves it out.`;
  return `${row.matched} of them match a vehicle that the site heard.`;
}

function draw(tally) {
  const { taps, running } = tally;
  card.hidden = running || !taps.length;
  if (card.hidden) return;
  const [firstS, lastS] = [taps[0].time_s, taps.at(-1).time_s];
  const labels = taps.map(({ label }) => label);
  const counts = [...new Set(labels)].map((label) => `${className(label)} ${labels.filter((own) => own === label).length}`);
  show(card,
    el("h2", {}, `Your tally of ${dayAndMinute(1000 * firstS)}`),
    el("p", {}, el("strong", {}, `${taps.length} tallied`), ` in ${duration(lastS - firstS)}: ${counts.join(", ")}.`),
    el("p", {}, atHub(tally)));
}

export function showSummary(tallies) {
  stored = tallies;
  draw(current());
}

onChange(draw);
